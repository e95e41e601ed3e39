//! Estimates when nested traces ended.
//!
//! A nested trace's printed duration runs until the whole block was printed, so it only gives an
//! upper bound. Its own last step gives a lower bound, and later siblings give tighter upper ones.

use crate::base::time::MILLISECOND;
use crate::reader::Child;
use crate::syntax::trace::ChildKind;
use crate::syntax::trace::vocabulary::{
    follows_hosted_step, hosts_admission, is_hosted_step, is_validating_webhook, is_webhook,
};

/// The largest rounding error, since a clock and a duration are each truncated to the millisecond.
pub(super) const ROUNDING: i64 = 2 * MILLISECOND;
/// Below `-v=4`, a webhook's trace is printed only when it ran this long.
const WEBHOOK_THRESHOLD: i64 = 500 * MILLISECOND;
/// How many siblings are searched for a bound on a nested trace's end. Only webhooks that ran in parallel lie
/// between a trace and the sibling that bounds it. Searching further would make huge blocks quadratic, and an
/// end that is not found is marked as estimated.
const SIBLINGS_SEARCHED: usize = 128;

/// Moves `children` inside their parent and gives each nested trace its end.
pub(super) fn settle(children: &mut [Child<'_>], parent_start: i64, parent_end: i64) {
    for child in children.iter_mut() {
        if child.kind == ChildKind::Step {
            // A step's duration is more exact than its clock, so a rounding error shifts it without resizing.
            let shift =
                (parent_start - child.start).clamp(0, ROUNDING) - (child.end - parent_end).clamp(0, ROUNDING);
            (child.start, child.end) = (child.start + shift, child.end + shift);
        }
        child.start = child.start.clamp(parent_start, parent_end);
        child.end = child.end.clamp(child.start, parent_end);
    }
    for index in 0..children.len() {
        if children[index].kind == ChildKind::Step {
            continue;
        }
        let latest = latest_end(children, index);
        let span = &mut children[index];
        settle(&mut span.children, span.start, latest);
        // A trace with children ends with its last one. The time after that may be an unprinted sibling's.
        let last_child = span.children.iter().map(|child| child.end).max();
        span.end = last_child.unwrap_or(latest);
        span.end_estimated = last_child.is_none_or(|end| latest - end > ROUNDING);
    }
}

/// The tightest upper bound on the end of the nested trace at `index`.
fn latest_end(siblings: &[Child<'_>], index: usize) -> i64 {
    let span = &siblings[index];
    let steps = span.children.iter().filter(|child| child.kind == ChildKind::Step);
    let earliest = steps.map(|step| step.end).max().unwrap_or(span.start).clamp(span.start, span.end);
    let earlier = &siblings[index.saturating_sub(SIBLINGS_SEARCHED)..index];
    let later = siblings[index + 1..].iter().take(SIBLINGS_SEARCHED);
    later
        .enumerate()
        .filter_map(|(distance, sibling)| bound_from(span, sibling, distance == 0, earlier))
        .chain(end_of_hosting_step(span, earlier))
        .filter(|&bound| bound >= earliest - ROUNDING)
        .fold(span.end, i64::min)
        .max(earliest)
}

/// The upper bound, if any, that a later sibling puts on the end of `span`.
fn bound_from(span: &Child<'_>, sibling: &Child<'_>, adjacent: bool, earlier: &[Child<'_>]) -> Option<i64> {
    let hosts = hosts_admission(&span.name);
    let parallel = is_validating_webhook(&span.name);
    if sibling.kind == ChildKind::Span {
        let overlaps =
            if hosts { is_webhook(&sibling.name) } else { parallel && is_validating_webhook(&sibling.name) };
        return (!overlaps).then_some(sibling.start);
    }
    if hosts && is_hosted_step(&sibling.name) {
        return None;
    }
    // A step is timed from the end of the item before it, printed or not. That item may be a step that ran
    // inside this trace (see `is_hosted_step`), or a quicker webhook that ran in parallel with it.
    let shows_everything =
        || earlier.iter().any(|item| item.kind == ChildKind::Step && item.printed_us < MILLISECOND);
    let timed_from_another = !adjacent
        || (hosts && follows_hosted_step(&sibling.name))
        || (parallel && sibling.start < span.start + WEBHOOK_THRESHOLD - ROUNDING && !shows_everything());
    Some(if timed_from_another { sibling.end } else { sibling.start })
}

/// A webhook called during an update ends within the storage step in which it began.
fn end_of_hosting_step(span: &Child<'_>, earlier: &[Child<'_>]) -> Option<i64> {
    let host = earlier.iter().rfind(|item| is_webhook(&span.name) && hosts_admission(&item.name))?;
    let next = host.children.partition_point(|step| step.end <= span.start + ROUNDING);
    host.children.get(next).filter(|step| step.start <= span.start + ROUNDING).map(|step| step.end)
}
