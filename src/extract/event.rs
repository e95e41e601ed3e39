//! Messages that tell of trouble, or of a start. This knows their wording across releases, and
//! nothing of what they add up to.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::etcd::is_from_etcd;
use super::milestone;
use crate::base::scan::{around, contains};
use crate::reader::Entry;
use crate::syntax::header::Severity;
use crate::syntax::json::Json;
use crate::syntax::other_formats::EntryFormat;
use crate::syntax::scalar::go_duration;

/// What a message says lies near its start. Further on it quotes stacks and objects.
const SEARCHED_LEN: usize = 1200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum EventKind {
    /// Its subject is the webhook.
    WebhookFailed {
        mode: Mode,
        reason: Reason,
    },
    EtcdUnreachable,
    EtcdTimedOut,
    EtcdFull,
    EtcdElection,
    /// A step of an election. etcd also holds one each time it starts.
    EtcdVote,
    EtcdDefragmentation,
    /// A datastore behind kine.
    SlowSql,
    /// One of the several lines that a request leaves when it times out.
    RequestTimedOut,
    /// Its subject is the lease, where the message names it.
    LeaseLost,
    LeaseUnreachable,
    /// A program asks for a lease, gets it, or gives it up as it stops.
    LeaseChange,
    HealthCheckFailed,
    /// A start or a stop that is none of an API server's milestones.
    StartOrStop,
    Throttled {
        millis: u32,
    },
    /// Its subject is the reason.
    AuthFailed,
    /// Its subject is the APIService.
    AggregatedApiDown,
    Panic,
    Fatal,
    /// Any other error.
    Error,
    Start(milestone::Milestone),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Mode {
    Open,
    Closed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Reason {
    NoService,
    NoEndpoints,
    Refused,
    Timeout,
    Tls,
    /// The client gave up, which says nothing about the webhook.
    Cancelled,
    Other,
    /// An audit annotation gives none.
    Unstated,
}

#[derive(Debug)]
pub(crate) struct Event<'a> {
    pub(crate) kind: EventKind,
    pub(crate) subject: Cow<'a, str>,
    pub(crate) detail: Cow<'a, str>,
}

impl<'a> Event<'a> {
    pub(super) fn new(kind: EventKind, subject: impl Into<Cow<'a, str>>) -> Self {
        Self { kind, subject: subject.into(), detail: Cow::Borrowed("") }
    }

    pub(crate) fn of(entry: &Entry<'a>) -> Option<Self> {
        let message = entry.body().strip_prefix('"').unwrap_or(entry.body());
        match (entry.form, entry.severity()) {
            _ if entry.trace().is_some() => None,
            (EntryFormat::Audit, _) => audited(entry.text()),
            (EntryFormat::Dump, severity) => severity.map(|_| Self::new(EventKind::Panic, "")),
            _ if is_from_etcd(entry) => from_etcd(entry),
            (_, None) => None,
            // JSON logs mark no warnings, so what matters among them is known by its opening.
            (_, Some(Severity::Info)) => milestone::of(entry, message)
                .or_else(|| opening(entry, message))
                .or_else(|| activity(entry, message).map(|kind| Self::new(kind, ""))),
            (_, Some(severity)) => milestone::of(entry, message)
                .or_else(|| opening(entry, message))
                .or_else(|| trouble(entry, severity)),
        }
    }
}

fn searched_text<'a>(entry: &Entry<'a>) -> &'a str {
    let text = entry.text();
    &text[..text.floor_char_boundary(SEARCHED_LEN)]
}

/// The word after `start`, without quotes however they are escaped.
pub(super) fn word_after<'a>(text: &'a str, start: &str) -> Option<&'a str> {
    let rest = around(text, start)?.1.trim_start_matches(['"', '\\']);
    rest.split(['"', '\\', ' ', ',', '\n'])
        .next()
        .map(|word| word.trim_end_matches(':'))
        .filter(|word| !word.is_empty())
}

fn has_any(text: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| contains(text, phrase))
}

fn opening<'a>(entry: &Entry<'a>, message: &'a str) -> Option<Event<'a>> {
    let starts =
        |phrase: &str| message.get(..phrase.len()).is_some_and(|start| start.eq_ignore_ascii_case(phrase));
    let text = searched_text(entry);
    let lease = || {
        ["resource lock ", "renew lease ", "lock=", "\"lock\":"]
            .into_iter()
            .find_map(|start| word_after(text, start))
            .unwrap_or_default()
    };
    Some(match message.as_bytes().first()?.to_ascii_lowercase() {
        b'f' if starts("Failed calling webhook, failing ") => {
            let mode = if starts("Failed calling webhook, failing open") { Mode::Open } else { Mode::Closed };
            let name =
                word_after(message, if mode == Mode::Open { "failing open " } else { "failing closed " })?;
            Event::new(EventKind::WebhookFailed { mode, reason: reason_in(text) }, name)
        }
        b'f' if starts("failed to renew lease") && !contains(text, "context canceled") => {
            Event::new(EventKind::LeaseLost, lease())
        }
        b'l' if starts("leaderelection lost") || starts("leader election lost") => {
            Event::new(EventKind::LeaseLost, "")
        }
        b'e' | b'f'
            if [
                "error retrieving resource lock",
                "error retrieving lease lock",
                "failed to update lock",
                "failed to update lease",
            ]
            .into_iter()
            .any(starts) =>
        {
            let is_out_of_reach =
                matches!(reason_in(text), Reason::Timeout | Reason::Refused) || contains(text, "timed out");
            Event::new(if is_out_of_reach { EventKind::LeaseUnreachable } else { EventKind::Error }, lease())
        }
        b't' if starts("Throttling request took") => throttled(text, "took ")?,
        b'w' if starts("Waited for ") && contains(text, "client-side throttling") => {
            throttled(text, "Waited for ")?
        }
        b'w' if starts("Waited before sending") && contains(text, "client-side throttling") => {
            throttled(text, "delay=").or_else(|| throttled(text, "\"delay\":"))?
        }
        b'h' if starts("http: TLS handshake error") && contains(text, "certificate") => {
            Event::new(EventKind::AuthFailed, auth_reason(text))
        }
        b'h' if starts("http2: panic serving") || starts("http: panic serving") => {
            Event::new(EventKind::Panic, "")
        }
        b's' if starts("Slow SQL") => Event::new(EventKind::SlowSql, ""),
        b'r' if starts("retrying of unary invoker failed") => storage_trouble(text).or_else(|| {
            let is_down = has_any(text, &["code = DeadlineExceeded", "code = Unavailable"]);
            is_down.then(|| Event::new(EventKind::EtcdTimedOut, ""))
        })?,
        b'[' | b'g' if contains(message, "grpc: addrConn.createTransport failed") => storage_trouble(text)?,
        _ => return None,
    })
}

