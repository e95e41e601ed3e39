//! Entries without a klog header: JSON logs, audit events, etcd's text, logrus and Go's runtime.

use std::borrow::Cow;

use super::fields::{Field, number_repeats};
use super::header::Severity;
use super::json::Json;
use super::pairs::pairs_without_message;
use super::printed_time::{PrintedTime, dated};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EntryFormat {
    Klog,
    /// `--logging-format=json`, and zap as etcd and its client use it.
    Json,
    Audit,
    /// etcd up to 3.4.
    EtcdText,
    /// k3s's own lines.
    Logrus,
    /// A panic or a goroutine dump.
    Dump,
    Unknown,
}

/// An entry without a klog header: its message, and the time, severity and source that its format gives.
#[derive(Debug)]
pub(crate) struct OtherEntry<'a> {
    pub(crate) form: EntryFormat,
    pub(crate) written: Option<PrintedTime>,
    pub(crate) severity: Option<Severity>,
    pub(crate) source: Option<&'a str>,
    pub(crate) message: Cow<'a, str>,
}

impl<'a> OtherEntry<'a> {
    fn new(
        form: EntryFormat,
        written: Option<PrintedTime>,
        severity: Option<Severity>,
        message: Cow<'a, str>,
    ) -> Self {
        Self { form, written, severity, source: None, message }
    }

    pub(crate) fn read(text: &'a str) -> Self {
        let unknown = Self::new(EntryFormat::Unknown, None, None, text.into());
        if starts_dump(text.as_bytes()) {
            let severity = (!text.starts_with("goroutine ")).then_some(Severity::Fatal);
            return Self { form: EntryFormat::Dump, severity, ..unknown };
        }
        let known = Json::object(text).and_then(json).or_else(|| etcd_text(text)).or_else(|| logrus(text));
        known.unwrap_or_else(|| Self {
            written: dated(text.as_bytes()).ok().map(|(_, written)| written),
            ..unknown
        })
    }
}

/// Whether a line is an entry of one of these forms, or the first line of one.
pub(crate) fn starts(line: &[u8]) -> bool {
    match line.first() {
        Some(b'{') => {
            starts_as_kubernetes_json(line)
                || Json::object(&String::from_utf8_lossy(line)).and_then(json).is_some()
        }
        Some(b't') => line.starts_with(b"time=\""),
        _ => is_etcd_text(line),
    }
}

/// Whether a line starts like a Kubernetes JSON log entry or an audit event.
#[inline]
pub(crate) fn starts_as_kubernetes_json(line: &[u8]) -> bool {
    line.starts_with(b"{\"ts\":") || line.starts_with(b"{\"kind\":\"Event\",\"apiVersion\":\"audit.")
}

pub(crate) fn starts_dump(line: &[u8]) -> bool {
    let goroutine = line.strip_prefix(b"goroutine ").is_some_and(|rest| {
        rest.first().is_some_and(u8::is_ascii_digit)
            && memchr::memmem::find(&rest[..rest.len().min(200)], b"]:").is_some()
    });
    goroutine || starts_crash(line)
}

pub(crate) fn starts_crash(line: &[u8]) -> bool {
    [&b"panic: "[..], b"fatal error: ", b"SIGQUIT: ", b"SIGABRT: "]
        .iter()
        .any(|start| line.starts_with(start))
}

