//! Byte searches, time, notes on the input, and numbers in words. It knows nothing of Kubernetes.

pub(crate) mod notes;
pub(crate) mod scan;
pub(crate) mod time;
pub(crate) mod wording;
