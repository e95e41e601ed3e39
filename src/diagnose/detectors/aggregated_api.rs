//! An API that another server provides did not answer.

use crate::base::time::MINUTE;
use crate::diagnose::context::{Case, Report, entries_of};
use crate::diagnose::phrases::how_often;
use crate::diagnose::{Confidence, Kind};
use crate::extract::event::Sign;

/// The first checks of a new APIService fail before its pods are ready.
const FEWEST: usize = 3;

pub(super) fn find(case: &mut Case<'_>) {
    for clues in case
        .episodes(case.open_clues(|sign| sign == Sign::AggregatedApiDown), 5 * MINUTE, |clue| clue.subject)
    {
        if clues.len() < FEWEST {
            case.claim(entries_of(&clues));
            continue;
        }
        let (name, time) = (case.store.names.text(clues[0].subject), case.time_of(&clues));
        let is_brief = time.end - time.start < MINUTE;
        let brief = if is_brief { " A spell this short is usual while its pods start." } else { "" };
        let report = Report {
            kind: Kind::AggregatedApiDown,
            title: format!(
                "The aggregated API {name} failed the server's checks {}",
                how_often(clues.len(), &time)
            ),
            time,
            confidence: Confidence::High,
            culprit: Some(name.to_owned()),
            detail: format!(
                "Meanwhile its clients get 503, discovery is incomplete, and namespaces cannot finish deleting.{brief}"
            ).into(),
            next_check: format!(
                "Run kubectl describe apiservice {name}, then check its pods and the route to them from the control plane."
            ).into(),
            harm: if is_brief { -4.0 } else { (clues.len() as f64).sqrt() },
        };
        case.report(report, &[], &entries_of(&clues));
    }
}
