use std::borrow::Cow;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::base::time::Timestamp;
use crate::model::EntryId;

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
    /// Its name in JSON, its heading, and its harm in seconds of waiting before any victim is counted.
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
    /// The log fits this best, without showing it.
    Medium,
    /// The log shows it.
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

/// A large log has very many, so what follows from its members is left to its [`FindingDetails`](super::Account).
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Finding {
    pub(crate) kind: Kind,
    pub(crate) start: Timestamp,
    pub(crate) end: Timestamp,
    /// One sentence: what happened, for how long and to whom.
    pub(crate) title: Box<str>,
    pub(crate) confidence: Confidence,
    pub(crate) advice: Arc<Advice>,
    pub(crate) waited_us: i64,
    /// The rank: seconds of waiting, and a weight for the kind and for failures.
    pub(crate) harm: f64,
    /// The entries of all that waited, and then its lines.
    pub(crate) members: Box<[EntryId]>,
    pub(super) slow_spans: u32,
}

/// What many findings have in common.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Advice {
    pub(crate) culprit: Option<String>,
    /// Why we think so, and what the log cannot tell.
    pub(crate) detail: Cow<'static, str>,
    pub(crate) next_check: Cow<'static, str>,
}

/// The starts of the sentences tell nearly all apart, at a fraction of the cost.
impl Hash for Advice {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.culprit.hash(hasher);
        for text in [&self.detail, &self.next_check] {
            (text.len(), text.as_bytes().first_chunk::<64>()).hash(hasher);
        }
    }
}
