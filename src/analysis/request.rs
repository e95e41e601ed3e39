//! API requests, built from the traces of their handlers.

use serde::Serialize;

use super::attribution::{TimeSplit, segments, split};
use crate::parse::trace::Trace;
use crate::time::Timestamp;

/// One call to the API. A field is `None` when the log does not give it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Request {
    /// The id that the audit log has for it.
    pub audit_id: Option<String>,
    /// When its handler began.
    pub start: Option<Timestamp>,
    /// How long it took.
    pub duration_us: i64,
    /// Such as `GET`, `LIST` or `PUT`.
    pub verb: Option<String>,
    /// Such as `pods`.
    pub resource: Option<String>,
    /// The program that called, from its user agent: `kubelet`.
    pub client: Option<String>,
    /// The HTTP status of the reply.
    pub status: Option<u16>,
    /// Where the time went.
    pub time_us: TimeSplit,
}

impl Trace<'_> {
    /// The request that this trace handled. `None` for the server's own work, such as a storage
    /// trace with no request around it.
    pub fn request(&self) -> Option<Request> {
        let call = Call::of(self)?;
        Some(Request {
            audit_id: call.audit_id.map(str::to_owned),
            start: self.start(),
            duration_us: self.duration_us(),
            verb: Some(call.verb.to_owned()),
            resource: call.resource.map(str::to_owned),
            client: call.client.map(str::to_owned),
            status: None,
            time_us: split(&segments(self)),
        })
    }
}

/// Who asked for what, borrowed from a trace.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Call<'a> {
    pub(crate) audit_id: Option<&'a str>,
    pub(crate) verb: &'a str,
    pub(crate) resource: Option<&'a str>,
    pub(crate) url: &'a str,
    pub(crate) client: Option<&'a str>,
}

impl<'a> Call<'a> {
    pub(crate) fn of(trace: &'a Trace<'_>) -> Option<Self> {
        let (verb, url) = handler(trace.name())?;
        let mut call = Call { verb, url, ..Call::default() };
        for (key, value) in trace.pairs().filter(|(_, value)| !value.is_empty()) {
            match key {
                "audit-id" => call.audit_id = Some(value),
                "verb" => call.verb = value,
                "resource" => call.resource = Some(value),
                "url" => call.url = value,
                "user-agent" => call.client = Some(client_of(value)),
                _ => {}
            }
        }
        call.resource = call.resource.or_else(|| target_of(call.url).0);
        Some(call)
    }
}

/// The verb that a handler's trace name stands for, and the path that it holds up to 1.15.
pub(super) fn handler(name: &str) -> Option<(&'static str, &str)> {
    let (handler, path) =
        name.split_once(' ').filter(|(_, path)| path.starts_with('/')).unwrap_or((name, ""));
    let verb = match handler {
        "Get" => "GET",
        "List" => "LIST",
        "Create" => "POST",
        "Update" => "PUT",
        "Patch" => "PATCH",
        "Delete" => "DELETE",
        _ => return None,
    };
    Some((verb, path))
}

/// `kubelet/v1.28.13 (linux/amd64)` is `kubelet`.
fn client_of(user_agent: &str) -> &str {
    user_agent.split(['/', ' ']).find(|word| !word.is_empty()).unwrap_or(user_agent)
}

/// The resource and the object's name in an API path.
pub(super) fn target_of(url: &str) -> (Option<&str>, Option<&str>) {
    let mut parts = url.split('/').skip(1);
    let version = match parts.next() {
        Some("api") => parts.next(),
        Some("apis") => parts.nth(1),
        _ => None,
    };
    let mut next = || version.and(parts.next()).filter(|part| !part.is_empty());
    match (next(), next(), next()) {
        (Some("namespaces"), Some(_), Some(resource)) if !matches!(resource, "status" | "finalize") => {
            (Some(resource), next())
        }
        (resource, object, _) => (resource, object),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_target_of_a_path() {
        let cases = [
            ("/api/v1/nodes", (Some("nodes"), None)),
            ("/api/v1/nodes/a/status", (Some("nodes"), Some("a"))),
            ("/api/v1/namespaces/shop", (Some("namespaces"), Some("shop"))),
            ("/api/v1/namespaces/shop/finalize", (Some("namespaces"), Some("shop"))),
            ("/apis/apps/v1/namespaces/shop/deployments/web/scale", (Some("deployments"), Some("web"))),
            ("/healthz/etcd", (None, None)),
        ];
        for (url, target) in cases {
            assert_eq!(target_of(url), target, "{url}");
        }
    }
}
