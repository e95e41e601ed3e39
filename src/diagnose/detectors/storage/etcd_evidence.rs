//! What etcd's own log, and the server's errors, add to a storage finding.

use std::ops::Range;

use crate::base::time::SECOND;
use crate::base::wording::duration;
use crate::diagnose::context::{DetectorContext, entries_of};
use crate::extract::etcd::DISK_SYNC;
use crate::extract::event::EventKind;
use crate::model::{EntryId, Role, SpanId, SpanKind, Store};

pub(super) struct EtcdWork {
    /// etcd's slow work, in order of its ends.
    pub(super) spans: Vec<SpanId>,
    /// The first and the last time of each of etcd's logs.
    logs: Vec<(i64, i64)>,
}

pub(super) struct EtcdEvidence {
    pub(super) lines: Vec<EntryId>,
    /// Something beside the waiting requests shows that storage was at fault.
    pub(super) confirms: bool,
    pub(super) is_unreachable: bool,
    pub(super) is_full: bool,
    /// For the title.
    pub(super) cause: String,
    pub(super) detail: &'static str,
    pub(super) next_check: &'static str,
}

pub(super) fn is_storage_trouble(kind: EventKind) -> bool {
    matches!(
        kind,
        EventKind::EtcdUnreachable
            | EventKind::EtcdTimedOut
            | EventKind::EtcdFull
            | EventKind::EtcdElection
            | EventKind::SlowSql
    )
}

pub(super) fn is_disk_sync(store: &Store, span: SpanId) -> bool {
    store.label(span).action.ends_with(DISK_SYNC)
}

impl EtcdWork {
    pub(super) fn of(store: &Store) -> Self {
        let mut spans = Vec::from_iter(store.spans.of_kind(SpanKind::Etcd));
        spans.sort_by_key(|&span| store.spans.end.get(span));
        let members = store.processes.all.iter().filter(|process| process.role == Role::Etcd);
        Self {
            spans,
            logs: members.filter_map(|process| process.first_time.zip(process.latest_time)).collect(),
        }
    }

    pub(super) fn evidence(&self, context: &DetectorContext<'_>, time: &Range<i64>) -> EtcdEvidence {
        let (store, around) = (context.store, time.start..time.end + SECOND);
        let later = self.spans
            [self.spans.partition_point(|&span| store.spans.end.get(span) < around.start)..]
            .iter()
            .copied();
        let mut work = Vec::from_iter(later.take_while(|&span| store.spans.end.get(span) <= around.end));
        work.sort_by_key(|&span| (!is_disk_sync(store, span), -store.spans.duration(span)));
        let mut events = context.unclaimed_events_within(around, |kind| {
            is_storage_trouble(kind) || kind == EventKind::RequestTimedOut
        });
        events.sort_by_key(|event| event.kind == EventKind::RequestTimedOut);
        let has = |kind| events.iter().any(|event| event.kind == kind);
        let sync = work
            .first()
            .filter(|&&span| is_disk_sync(store, span))
            .map(|&span| duration(store.spans.duration(span)));
        let has_etcd_log = self.logs.iter().any(|&(first, last)| first <= time.end && time.start <= last);

        const DISK: &str = "Check etcd_disk_wal_fsync_duration_seconds (p99 under 10 ms) and etcd_disk_backend_commit_duration_seconds (under 25 ms), and what else writes to that disk.";
        let (cause, detail, next_check) = match sync {
            _ if has(EventKind::EtcdFull) => (
                " (etcd's database was full)".to_owned(),
                "etcd accepts only reads and deletes until its alarm is cleared.",
                "Compact and defragment etcd, then run etcdctl alarm disarm.",
            ),
            Some(sync) => (
                format!(" (etcd's disk took up to {sync} to sync)"),
                "etcd's own log reports the slow syncs.",
                DISK,
            ),
            _ if has(EventKind::SlowSql) => (
                " (the SQL datastore was slow)".to_owned(),
                "The datastore reports slow queries at the same time.",
                "Check the datastore's disk and its row count, and whether compaction keeps up.",
            ),
            _ if has(EventKind::EtcdElection) => (
                " (etcd lost or changed its leader)".to_owned(),
                "etcd serves no writes while it has no leader. Elections mostly follow from a slow disk or network.",
                "Check etcd_server_leader_changes_seen_total, then etcd_disk_wal_fsync_duration_seconds and the round trip between its members.",
            ),
            _ if has(EventKind::EtcdUnreachable) => (
                String::new(),
                "Connections to etcd failed, so it was down or cut off. With several members, the others may still have served.",
                "See whether etcd was running then, with crictl ps -a and its own log, and run etcdctl endpoint health.",
            ),
            _ if !work.is_empty() => (
                String::new(),
                "etcd's own log reports slow requests at the same time, without naming a cause.",
                DISK,
            ),
            _ if has_etcd_log => (
                String::new(),
                "etcd's log reports nothing slow then, which points to the network or to etcd not being scheduled.",
                "Check CPU and steal time on etcd's host, and compare etcd_request_duration_seconds on the server with etcd's own latency.",
            ),
            _ => (
                String::new(),
                "The server's log cannot show why storage was slow. etcd's own log can: add it.",
                DISK,
            ),
        };
        EtcdEvidence {
            confirms: !work.is_empty() || events.iter().any(|event| is_storage_trouble(event.kind)),
            is_unreachable: has(EventKind::EtcdUnreachable),
            is_full: has(EventKind::EtcdFull),
            lines: work
                .iter()
                .take(3)
                .map(|&span| store.spans.entry.get(span))
                .chain(entries_of(&events))
                .collect(),
            cause,
            detail,
            next_check,
        }
    }
}
