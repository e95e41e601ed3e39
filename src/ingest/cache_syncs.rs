//! Pairs "Waiting for caches to sync" with "Caches are synced".

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::StoreBuilder;
use super::record::whole;
use crate::extract::milestone::CacheSync;
use crate::extract::segments::Spent;
use crate::model::names::{Name, Names};
use crate::model::spans::About;
use crate::model::{BarKind, EntryId};
use crate::reader::Entry;

/// Either of the two messages.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct CacheEvent {
    pub(super) entry: EntryId,
    pub(super) cache: Name,
    pub(super) is_synced: bool,
}

impl CacheEvent {
    pub(super) fn of(id: EntryId, entry: &Entry<'_>, names: &mut Names) -> Option<Self> {
        let CacheSync { cache, is_synced } = CacheSync::of(entry)?;
        Some(Self { entry: id, cache: names.intern(cache.trim()), is_synced })
    }
}

impl StoreBuilder {
    pub(crate) fn pair_cache_syncs(&mut self) {
        let (mut waiting_since, mut action) = (HashMap::default(), None);
        for CacheEvent { entry, cache, is_synced } in std::mem::take(&mut self.cache_events).iter() {
            let (key, time) = ((self.entries.process.get(entry), cache), self.time(entry));
            if !is_synced {
                waiting_since.insert(key, time);
            } else if let Some(start) = waiting_since.remove(&key) {
                let action = *action.get_or_insert_with(|| self.store.names.intern("Cache sync"));
                let (about, end) = (About { subject: Some(cache), ..About::new(action) }, time.max(start));
                let bar = self.store.bars.add(
                    entry,
                    BarKind::CacheSync,
                    start..end,
                    about,
                    &whole(end - start, Spent::Other),
                    &[],
                );
                self.store.entries.bar.set(entry, bar);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::ingest::fixtures::store;
    use crate::model::BarKind;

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
}
