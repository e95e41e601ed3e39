//! Functions that build the event for those rows of the message table that need more than a line of code.

use std::borrow::Cow;

use super::{Logged, has_any};
use crate::base::scan;
use crate::base::scan::{around, contains};
use crate::extract::Milestone::*;
use crate::extract::{Event, EventKind, Milestone, Mode, Reason};
use crate::syntax::json::Json;
use crate::syntax::scalar::go_duration;

/// Flags that bear on speed, on storage or on what is logged. At `-v=1` the server prints every flag.
const RELEVANT_FLAGS: [&str; 14] = [
    "audit-log-mode",
    "audit-log-path",
    "authorization-mode",
    "disable-admission-plugins",
    "enable-admission-plugins",
    "enable-priority-and-fairness",
    "etcd-servers",
    "feature-gates",
    "logging-format",
    "max-mutating-requests-inflight",
    "max-requests-inflight",
    "request-timeout",
    "v",
    "watch-cache",
];

/// The word after `start`, without quotes however they are escaped.
pub(super) fn word_after<'a>(text: &'a str, start: &str) -> Option<&'a str> {
    let rest = around(text, start)?.1.trim_start_matches(['"', '\\']);
    rest.split(['"', '\\', ' ', ',', '\n'])
        .next()
        .map(|word| word.trim_end_matches(':'))
        .filter(|word| !word.is_empty())
}

pub(super) fn field<'a>(logged: &Logged<'_, 'a>, key: &str) -> Option<Cow<'a, str>> {
    logged.entry.message_and_fields().1.into_iter().find(|field| field.key == key).map(|field| field.value)
}

pub(super) fn milestone<'a>(milestone: Milestone, subject: impl Into<Cow<'a, str>>) -> Option<Event<'a>> {
    Some(Event::new(EventKind::Start(milestone), subject))
}

pub(super) fn setting<'a>(name: &'a str, value: &'a str) -> Option<Event<'a>> {
    Some(Event { detail: value.trim().trim_matches('"').into(), ..milestone(Setting, name)? })
}

pub(super) fn version<'a>(logged: &Logged<'_, 'a>) -> Option<Event<'a>> {
    let is_the_servers = logged.rest.starts_with('v') && matches!(logged.stem, "server" | "");
    milestone(Version, logged.rest.trim()).filter(|_| is_the_servers)
}

pub(super) fn flag<'a>(logged: &Logged<'_, 'a>) -> Option<Event<'a>> {
    let (flag, value) = logged.rest.split_once('=').filter(|(flag, _)| RELEVANT_FLAGS.contains(flag))?;
    setting(flag, value)
}

pub(super) fn go_settings<'a>(logged: &Logged<'_, 'a>) -> Option<Event<'a>> {
    let fields = logged.entry.message_and_fields().1.into_iter();
    let set = fields.filter(|field| field.key.starts_with("GO") && !field.value.is_empty());
    let detail = Vec::from_iter(set.map(|field| format!("{}={}", field.key, field.value))).join(" ").into();
    Some(Event { detail, ..milestone(Setting, "Go runtime")? })
}

pub(super) fn admission_plugins<'a>(logged: &Logged<'_, 'a>) -> Option<Event<'a>> {
    let (kind, list) = around(logged.rest, " admission controller(s) successfully in the following order: ")?;
    let kind = if kind.ends_with("mutating") { MutatingPlugins } else { ValidatingPlugins };
    milestone(kind, list.trim_end().trim_end_matches('.').trim())
}

pub(super) fn added_group<'a>(logged: &Logged<'_, 'a>) -> Option<Event<'a>> {
    // The core group has no name, and a flattened log has lost the space that stood for it.
    milestone(GroupAdded, around(logged.rest, " to ")?.0.trim().replacen(' ', "/", 1))
}

pub(super) fn controller<'a>(logged: &Logged<'_, 'a>) -> Option<Event<'a>> {
    const LONGEST_NAME: usize = 120;
    let rest = logged.rest;
    let name = rest[..scan::find_either(b'"', b'\n', rest.as_bytes()).unwrap_or(rest.len())].trim();
    if name == "controller" {
        return milestone(Controller, field(logged, "name").or_else(|| field(logged, "controller"))?);
    }
    let is_other_work = ["watch", "reflector", "EventBroadcaster"].iter().any(|work| name.starts_with(work));
    milestone(Controller, name.strip_suffix(" controller").unwrap_or(name))
        .filter(|_| !is_other_work && name.len() <= LONGEST_NAME)
}

pub(super) fn awaited_cache<'a>(logged: &Logged<'_, 'a>) -> Option<Event<'a>> {
    let named = logged.rest.strip_prefix(" for ").map(|name| name.trim().into());
    milestone(CacheAwaited, named.or_else(|| field(logged, "controller"))?)
}

pub(super) fn webhook_failure<'a>(logged: &Logged<'_, 'a>, mode: Mode) -> Option<Event<'a>> {
    Some(Event::new(
        EventKind::WebhookFailed { mode, reason: reason_in(logged.text) },
        word_after(logged.rest, " ")?,
    ))
}

pub(super) fn about_lease<'a>(logged: &Logged<'_, 'a>, kind: EventKind) -> Option<Event<'a>> {
    let mut labels = ["resource lock ", "renew lease ", "lock=", "\"lock\":"].into_iter();
    Some(Event::new(kind, labels.find_map(|label| word_after(logged.text, label)).unwrap_or_default()))
}

