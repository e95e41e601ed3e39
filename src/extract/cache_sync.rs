//! The two messages around the wait for an informer's cache.

use std::borrow::Cow;

use crate::base::scan;
use crate::reader::Entry;

/// A "Waiting for caches to sync" or "Caches are synced" message.
pub(crate) struct CacheSync<'a> {
    pub(crate) cache: Cow<'a, str>,
    pub(crate) is_synced: bool,
}

impl<'a> CacheSync<'a> {
    pub(crate) fn of(entry: &Entry<'a>) -> Option<Self> {
        let body = entry.body().trim_start_matches('"');
        let (phrase, is_synced) = [("Waiting for caches to sync", false), ("Caches are synced", true)]
            .into_iter()
            .find(|(phrase, _)| scan::starts_with(body.as_bytes(), phrase.as_bytes()))?;
        let (message, fields) = entry.message_and_fields();
        let cache = match fields.into_iter().find(|field| field.key == "controller") {
            Some(field) => field.value,
            None => message.strip_prefix(phrase)?.strip_prefix(" for ")?.to_owned().into(),
        };
        Some(Self { cache, is_synced })
    }
}
