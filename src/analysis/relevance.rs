//! Which entries a diagnosis reads. It asks the functions that fill the store, and has no list of its own.

use super::call::Call;
use super::clue::Clue;
use super::milestone::CacheSync;
use crate::{Entry, Severity};

/// `false` for routine messages and for quick requests that succeeded.
pub(crate) fn bears_on_diagnosis(entry: &Entry<'_>) -> bool {
    entry.trace().is_some()
        || entry.severity() > Some(Severity::Info)
        || Clue::of(entry).is_some()
        || Call::of(entry).is_some_and(|call| call.is_slow_or_failed())
        || CacheSync::of(entry).is_some()
        || entry.etcd_trace().is_some()
        || entry.slow_etcd_operation().is_some()
}
