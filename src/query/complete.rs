//! Completes field names, and values that the log really has.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::facts::{EntryFacts, Field, StoredEntry};
use super::parse::{is_built_in, key_of, term_for};
use crate::model::Store;
use crate::reader::Entry;

const OFFERED: usize = 10;
/// These limits bound the memory spent on fields in which every value differs, such as ids.
const MOST_KEYS: usize = 400;
const MOST_VALUES: usize = 500;
const LONGEST_VALUE: usize = 120;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Completion {
    /// The text that replaces the word being typed.
    pub(crate) term: String,
    /// How many entries have the value. `None` where no count is known, as for a field name.
    pub(crate) count: Option<u64>,
}

type Counts = BTreeMap<String, u64>;

/// For each field, its values and how many entries have each.
#[derive(Debug, Default)]
pub(crate) struct Vocabulary(BTreeMap<String, Counts>);

impl Vocabulary {
    /// Learns the fields that only an entry's text shows.
    pub(crate) fn add(&mut self, entry: &Entry<'_>) {
        let mut fields = super::all_fields(entry);
        fields.sort();
        fields.dedup();
        for (key, value) in fields {
            let is_usable = key_of(&format!("{key}:")).is_some() && !is_built_in(&key.to_ascii_lowercase());
            if is_usable && (self.0.len() < MOST_KEYS || self.0.contains_key(&key)) {
                let counts = self.0.entry(key).or_default();
                if value.len() <= LONGEST_VALUE && (counts.len() < MOST_VALUES || counts.contains_key(&value))
                {
                    *counts.entry(value).or_default() += 1;
                }
            }
        }
    }

    /// `word` is the text before the cursor, back to a space, a bracket or a minus.
    pub(crate) fn complete(&mut self, store: &Store, word: &str) -> Vec<Completion> {
        let Some(key) = key_of(word) else {
            let built_in = Field::all().map(|(_, name)| name).chain(["took", "status", "since", "until"]);
            let keys = built_in.chain(self.0.keys().map(String::as_str).filter(|key| !is_built_in(key)));
            let fitting = keys.filter(|key| key.to_lowercase().starts_with(&word.to_lowercase()));
            return fitting
                .take(OFFERED + 5)
                .map(|key| Completion { term: format!("{key}:"), count: None })
                .collect();
        };
        let (typed, lower) =
            (word[key.len() + 1..].trim_start_matches('"').to_lowercase(), key.to_ascii_lowercase());
        if lower == "took" {
            let lengths = [">500ms", ">1s", ">5s"].into_iter().filter(|length| length.starts_with(&typed));
            return lengths
                .map(|length| Completion { term: format!("took:{length}"), count: None })
                .collect();
        }
        if is_built_in(&lower) && !self.0.contains_key(&lower) {
            self.0.insert(lower.clone(), count_values(store, &lower));
        }
        let counts =
            self.0.iter().find(|(known, _)| known.eq_ignore_ascii_case(key)).map(|(_, counts)| counts);
        let fitting = |(value, &count): (&String, &u64)| {
            Some((value.to_lowercase().find(&typed)? > 0, count, value.clone()))
        };
        let mut values = Vec::from_iter(counts.into_iter().flatten().filter_map(fitting));
        values.sort_by_key(|&(is_within, count, _)| (is_within, Reverse(count)));
        values
            .into_iter()
            .take(OFFERED)
            .map(|(_, count, value)| Completion { term: term_for(key, &value), count: Some(count) })
            .collect()
    }
}

fn count_values(store: &Store, key: &str) -> Counts {
    let (mut counts, field) = (Counts::new(), Field::named(key));
    let mut count = |value: &str| {
        match counts.get_mut(value) {
            Some(count) => *count += 1,
            None => _ = counts.insert(value.to_owned(), 1),
        }
        false
    };
    for facts in (0..store.len()).map(|entry| StoredEntry::of(store, entry)) {
        match (field, facts.status().filter(|_| key == "status")) {
            (Some(field), _) => facts.any(field, &mut count),
            (_, status) => status.is_some_and(|status| count(&status.to_string())),
        };
    }
    counts
}