/// What a program says at the lowest severity, and that still belongs to the story of an incident.
fn activity(entry: &Entry<'_>, message: &str) -> Option<EventKind> {
    let starts = |phrases: &[&str]| {
        phrases
            .iter()
            .any(|phrase| message.get(..phrase.len()).is_some_and(|start| start.eq_ignore_ascii_case(phrase)))
    };
    match entry.source_stem() {
        "httplog" => None,
        "leaderelection" if !starts(&["successfully renewed", "lock is held", "failed to acquire"]) => {
            Some(EventKind::LeaseChange)
        }
        "healthz" if contains(message, "check failed") => Some(EventKind::HealthCheckFailed),
        _ if message == "Starting" || message.ends_with(" shutdown") => Some(EventKind::StartOrStop),
        _ => starts(&[
            "Starting\"",
            "Shutting down",
            "Stopping ",
            "Stopped listening on",
            "[graceful-termination]",
            "Requested to terminate",
            "Received SIG",
        ])
        .then_some(EventKind::StartOrStop),
    }
}

fn throttled<'a>(text: &'a str, start: &str) -> Option<Event<'a>> {
    let (_, micros) = go_duration(word_after(text, start)?.as_bytes()).ok()?;
    Some(Event::new(EventKind::Throttled { millis: u32::try_from(micros / 1000).ok()? }, ""))
}

fn trouble<'a>(entry: &Entry<'a>, severity: Severity) -> Option<Event<'a>> {
    let text = searched_text(entry);
    if severity == Severity::Warning {
        return has_any(text, &["etcdserver: "]).then(|| storage_trouble(text)).flatten();
    }
    // The server ends a request that has timed out by panicking, on purpose.
    let is_abort = has_any(text, &["killing connection/stream", "net/http: abort Handler"]);
    if is_abort
        || has_any(text, &["ost-timeout activity", "imeout or abort while handling", "http: Handler timeout"])
    {
        return Some(Event::new(EventKind::RequestTimedOut, ""));
    }
    if has_any(text, &["Observed a panic", "apiserver panic'd"]) {
        return Some(Event::new(EventKind::Panic, ""));
    }
    // The warning before it has counted that failure, and a client's hanging up is none.
    if (contains(text, "failed calling webhook") && matches!(entry.source_stem(), "dispatcher" | ""))
        || contains(text, "context canceled")
    {
        return None;
    }
    if contains(text, "Unable to authenticate the request") || contains(text, "certificate has expired") {
        return Some(Event::new(EventKind::AuthFailed, auth_reason(text)));
    }
    let aggregated = around(text, " failed with: ").filter(|(_, cause)| {
        has_any(cause, &["failing or missing response", "ResponseCode: 503", "no response from"])
    });
    if let Some(service) =
        aggregated.and_then(|(before, _)| before.trim_end_matches(['"', '\\']).rsplit([' ', '"']).next())
    {
        return Some(Event::new(EventKind::AggregatedApiDown, service));
    }
    storage_trouble(text).or(Some(Event::new(
        if severity == Severity::Fatal { EventKind::Fatal } else { EventKind::Error },
        "",
    )))
}

fn storage_trouble(text: &str) -> Option<Event<'static>> {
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

fn from_etcd(entry: &Entry<'_>) -> Option<Event<'static>> {
    let message = entry.body();
    let kind = match entry.severity()? {
        _ if has_any(message, &[" lost leader ", " changed leader from "]) => EventKind::EtcdElection,
        Severity::Info => etcd_activity(message)?,
        _ if has_any(searched_text(entry), &["database space exceeded", "NOSPACE"]) => EventKind::EtcdFull,
        Severity::Fatal => EventKind::Fatal,
        _ => return None,
    };
    Some(Event::new(kind, ""))
}

fn etcd_activity(message: &str) -> Option<EventKind> {
    let votes =
        [" elected leader ", " a new election ", " became ", " no leader at term ", "leadership transfer "];
    let starts_and_stops =
        ["starting etcd server", "ready to serve client", "received signal", "closed etcd server"];
    match () {
        () if has_any(message, &votes) && !contains(message, "peer became") => Some(EventKind::EtcdVote),
        () if contains(message, "defragment") => Some(EventKind::EtcdDefragmentation),
        () if has_any(message, &starts_and_stops) => Some(EventKind::StartOrStop),
        () => None,
    }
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

/// An audit event names a webhook that failed open in an annotation, and one that failed closed in its status.
fn audited(audit_event: &str) -> Option<Event<'_>> {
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
