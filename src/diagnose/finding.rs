//! A finding, with its kind and confidence.

use serde::{Deserialize, Serialize};

use super::facts::Facts;
use crate::base::time::Timestamp;
use crate::model::{EntryId, Name, ProcessId, SpanId, Store};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    StorageStall,
    StorageOutage,
    ServerPause,
    SlowWebhook,
    WebhookFailure,
    SlowList,
    Queueing,
    Unexplained,
    Restart,
    LeaseAtRisk,
    LeaseLost,
    ClientThrottling,
    AuthFailure,
    AggregatedApiDown,
    Panic,
    ErrorBurst,
    TracesHidden,
}

impl Kind {
    /// The kind's name in JSON, its heading, and its base harm: seconds of waiting before any victim counts.
    fn traits(self) -> (&'static str, &'static str, f64) {
        match self {
            Self::StorageStall => ("storage_stall", "Storage stall", 1.0),
            Self::StorageOutage => ("storage_outage", "Storage outage", 600.0),
            Self::ServerPause => ("server_pause", "Server pause", 5.0),
            Self::SlowWebhook => ("slow_webhook", "Slow webhook", 1.0),
            Self::WebhookFailure => ("webhook_failure", "Webhook failure", 4.0),
            Self::SlowList => ("slow_list", "Slow LIST", 0.0),
            Self::Queueing => ("queueing", "Queueing", 1.0),
            Self::Unexplained => ("unexplained", "Unexplained", 0.0),
            Self::Restart => ("restart", "Restart", 120.0),
            Self::LeaseAtRisk => ("lease_at_risk", "Lease at risk", 10.0),
            Self::LeaseLost => ("lease_lost", "Lease lost", 100.0),
            Self::ClientThrottling => ("client_throttling", "Client throttling", 0.0),
            Self::AuthFailure => ("auth_failure", "Authentication failure", 3.0),
            Self::AggregatedApiDown => ("aggregated_api_down", "Aggregated API down", 5.0),
            Self::Panic => ("panic", "Crash", 300.0),
            Self::ErrorBurst => ("error_burst", "Errors", 1.0),
            Self::TracesHidden => ("traces_hidden", "Traces hidden", 0.5),
        }
    }

    pub(crate) fn name(self) -> &'static str {
        self.traits().0
    }

    pub(crate) fn heading(self) -> &'static str {
        self.traits().1
    }

    pub(super) fn base_harm(self) -> f64 {
        self.traits().2
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Confidence {
    /// Another cause fits as well, and the finding names it.
    Low,
    /// This cause fits the log best, but the log does not prove it.
    Medium,
    /// The log shows the cause directly.
    High,
}

impl Confidence {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
        }
    }
}

/// Something that went wrong, as data. [`Finding::wording`] makes its sentences.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Finding {
    pub(crate) kind: Kind,
    pub(crate) start: Timestamp,
    pub(crate) end: Timestamp,
    pub(crate) confidence: Confidence,
    /// The server or program in which the trouble showed.
    pub(super) process: ProcessId,
    /// The webhook, client or API that is to blame.
    pub(super) culprit: Option<Name>,
    pub(super) facts: Facts,
    pub(crate) waited_us: i64,
    /// Findings are ranked by this: seconds of waiting, plus a weight for the kind and for failures.
    pub(crate) harm: f64,
    /// The entries of the `victim_count` victims, followed by the log lines that are evidence.
    pub(crate) members: Box<[EntryId]>,
    pub(super) victim_count: u32,
}

impl Finding {
    /// The requests and storage calls that the trouble held up or made fail.
    pub(super) fn victims(&self, store: &Store) -> Vec<SpanId> {
        self.members[..self.victim_count as usize]
            .iter()
            .filter_map(|&entry| store.own_span_of(entry))
            .collect()
    }

    pub(super) fn lines(&self) -> &[EntryId] {
        &self.members[self.victim_count as usize..]
    }
}
