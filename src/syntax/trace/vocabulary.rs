//! What the names of kube-apiserver's traces say about how they run.

use crate::base::scan;

pub(crate) fn is_webhook(name: &str) -> bool {
    is_validating_webhook(name) || name == "Call mutating webhook"
}

/// The webhook in `Call mutating webhook a.example.com`.
pub(crate) fn webhook_in(label: &str) -> Option<&str> {
    label.strip_prefix("Call mutating webhook ").or_else(|| label.strip_prefix("Call validating webhook "))
}

/// Validating webhooks are called side by side.
pub(crate) fn is_validating_webhook(name: &str) -> bool {
    name == "Call validating webhook"
}

pub(crate) fn is_storage(name: &str) -> bool {
    scan::contains(name, " etcd3") || name.starts_with("cacher")
}

/// An update runs patching and admission inside its storage trace, yet their steps and webhook
/// traces are recorded on the request, as its siblings.
pub(crate) fn hosts_admission(name: &str) -> bool {
    name.starts_with("GuaranteedUpdate")
}

/// A step of the request that falls inside the trace that [`hosts_admission`].
pub(crate) fn is_hosted_step(name: &str) -> bool {
    matches!(name, "About to apply patch" | "About to check admission control")
}

/// A step that is timed from a hosted step, so its start says nothing about the host's end.
pub(crate) fn follows_hosted_step(name: &str) -> bool {
    name == "Object stored in database"
}