pub(super) fn lease_error<'a>(logged: &Logged<'_, 'a>) -> Option<Event<'a>> {
    let is_out_of_reach = matches!(reason_in(logged.text), Reason::Timeout | Reason::Refused)
        || contains(logged.text, "timed out");
    about_lease(logged, if is_out_of_reach { EventKind::LeaseUnreachable } else { EventKind::Error })
}

/// A throttling event, whose length is the duration that follows `label` in `text`.
pub(super) fn throttled(text: &str, label: &str) -> Option<Event<'static>> {
    let (_, micros) = go_duration(word_after(text, label)?.as_bytes()).ok()?;
    Some(Event::new(EventKind::Throttled { millis: u32::try_from(micros / 1000).ok()? }, ""))
}

/// Requires "client-side throttling", because the same wording also reports a wait in the server's queues.
pub(super) fn throttled_by_client(text: &str, label: &str) -> Option<Event<'static>> {
    throttled(text, label).filter(|_| contains(text, "client-side throttling"))
}

pub(super) fn auth_failure(text: &str) -> Option<Event<'static>> {
    Some(Event::new(EventKind::AuthFailed, auth_reason(text)))
}

pub(super) fn aggregated_api<'a>(logged: &Logged<'_, 'a>) -> Option<Event<'a>> {
    let (before, cause) = around(logged.text, " failed with: ")?;
    let service = before.trim_end_matches(['"', '\\']).rsplit([' ', '"']).next()?;
    has_any(cause, &["failing or missing response", "ResponseCode: 503", "no response from"])
        .then(|| Event::new(EventKind::AggregatedApiDown, service))
}

pub(super) fn etcd_retry<'a>(logged: &Logged<'_, 'a>) -> Option<Event<'a>> {
    let is_down = || has_any(logged.text, &["code = DeadlineExceeded", "code = Unavailable"]);
    storage_trouble(logged.text).or_else(|| is_down().then(|| Event::new(EventKind::EtcdTimedOut, "")))
}

/// Classifies an error from etcd's client, whichever message quotes it.
pub(super) fn storage_trouble(text: &str) -> Option<Event<'static>> {
    let is_dialling = contains(text, "createTransport") || contains(text, "last connection error");
    let kind = if contains(text, "database space exceeded") {
        EventKind::EtcdFull
    } else if has_any(text, &["etcdserver: leader changed", "etcdserver: no leader"]) {
        EventKind::EtcdElection
    } else if contains(text, "etcdserver: request timed out") {
        EventKind::EtcdTimedOut
    } else if is_dialling
        && has_any(text, &["connection refused", "no route to host", "i/o timeout", "no such file"])
    {
        EventKind::EtcdUnreachable
    } else {
        return None;
    };
    Some(Event::new(kind, ""))
}

fn reason_in(text: &str) -> Reason {
    match () {
        () if contains(text, "service ") && contains(text, " not found") => Reason::NoService,
        () if contains(text, "no endpoints available") => Reason::NoEndpoints,
        () if contains(text, "connection refused") => Reason::Refused,
        () if has_any(text, &["deadline exceeded", "Client.Timeout", "i/o timeout", "handshake timeout"]) => {
            Reason::Timeout
        }
        () if has_any(text, &["x509: ", "tls: "]) => Reason::Tls,
        () if contains(text, "context canceled") => Reason::Cancelled,
        () => Reason::Other,
    }
}

pub(crate) const EXPIRED_CERTIFICATE: &str = "an expired certificate";

fn auth_reason(text: &str) -> &'static str {
    let reasons = [
        ("certificate has expired", EXPIRED_CERTIFICATE),
        ("expired certificate", EXPIRED_CERTIFICATE),
        ("unknown authority", "a certificate from an unknown authority"),
        ("unknown certificate", "a certificate that one side does not trust"),
        ("bad certificate", "a certificate that one side does not trust"),
        ("x509: ", "an invalid certificate"),
        ("expired", "an expired token"),
        ("invalidated", "a token that is no longer valid"),
        ("invalid bearer token", "an invalid token"),
    ];
    reasons
        .into_iter()
        .find(|(phrase, _)| contains(text, phrase))
        .map_or("invalid credentials", |(_, reason)| reason)
}

/// Finds a webhook failure in an audit event. A webhook that failed open is named in an annotation, and one
/// that failed closed in the response status.
pub(super) fn audited(audit_event: &str) -> Option<Event<'_>> {
    let at = contains(audit_event, "failed")
        .then(|| memchr::memmem::find_iter(audit_event.as_bytes(), "failed"))?
        .map(|at| &audit_event[at..])
        .find(|rest| rest.starts_with("failed-open.") || rest.starts_with("failed calling webhook"))?;
    let audit_event = Json::unchecked(audit_event);
    if at.starts_with("failed-open.") {
        let (_, name) =
            audit_event.get("annotations")?.members().find(|(key, _)| key.starts_with("failed-open."))?;
        return Some(Event::new(
            EventKind::WebhookFailed { mode: Mode::Open, reason: Reason::Unstated },
            name.text(),
        ));
    }
    let message = audit_event.get("responseStatus")?.get("message")?.text();
    let name = word_after(&message, "failed calling webhook ")?.to_owned();
    Some(Event::new(EventKind::WebhookFailed { mode: Mode::Closed, reason: reason_in(&message) }, name))
}
