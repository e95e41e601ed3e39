//! What the columns and keys of log services' exports mean.

use std::borrow::Cow;

use super::into_bytes;
use crate::base::time::Timestamp;
use crate::reader::framing::entries::{Start, start_of};
use crate::reader::wrappers::Unwrapped;
use crate::syntax::json::Json;
use crate::syntax::printed_time::PrintedTime;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Text,
    /// A time that is in UTC even when it does not say so.
    UtcTime,
    Time,
    Pod,
    Container,
    Stream,
    Severity,
    SourceFile,
    SourceLine,
    Pid,
}

/// `path` is a column's name, or an object's keys joined by dots.
pub(super) fn role_of(path: &str) -> Option<Role> {
    let path = path.trim().to_ascii_lowercase();
    let last = path.rsplit('.').next().unwrap_or_default();
    Some(match (path.as_str(), last) {
        (
            "@message" | "message" | "log" | "line" | "log_s" | "logmessage" | "logentry" | "textpayload"
            | "content",
            _,
        )
        | ("jsonpayload.message" | "jsonpayload.log" | "properties.log" | "@message.log", _) => Role::Text,
        ("@timestamp" | "timegenerated" | "timegenerated [utc]" | "tsns" | "__realtime_timestamp", _) => {
            Role::UtcTime
        }
        ("timestamp" | "time" | "date" | "timegenerated [local time]", _) => Role::Time,
        ("severity", _) => Role::Severity,
        ("sourcelocation.file", _) => Role::SourceFile,
        ("sourcelocation.line", _) => Role::SourceLine,
        ("jsonpayload.pid", _) => Role::Pid,
        (
            _,
            "@logstream" | "logstream" | "logstreamname" | "pod" | "pod_name" | "podname" | "pod_s"
            | "_hostname",
        )
        | ("resource.labels.component_location", _) => Role::Pod,
        (_, "container" | "container_name" | "containername" | "component_name" | "syslog_identifier") => {
            Role::Container
        }
        (_, "stream" | "stream_s") => Role::Stream,
        _ => return None,
    })
}

/// The values of one record, by role. Where several share a role, the first usable one wins.
#[derive(Clone, Debug, Default)]
pub(super) struct Fields<'a>([Option<Cow<'a, str>>; Role::Pid as usize + 1]);

impl<'a> Fields<'a> {
    pub(super) fn set(&mut self, role: Role, value: Cow<'a, str>) {
        let is_usable = !matches!(role, Role::Time | Role::UtcTime) || PrintedTime::parse(&value).is_some();
        let slot = &mut self.0[role as usize];
        if is_usable && slot.as_ref().is_none_or(|found| found.is_empty()) {
            *slot = Some(value);
        }
    }

    /// Stores a JSON value under the role of its `path`, or else searches its members for roles.
    pub(super) fn set_json(&mut self, path: &str, value: Json<'a>) {
        const DEEPEST: usize = 3;
        match role_of(path) {
            Some(Role::Text) if value.is_object() && value.get("log").is_none() => {
                self.set(Role::Text, value.compact().into())
            }
            Some(role) if !value.is_object() && !value.is_null() => self.set(role, value.text()),
            _ if path.matches('.').count() < DEEPEST => value.members().for_each(|(key, inner)| {
                self.set_json(&if path.is_empty() { key } else { format!("{path}.{key}").into() }, inner);
            }),
            _ => {}
        }
    }

    fn get(&self, role: Role) -> Option<&str> {
        self.0[role as usize].as_deref().filter(|value| !value.is_empty())
    }

    /// `None` when the record holds no text.
    pub(super) fn finish(mut self) -> Option<Unwrapped<'a>> {
        let text = self.0[Role::Text as usize].take()?;
        let in_utc = self.get(Role::UtcTime).and_then(PrintedTime::parse).map(PrintedTime::taken_as_utc);
        let written = in_utc.or_else(|| PrintedTime::parse(self.get(Role::Time)?));
        let process = match (self.get(Role::Pod), self.get(Role::Container)) {
            (Some(pod), Some(container)) if !pod.starts_with(container) => format!("{pod}/{container}"),
            (pod, container) => pod.or(container).unwrap_or_default().to_owned(),
        };
        let header =
            self.removed_header(written).filter(|_| start_of(text.as_bytes()) != Some(Start::Header));
        Some(Unwrapped {
            text: into_bytes(header.map_or(text.clone(), |header| (header + &text).into())),
            process: process.into(),
            written,
            is_stdout: self.get(Role::Stream) == Some("stdout"),
            ..Unwrapped::default()
        })
    }

    /// Rebuilds, in UTC, the klog header that Google Cloud Logging has split into fields.
    fn removed_header(&self, written: Option<PrintedTime>) -> Option<String> {
        let (file, PrintedTime::Utc(time)) = (self.get(Role::SourceFile)?, written?) else { return None };
        let severity = match self.get(Role::Severity) {
            Some("WARNING") => 'W',
            Some("ERROR") => 'E',
            Some("CRITICAL" | "ALERT" | "EMERGENCY") => 'F',
            _ => 'I',
        };
        let (time, pid) = (Timestamp(time).to_string(), self.get(Role::Pid).unwrap_or("0"));
        let line = self.get(Role::SourceLine).unwrap_or("0");
        Some(format!("{severity}{}{} {} {pid:>7} {file}:{line}] ", &time[5..7], &time[8..10], &time[11..26]))
    }
}

/// Unwraps a line that holds one JSON object from a log service's export.
pub(in crate::reader) fn json_line(line: &[u8]) -> Option<Unwrapped<'_>> {
    let mut fields = Fields::default();
    fields.set_json("", Json::object(str::from_utf8(line.starts_with(b"{").then_some(line)?).ok()?)?);
    fields.finish()
}
