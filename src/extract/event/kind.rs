//! What a known message can mean.

use serde::{Deserialize, Serialize};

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
    Start(Milestone),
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Milestone {
    Version,
    /// With its value as the detail.
    Setting,
    MutatingPlugins,
    ValidatingPlugins,
    GroupAdded,
    GroupSkipped,
    GroupDisabled,
    /// A custom resource definition was added or changed.
    Definition,
    Controller,
    Serving,
    CacheAwaited,
    QuotaEvaluator,
    /// With the addresses as the detail.
    ServiceAddress,
    ShuttingDown,
}

impl Milestone {
    /// For the few that are cited as evidence.
    pub(crate) fn wording(self) -> &'static str {
        match self {
            Self::Version => "Started as",
            Self::Serving => "Serving on",
            Self::ShuttingDown => "Shutting down",
            _ => "",
        }
    }
}
