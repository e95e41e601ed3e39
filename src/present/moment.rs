//! A slow moment as the side panel tells it.

use std::cmp::Reverse;
use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::analysis::breakdown::Breakdown;
use crate::index::{Index, Moment};
use crate::scene::Window;
use crate::store::{BarKind, EntryId, Store};
use crate::wording::{counted, duration};

const CALLERS_NAMED: usize = 5;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct MomentCard {
    pub(crate) start: i64,
    pub(crate) release: i64,
    pub(crate) window: Window,
    pub(crate) slowest: EntryId,
    pub(crate) sentence: String,
    pub(crate) breakdown: Breakdown,
    /// The clients with most requests in it, and how many each had.
    pub(crate) clients: Vec<(String, usize)>,
    pub(crate) more_clients: usize,
}

impl MomentCard {
    pub(crate) fn worst(store: &Store, index: &Index) -> Vec<Self> {
        index.moments.worst.iter().map(|moment| Self::new(store, index, moment)).collect()
    }

    fn new(store: &Store, index: &Index, moment: &Moment) -> Self {
        let members = index.moments.members(moment);
        let mut counts: HashMap<&str, usize> = HashMap::new();
        for &bar in members.iter().filter(|&&bar| store.bars.kind.get(bar) == BarKind::Request) {
            *counts.entry(store.caller(bar)).or_default() += 1;
        }
        let requests: usize = counts.values().sum();
        let mut clients = Vec::from_iter(counts);
        clients.sort_unstable_by_key(|&(client, count)| (Reverse(count), client));

        let slowest = index.moments.slowest(store, moment);
        // A line must not break between a number and its unit.
        let duration = |micros| duration(micros).replace(' ', "\u{a0}");
        let longest = duration(store.bars.duration(slowest));
        let kinds = [
            (requests, "request", "requests"),
            (members.len() - requests, "call by the server", "calls by the server"),
        ];
        let kinds = Vec::from_iter(
            kinds
                .into_iter()
                .filter(|kind| kind.0 > 0)
                .map(|(count, one, many)| counted(count as u64, one, many)),
        );
        let failures = match (
            members.iter().filter(|&&bar| store.bars.about.get(bar).has_failed()).count(),
            members.len(),
        ) {
            (0, _) => String::new(),
            (_, 1) => " and failed".to_owned(),
            (failed, _) => format!("; {failed} failed"),
        };
        Self {
            start: moment.start,
            release: moment.release,
            window: Window::around((moment.start, moment.end)),
            slowest: store.bars.entry.get(slowest),
            sentence: match members.len() {
                1 => format!("{} took {longest}{failures}", store.label(slowest)),
                _ => format!(
                    "{} waited up to {longest} each, {} in all{failures}",
                    kinds.join(" and "),
                    duration(moment.waited)
                ),
            },
            breakdown: members.iter().flat_map(|&bar| store.bars.segments(bar)).collect(),
            more_clients: clients.len().saturating_sub(CALLERS_NAMED),
            clients: clients
                .into_iter()
                .take(CALLERS_NAMED)
                .map(|(client, count)| (client.to_owned(), count))
                .collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::index::whole;
    use crate::store::fixtures::{get, store};

    #[test]
    fn the_servers_own_work_is_counted_but_is_no_client() {
        let own_work = get("x", 300, 700).replace("\"Get\"", "\"List(recursive=true) etcd3\"");
        let store = store(
            &[
                get("b", 0, 1000),
                get("a", 400, 600).replace("response\"", "response\" err:gone"),
                get("b", 500, 500),
                own_work,
            ]
            .concat(),
        );
        let card = &MomentCard::worst(&store, &whole(&store))[0];
        assert_eq!(
            card.sentence,
            "3 requests and 1 call by the server waited up to 1.00\u{a0}s each, 2.80\u{a0}s in all; 1 failed"
        );
        assert_eq!(card.clients, [("b".to_owned(), 2), ("a".to_owned(), 1)]);
    }
}
