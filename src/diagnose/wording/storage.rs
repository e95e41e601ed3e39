//! Sentences about storage that stalled or was gone.

use super::{Wording, Writer};
use crate::base::wording::duration;
use crate::diagnose::facts::{StorageCause, StorageEffect, StorageGrounds};

impl Writer<'_> {
    pub(super) fn storage(
        &self,
        effect: StorageEffect,
        grounds: StorageGrounds,
        cause: StorageCause,
    ) -> Wording {
        let what = match effect {
            StorageEffect::RefusedWrites => "refused writes",
            StorageEffect::Unreachable => "could not be reached",
            StorageEffect::TimedOut => "did not answer in time",
            StorageEffect::Stalled { waves: ..2 } => "stalled",
            StorageEffect::Stalled { waves } => &format!("stalled {waves} times in a row"),
            StorageEffect::StalledOrPaused => "stalled, or the server paused,",
            StorageEffect::StalledOrOverloaded => "stalled, or was overloaded by LISTs,",
        };
        let victims = match self.victims.is_empty() {
            true => "; the log does not show who waited",
            false => &[", holding up ", &self.whom()].concat(),
        };
        let how_long =
            if self.finding.start < self.finding.end { &[" for ", &self.length()].concat() } else { "" };
        let (cause, detail, next_check) = (aside(cause), explanation(cause), next_check(cause));
        Wording::new(
            ["Storage ", what, how_long, &cause, victims].concat(),
            [why(grounds), " ", detail].concat(),
            next_check,
        )
    }

    pub(super) fn scattered_storage(&self, cause: StorageCause) -> Wording {
        let (whom, longest, aside) = (self.whom(), self.longest(), aside(cause));
        let title = match self.victims.len() {
            1 => format!("Storage held up {whom} for {longest}{aside}"),
            _ => format!(
                "Storage was slow now and then for {}, holding up {whom} for up to {longest}{aside}",
                self.length()
            ),
        };
        let why = "No other request is seen waiting at the same moment, so the stall was brief or the server quiet.";
        Wording::new(title, [why, " ", explanation(cause)].concat(), next_check(cause))
    }
}

fn why(grounds: StorageGrounds) -> &'static str {
    use StorageGrounds::*;
    match grounds {
        MessagesUntilTheEnd => {
            "This goes on until the server's log ends, as it also does when the whole node is shut down."
        }
        MessagesOnly => "No slow request shows at that time, so this rests on the messages alone.",
        OneClientsLists => {
            "All are LISTs by one client, so either storage stalled by itself or these LISTs overloaded it. The sizes in etcd's log would tell."
        }
        OneSilentWave => {
            "They began together and nothing came after them, so this is either a storage stall or a pause of the server itself. An audit log, httplog at -v=3 or etcd's log would tell them apart."
        }
        FewWithoutBreakdown => {
            "The log gives no breakdown, so this is either storage or something else that all requests pass, such as authorization. Traces, at -v=2, would tell."
        }
        ManyWithoutBreakdown => {
            "The log gives no breakdown, but reads and writes of unrelated clients kept arriving and then ended together, as they do behind storage."
        }
        FewRequests => "They waited on storage and ended together.",
        ManyClientsInFlight => {
            "They began and ended together, and all waited on storage. A pause of the server could look alike, but would hardly catch so many clients in flight."
        }
        KeptArriving => "Requests kept arriving, and waited on storage until it came back or they timed out.",
        EndedTogether => "They began apart, waited on storage, and ended together.",
    }
}

/// The cause in brackets, for a title, where the log names one.
fn aside(cause: StorageCause) -> String {
    use StorageCause::*;
    match cause {
        DatabaseFull => " (etcd's database was full)".to_owned(),
        SlowDisk(sync) => format!(" (etcd's disk took up to {} to sync)", duration(sync)),
        SlowSql => " (the SQL datastore was slow)".to_owned(),
        Election => " (etcd lost or changed its leader)".to_owned(),
        Unreachable | EtcdSlow | EtcdSilent | NoEtcdLog => String::new(),
    }
}

fn explanation(cause: StorageCause) -> &'static str {
    use StorageCause::*;
    match cause {
        DatabaseFull => "etcd accepts only reads and deletes until its alarm is cleared.",
        SlowDisk(_) => "etcd's own log reports the slow syncs.",
        SlowSql => "The datastore reports slow queries at the same time.",
        Election => {
            "etcd serves no writes while it has no leader. Elections mostly follow from a slow disk or network."
        }
        Unreachable => {
            "Connections to etcd failed, so it was down or cut off. With several members, the others may still have served."
        }
        EtcdSlow => "etcd's own log reports slow requests at the same time, without naming a cause.",
        EtcdSilent => {
            "etcd's log reports nothing slow then, which points to the network or to etcd not being scheduled."
        }
        NoEtcdLog => "The server's log cannot show why storage was slow. etcd's own log can: add it.",
    }
}

fn next_check(cause: StorageCause) -> &'static str {
    use StorageCause::*;
    match cause {
        DatabaseFull => "Compact and defragment etcd, then run etcdctl alarm disarm.",
        SlowSql => "Check the datastore's disk and its row count, and whether compaction keeps up.",
        Election => {
            "Check etcd_server_leader_changes_seen_total, then etcd_disk_wal_fsync_duration_seconds and the round trip between its members."
        }
        Unreachable => {
            "See whether etcd was running then, with crictl ps -a and its own log, and run etcdctl endpoint health."
        }
        EtcdSilent => {
            "Check CPU and steal time on etcd's host, and compare etcd_request_duration_seconds on the server with etcd's own latency."
        }
        SlowDisk(_) | EtcdSlow | NoEtcdLog => {
            "Check etcd_disk_wal_fsync_duration_seconds (p99 under 10 ms) and etcd_disk_backend_commit_duration_seconds (under 25 ms), and what else writes to that disk."
        }
    }
}
