//! From Kubernetes 1.31, traces print only at `-v=2` or above.

use crate::base::wording::RAISE_VERBOSITY;
use crate::diagnose::context::{Case, Report};
use crate::diagnose::phrases::who;
use crate::diagnose::{Confidence, Kind};
use crate::extract::call::Seen;
use crate::extract::event::Sign;
use crate::extract::milestone::Milestone;
use crate::model::for_each_below;

pub(super) fn find(case: &mut Case<'_>) {
    let (store, bars) = (case.store, &case.store.bars);
    let is_verbose = |bar| bars.about.get(bar).sources.has(Seen::Httplog) || case.is_traced(bar);
    let mut is_told = vec![false; store.processes.all.len()];
    for_each_below(bars.len(), |bar| {
        let is_told = &mut is_told[store.process_of(bar) as usize];
        *is_told = *is_told || (bars.lead(bar) == bar && is_verbose(bar));
    });
    // The structured form of this message came with the same release.
    let mut modern = store.clues_where(|sign| sign == Sign::RequestTimedOut);
    modern.retain(|clue| store.names.text(clue.detail).starts_with("Post-timeout activity"));
    for life in case.lives.clone() {
        if is_told[life.process as usize] {
            continue;
        }
        let mut settings = life.milestones(store).filter(|&(milestone, clue)| {
            milestone == Milestone::Setting && store.names.text(clue.subject) == "v"
        });
        let verbosity: u32 =
            settings.next().and_then(|(_, clue)| store.names.text(clue.detail).parse().ok()).unwrap_or(0);
        let (proof, confidence) = match life.release(store) {
            Some(release) => (life.version.filter(|_| release >= (1, 31)), Confidence::High),
            None => {
                (modern.iter().find(|clue| store.writer(clue) == life.process).copied(), Confidence::Medium)
            }
        };
        let Some(proof) = proof.filter(|_| verbosity < 2) else { continue };
        is_told[life.process as usize] = true;
        let version = life.version.map_or("1.31 or later", |clue| store.names.text(clue.subject));
        let report = Report {
            kind: Kind::TracesHidden,
            title: format!(
                "{} is {version} and runs below -v=2, so its slow requests print no traces",
                who(store, life.process)
            ),
            time: life.time.clone(),
            confidence,
            culprit: None,
            detail: "The lack of traces in this log does not show that the server was fast.".into(),
            next_check: format!("Turn traces on until the next restart with: {RAISE_VERBOSITY}").into(),
            harm: 0.0,
        };
        case.report(report, &[], &[proof.entry]);
    }
}
