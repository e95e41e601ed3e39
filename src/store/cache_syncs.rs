//! Pairs "Waiting for caches to sync" with "Caches are synced".

use std::collections::HashMap;

use super::ProcessId;
use super::names::{Name, Names};
use crate::Entry;

const WAITING: &str = "Waiting for caches to sync";
const SYNCED: &str = "Caches are synced";

#[derive(Debug, Default)]
pub(super) struct CacheSyncs {
    waiting_since: HashMap<(ProcessId, Name), i64>,
}

impl CacheSyncs {
    /// Returns the cache and the start of the wait when `entry` ends one.
    pub(super) fn observe(
        &mut self,
        entry: &Entry<'_>,
        process: ProcessId,
        time: i64,
        names: &mut Names,
    ) -> Option<(Name, i64)> {
        let body = entry.body().trim_start_matches('"');
        let phrase = [WAITING, SYNCED].into_iter().find(|phrase| body.starts_with(phrase))?;
        let (message, fields) = entry.message_and_fields();
        let cache = match fields.iter().find(|field| field.key == "controller") {
            Some(field) => &field.value,
            None => message.strip_prefix(phrase)?.strip_prefix(" for ")?,
        };
        let cache = names.intern(cache.trim());
        if phrase == WAITING {
            self.waiting_since.insert((process, cache), time);
            return None;
        }
        self.waiting_since.remove(&(process, cache)).map(|start| (cache, start))
    }
}

#[cfg(test)]
mod tests {
    use crate::store::BarKind;
    use crate::store::fixtures::{outside_log, store};

    fn syncs(text: &str) -> Vec<(String, i64)> {
        let store = store(text);
        let syncs = (0..store.bars.len()).filter(|&bar| store.bars.kind.get(bar) == BarKind::CacheSync);
        syncs.map(|bar| (store.label(bar).to_string(), store.bars.duration(bar))).collect()
    }

    #[test]
    fn pairs_plain_and_structured_wording() {
        let text = "\
I0304 09:15:02.000000       1 shared_informer.go:1] Waiting for caches to sync for tokens
I0304 09:15:02.100000       1 shared_informer.go:1] \"Waiting for caches to sync\" controller=\"quota\"
I0304 09:15:02.200000       1 cache.go:1] Caches are synced for never-awaited
I0304 09:15:02.300000       1 shared_informer.go:1] \"Caches are synced\" controller=\"quota\"
I0304 09:15:02.500000       1 shared_informer.go:1] Caches are synced for tokens
";
        assert_eq!(
            syncs(text),
            [("Cache sync quota".into(), 200_000), ("Cache sync tokens".into(), 500_000)]
        );
    }

    #[test]
    fn each_cluster_log_has_seven() {
        for name in ["may-20-flat", "jun-11", "apr-20-flat", "oct-14-flat", "mar-20"] {
            let Some(text) = outside_log(&format!("clusters/{name}.log")) else { return };
            assert_eq!(syncs(&text).len(), 7, "{name}");
        }
    }
}