fn json(object: Json<'_>) -> Option<OtherEntry<'_>> {
    let (mut written, mut level, mut source, mut message, mut has_verbosity) =
        (None, None, None, None, false);
    for (key, value) in object.members() {
        match &*key {
            "auditID" if message.is_none() && written.is_none() => return audit(object),
            "ts" | "time" if written.is_none() => written = PrintedTime::parse(&value.text()),
            "level" => level = severity(&value.text()),
            "caller" => source = value.string().and_then(borrowed),
            "msg" => message = value.string(),
            "v" => has_verbosity = true,
            _ => {}
        }
        if message.is_some() && written.is_some() && (has_verbosity || level.is_some()) && source.is_some() {
            break;
        }
    }
    // Kubernetes marks no severity in JSON. Errors lack a verbosity, and warnings look like info.
    let severity = level.unwrap_or(if has_verbosity || !object.raw().starts_with("{\"ts\"") {
        Severity::Info
    } else {
        Severity::Error
    });
    let message = match message? {
        Cow::Borrowed(message) => Cow::Borrowed(message.trim_ascii_end()),
        Cow::Owned(mut message) => {
            message.truncate(message.trim_ascii_end().len());
            Cow::Owned(message)
        }
    };
    Some(OtherEntry { source, ..OtherEntry::new(EntryFormat::Json, Some(written?), Some(severity), message) })
}

fn borrowed(text: Cow<'_, str>) -> Option<&str> {
    if let Cow::Borrowed(text) = text { Some(text) } else { None }
}

/// Reads an audit event. Its message is made of the verb and the URI: `list /api/v1/pods`.
fn audit(event: Json<'_>) -> Option<OtherEntry<'_>> {
    let (mut verb, mut uri, mut written, mut has_panicked) = (None, None, None, false);
    for (key, value) in event.members() {
        match &*key {
            "verb" => verb = value.string(),
            "requestURI" => uri = value.string(),
            "stage" => has_panicked = value.text() == "Panic",
            "stageTimestamp" | "requestReceivedTimestamp" | "timestamp" => {
                written = written.max(PrintedTime::parse(&value.text()).and_then(PrintedTime::roughly))
            }
            _ => {}
        }
    }
    let severity = Some(if has_panicked { Severity::Error } else { Severity::Info });
    let message = [&verb.unwrap_or_default(), " ", &uri?].concat().into();
    Some(OtherEntry::new(EntryFormat::Audit, written.map(PrintedTime::Utc), severity, message))
}

fn severity(level: &str) -> Option<Severity> {
    Some(match level.to_ascii_lowercase().as_str() {
        "i" | "n" | "d" | "t" | "info" | "debug" | "trace" => Severity::Info,
        "w" | "warn" | "warning" => Severity::Warning,
        "e" | "error" | "dpanic" => Severity::Error,
        "c" | "fatal" | "panic" => Severity::Fatal,
        _ => return None,
    })
}

pub(crate) fn is_etcd_text(line: &[u8]) -> bool {
    etcd_heading(line).is_some()
}

/// `2019-12-14 20:20:21.681584 W | ` or `raft2021/04/07 22:58:43 INFO: `, and its length.
fn etcd_heading(line: &[u8]) -> Option<(PrintedTime, Severity, usize)> {
    let (time, end) = line.strip_prefix(b"raft").map_or((line, &b" | "[..]), |time| (time, b": "));
    let (rest, written) = dated(time).ok()?;
    let rest = rest.strip_prefix(b" ")?;
    let (level, rest) =
        rest.split_at(rest.iter().take(8).take_while(|byte| byte.is_ascii_uppercase()).count());
    let message = rest.strip_prefix(end)?;
    Some((written, severity(str::from_utf8(level).ok()?)?, line.len() - message.len()))
}

fn etcd_text(text: &str) -> Option<OtherEntry<'_>> {
    let (written, severity, len) = etcd_heading(text.as_bytes())?;
    Some(OtherEntry::new(EntryFormat::EtcdText, Some(written), Some(severity), text[len..].into()))
}

/// `time="2024-03-04t09:15:02z" level=info msg="Slow SQL"`
fn logrus(text: &str) -> Option<OtherEntry<'_>> {
    let (pairs, _) = pairs_without_message(text.starts_with("time=\"").then_some(text)?);
    let value = |key| pairs.iter().find(|field| field.key == key).map(|field| &field.value);
    let (written, severity) = (PrintedTime::parse(value("time")?), severity(value("level")?));
    Some(OtherEntry::new(EntryFormat::Logrus, written, severity, value("msg")?.clone()))
}

/// The fields of an entry, without those that stand in for the header.
pub(crate) fn fields(form: EntryFormat, text: &str) -> Vec<Field<'_>> {
    let mut fields = Vec::new();
    let stands_in = |key: &str| matches!(key, "ts" | "time" | "level" | "caller" | "msg");
    match form {
        EntryFormat::Json => {
            let members = Json::unchecked(text).members().filter(|(key, _)| !stands_in(key));
            fields.extend(members.map(|(key, value)| Field { key, value: value.text() }));
        }
        EntryFormat::Audit => {
            for (key, value) in Json::unchecked(text).members() {
                if value.is_object() && !key.ends_with("Object") {
                    let prefix = if key == "annotations" { String::new() } else { format!("{key}.") };
                    fields.extend(value.members().map(|(key, value)| Field {
                        key: format!("{prefix}{key}").into(),
                        value: value.text(),
                    }));
                } else {
                    fields.push(Field { key, value: value.text() });
                }
            }
        }
        EntryFormat::Logrus => {
            fields.extend(pairs_without_message(text).0.into_iter().filter(|field| !stands_in(&field.key)))
        }
        _ => {}
    }
    number_repeats(&mut fields);
    fields
}
