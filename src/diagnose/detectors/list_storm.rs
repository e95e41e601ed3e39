//! One client ran many heavy LISTs at once. That slows etcd and the server for everyone, so other
//! slow requests of that time are its victims.

use super::slow_list::NEXT_CHECK;
use crate::base::time::SECOND;
use crate::base::wording::counted;
use crate::diagnose::context::{Case, Report, Wait};
use crate::diagnose::episodes::{episodes, span};
use crate::diagnose::phrases::{length, longest, whom};
use crate::diagnose::{Confidence, Kind};
use crate::extract::call::SLOW;
use crate::extract::segments::Spent;

const FEWEST: usize = 5;
/// On average, this many were running at once.
const LEAST_OVERLAP: i64 = 2;

pub(super) fn find(case: &mut Case<'_>) {
    let (store, bars) = (case.store, &case.store.bars);
    let lists =
        Vec::from_iter(case.open_waits().filter(|wait| wait.is_list && !wait.is_outside_handler).copied());
    let key = |wait: &Wait| (bars.about.get(wait.bar).agent, bars.about.get(wait.bar).subject);
    let mut storms = Vec::from_iter(
        episodes(lists, 2 * SECOND, key, Wait::time)
            .filter(|storm| storm.len() >= FEWEST)
            .map(|storm| (storm.iter().map(Wait::duration).sum::<i64>(), storm)),
    );
    // The heaviest comes first, and takes lesser ones of the same time as its victims.
    storms.sort_by_key(|(total, _)| -total);
    for (_, mut storm) in storms {
        storm.retain(|wait| !case.is_claimed(wait.entry));
        if storm.len() < FEWEST {
            continue;
        }
        let time = span(storm.iter().map(Wait::time));
        let total: i64 = storm.iter().map(Wait::duration).sum();
        let sending: i64 = storm.iter().map(|wait| bars.breakdown(wait.bar).of(Spent::Response)).sum();
        let ends = span(storm.iter().map(|wait| wait.end..wait.end));
        let others = Vec::from_iter(
            case.open_waits_ending(time.start..time.end + SLOW).filter(|wait| key(wait) != key(&storm[0])),
        );
        // In a stall LISTs pile up too, but they end together, and other requests wait as long as they do.
        let is_own_doing = sending * 4 >= total
            || (ends.end - ends.start > SLOW
                && others
                    .iter()
                    .filter(|other| other.duration() * storm.len() as i64 * 4 >= total * 3)
                    .count()
                    * 3
                    < storm.len());
        if total < LEAST_OVERLAP * (time.end - time.start) || !is_own_doing {
            continue;
        }
        let bystanders = Vec::from_iter(others.into_iter().filter(|wait| wait.start >= time.start - SLOW));
        let (client, resource) =
            (store.caller(storm[0].bar), store.label(storm[0].bar).subject.unwrap_or("objects"));
        let slowed = if bystanders.is_empty() {
            String::new()
        } else {
            format!(", slowing {}", whom(store, &bystanders))
        };
        let report = Report {
            kind: Kind::SlowList,
            title: format!("{client} ran {} of {resource} in {}, taking up to {} each{slowed}", counted(storm.len() as u64, "LIST", "LISTs"), length(&time), longest(&storm)),
            time,
            confidence: if sending * 4 >= total { Confidence::High } else { Confidence::Medium },
            culprit: store.text(key(&storm[0]).0).map(str::to_owned),
            detail: "They ran side by side and ended apart, while other requests still completed. Reading and encoding that much loads both etcd and the server.".into(),
            next_check: NEXT_CHECK.into(),
            harm: 0.0,
        };
        let waits = [storm, bystanders].concat();
        case.report(report, &waits, &[]);
        case.claim_waits(&waits);
    }
}
