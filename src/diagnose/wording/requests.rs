//! Sentences about requests that were slow or failed, other than through storage or a webhook.

use super::phrases::{describe_victims, listed, longest};
use super::{Wording, Writer};
use crate::base::wording::{counted, duration};
use crate::diagnose::Confidence;
use crate::diagnose::episodes::tally;
use crate::diagnose::facts::TimeLocation;
use crate::model::SpanId;

const LIST_CHECK: &str = "See whether that client pages with limit= or could watch instead, and compare apiserver_response_sizes for the resource.";

impl Writer<'_> {
    pub(super) fn pause(&self, silence: i64, arrivals_stopped: bool) -> Wording {
        let why = match arrivals_stopped {
            true => {
                "No request arrived, ended or was logged meanwhile, although clients were calling steadily before. When storage stalls, new requests keep arriving."
            }
            false => {
                "They all began just before a silence in the log and ended together, and their time landed on unrelated steps. When storage stalls, new requests keep arriving and all wait on storage."
            }
        };
        Wording::new(
            format!("{} stood still for {}, holding up {}", self.who(), duration(silence), self.whom()),
            format!(
                "{why} Traces blame the step that was running, so storage and webhooks only seem slow here."
            ),
            "Look at the server's own host then: container_cpu_cfs_throttled_seconds_total, CPU steal, swapping, or a paused virtual machine.",
        )
    }

    pub(super) fn queueing(&self, example: SpanId, is_dominant: bool) -> Wording {
        let (client, rejections) = (self.store.caller(example), self.finding.lines().len() as u64);
        let turned_away = format!("turned {} away with 429", counted(rejections, "request", "requests"));
        let held = format!("held {} for up to {}", self.whom(), self.longest());
        let what = match (self.victims.len(), rejections) {
            (0, _) => format!("{turned_away}, most of them from {client}"),
            (_, 0) => held,
            _ => format!("{held} and {turned_away}"),
        };
        Wording::new(
            format!("Priority and fairness {what}, over {}", self.length()),
            match is_dominant {
                true => format!("Most of these requests came from {client}. Others at its priority level wait behind it; if every level suffers, the server is slow for another reason."),
                false => "No one client sent most of these requests, so the server may be slow for another reason and the queue its result.".to_owned(),
            },
            "Compare apiserver_flowcontrol_request_wait_duration_seconds and apiserver_flowcontrol_rejected_requests_total by priority level.",
        )
    }

    pub(super) fn list_storm(&self, lists: usize) -> Wording {
        let (store, (storm, bystanders)) = (self.store, self.victims.split_at(lists));
        let (client, resource) = (store.caller(storm[0]), store.label(storm[0]).subject.unwrap_or("objects"));
        let (lists, slowest) = (counted(lists as u64, "LIST", "LISTs"), longest(store, storm));
        let slowed =
            (!bystanders.is_empty()).then(|| format!(", slowing {}", describe_victims(store, bystanders)));
        Wording::new(
            format!(
                "{client} ran {lists} of {resource} in {}, taking up to {slowest} each{}",
                self.length(),
                slowed.unwrap_or_default()
            ),
            "They ran side by side and ended apart, while other requests still completed. Reading and encoding that much loads both etcd and the server.",
            LIST_CHECK,
        )
    }

    pub(super) fn slow_lists(&self) -> Wording {
        let resources = tally(self.victims.iter().filter_map(|&span| self.store.label(span).subject));
        let resources = match resources.len() {
            ..=3 => listed(&Vec::from_iter(resources.into_iter().map(|(name, _)| name))),
            count => format!("{count} resources"),
        };
        let (client, longest) = (self.store.caller(self.victims[0]), self.longest());
        let title = match self.victims.len() as u64 {
            1 => format!("A LIST of {resources} by {client} took {longest}"),
            count => format!(
                "{} of {resources} by {client} took up to {longest} each",
                counted(count, "", "LISTs")
            ),
        };
        let detail = match self.finding.confidence {
            Confidence::High => {
                "Much of the time went to encoding and sending the response: it is large, or the client reads it slowly. The etcd trace within it prints a longer time than etcd took."
            }
            Confidence::Medium => {
                "No other request waited with it, so storage as a whole was not stalled. The log does not separate reading a large list from sending it to a slow client."
            }
            Confidence::Low => {
                "This is either a large list or a brief storage stall that caught no other request. etcd's log, or httplog at -v=3, would tell them apart."
            }
        };
        Wording::new(title, detail, LIST_CHECK)
    }

    pub(super) fn auth_failure(&self) -> Wording {
        let events = self.finding.lines().iter().filter_map(|&entry| self.store.event_at(entry));
        let reasons = tally(events.map(|event| self.store.names.text(event.subject)));
        let reasons = Vec::from_iter(reasons.into_iter().take(3).map(|(reason, _)| reason));
        let why = if reasons.is_empty() { String::new() } else { format!(" over {}", listed(&reasons)) };
        let (victims, detail) = match self.victims.is_empty() {
            true => (
                String::new(),
                "These messages do not name the caller. An audit log, or httplog at -v=3, does.",
            ),
            false => (format!(", refusing {}", self.whom()), "These requests were answered with 401."),
        };
        Wording::new(
            format!("Authentication failed {}{why}{victims}", self.how_often()),
            detail,
            "Find the callers in the audit log by status 401. For certificates run kubeadm certs check-expiration; for tokens, check the clocks and restart pods that hold an old one.",
        )
    }

    pub(super) fn failed_requests(&self, status: u16) -> Wording {
        Wording::new(
            format!("The server failed {} within {}, mostly with {status}", self.whom(), self.length()),
            "The log shows that they failed, and no cause for it.",
            "Break apiserver_request_total down by code and resource, and read the errors logged at that time.",
        )
    }

    pub(super) fn unexplained(&self, location: TimeLocation) -> Wording {
        let (detail, next_check) = match location {
            TimeLocation::OutsideHandler => (
                "Their handlers were quick, or they would have printed a trace. So the time went before or after: to authentication, authorization, a queue or the audit log, or the host was short of CPU.",
                "Compare apiserver_request_filter_duration_seconds by filter, and look at the load on the server's host.",
            ),
            TimeLocation::Storage => (
                "The time went to storage, but too few requests waited to tell a brief stall from a large object or list.",
                "Look at etcd_request_duration_seconds for that time, or add etcd's log.",
            ),
            TimeLocation::NoBreakdown => (
                "The log gives their length and no breakdown, so storage, a webhook or a queue could each be the cause. Traces would tell.",
                "Add the server's own log. From Kubernetes 1.31 it needs -v=2 to print traces.",
            ),
            TimeLocation::Response => (
                "The time went to sending the response, so the object is large or the client slow.",
                "Look at apiserver_response_sizes, and at the network to that client.",
            ),
            TimeLocation::OwnWork => (
                "Their traces put the time in the server's own work or in no step at all. A shortage of CPU does that, and so do several webhooks that are each under 500 ms.",
                "Look at the server's CPU use and throttling, and at apiserver_admission_step_admission_duration_seconds.",
            ),
        };
        let took = match self.victims.len() {
            1 => self.longest(),
            _ => format!("up to {} within {}", self.longest(), self.length()),
        };
        Wording::new(
            format!("{} took {took}, for a reason that the log does not show", self.whom()),
            detail,
            next_check,
        )
    }
}
