//! Decides which entries matter to a diagnosis. It calls the same extractors that fill the store, so there is
//! no second list to keep in step.

use super::{CacheSync, Call, Event, slow_etcd_operation};
use crate::reader::Entry;
use crate::syntax::header::Severity;

/// `false` for routine messages and for quick requests that succeeded.
pub(crate) fn bears_on_diagnosis(entry: &Entry<'_>) -> bool {
    entry.trace().is_some()
        || entry.severity() > Some(Severity::Info)
        || Event::of(entry).is_some()
        || Call::of(entry).is_some_and(|call| call.is_slow_or_failed())
        || CacheSync::of(entry).is_some()
        || entry.etcd_trace().is_some()
        || slow_etcd_operation(entry).is_some()
}
