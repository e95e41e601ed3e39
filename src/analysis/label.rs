//! What a trace is called in lists and on bars.

use std::fmt;

use super::call::Call;
use crate::parse::trace::Trace;

/// For a block that has lost its first line.
pub(crate) const NAMELESS: &str = "Part of a trace";

/// Displays as `PUT leases/node-a`, or `GuaranteedUpdate etcd3 /masterleases/a` for the
/// server's own work.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Label<'a> {
    /// A request's verb, or the name of any other trace.
    pub(crate) action: &'a str,
    pub(crate) subject: Option<&'a str>,
    pub(crate) object: Option<&'a str>,
}

impl<'a> Label<'a> {
    pub(crate) fn of_call(call: &'a Call<'_>) -> Self {
        let target = call.target();
        let path = Some(call.path()).filter(|path| target.resource.is_none() && !path.is_empty());
        Self { action: &call.verb, subject: target.resource, object: target.object.or(path) }
    }

    /// As the log list words it, which a query's words find too: `PUT leases/a by kubelet, 200`.
    pub(crate) fn sentence(self, caller: &str, status: Option<u16>, has_failed: bool) -> String {
        let status = status.map(|status| format!(", {status}")).unwrap_or_default();
        format!("{self} by {caller}{status}{}", if has_failed { ", failed" } else { "" })
    }

    /// `call` is the request that the trace handled, if any.
    pub(crate) fn of(trace: &'a Trace<'_>, call: Option<&'a Call<'_>>) -> Self {
        if let Some(call) = call {
            return Self::of_call(call);
        }
        let names_subject =
            |(key, value): &(&str, &str)| matches!(*key, "key" | "webhook" | "name") && !value.is_empty();
        Self {
            action: if trace.name().is_empty() { NAMELESS } else { trace.name() },
            subject: trace.pairs().find(names_subject).map(|(_, value)| value),
            object: None,
        }
    }
}

impl fmt::Display for Label<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.subject, self.object) {
            (Some(subject), Some(object)) => write!(f, "{} {subject}/{object}", self.action),
            (Some(only), None) | (None, Some(only)) => write!(f, "{} {only}", self.action),
            (None, None) => f.write_str(self.action),
        }
    }
}
