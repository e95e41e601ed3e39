//! Text search: every word or "quoted phrase" must occur in an entry, in any case.

use std::cell::LazyCell;
use std::ops::Range;

use memchr::memmem::Finder;

use crate::Severity;

#[derive(Clone, Debug, Default)]
pub(crate) struct Query {
    /// Folded to lower case.
    terms: Vec<Finder<'static>>,
    has_non_ascii: bool,
}

impl Query {
    pub(crate) fn parse(text: &str) -> Self {
        let mut folded = text.as_bytes().to_vec();
        fold_case(&mut folded, true);
        let terms = folded
            .split(|&byte| byte == b'"')
            .enumerate()
            .flat_map(|(index, part)| part.split(move |byte| index % 2 == 0 && byte.is_ascii_whitespace()))
            .filter(|term| !term.is_empty())
            .map(|term| Finder::new(term).into_owned());
        Self { terms: terms.collect(), has_non_ascii: !text.is_ascii() }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }

    /// Prepares text for [`Query::matches`]. Every byte keeps its place.
    pub(crate) fn fold(&self, text: &mut [u8]) {
        fold_case(text, self.has_non_ascii);
    }

    /// A term is also met by being the entry's `severity`, or by occurring in its `wording` on
    /// the page, which is worked out only when the text does not settle it.
    pub(crate) fn matches(
        &self,
        folded: &[u8],
        severity: Option<Severity>,
        wording: impl FnOnce() -> String,
    ) -> bool {
        let wording = LazyCell::new(|| {
            let mut bytes = wording().into_bytes();
            self.fold(&mut bytes);
            bytes
        });
        let is_severity =
            |term: &Finder<'_>| severity.is_some_and(|severity| severity.name().as_bytes() == term.needle());
        self.terms
            .iter()
            .all(|term| term.find(folded).is_some() || is_severity(term) || term.find(&wording).is_some())
    }

    /// Where the terms occur in `text`, in order and without overlaps.
    pub(crate) fn occurrences(&self, text: &str) -> Vec<Range<usize>> {
        let mut folded = text.as_bytes().to_vec();
        self.fold(&mut folded);
        let mut found: Vec<_> = self
            .terms
            .iter()
            .flat_map(|term| term.find_iter(&folded).map(|at| at..at + term.needle().len()))
            .collect();
        found.sort_by_key(|range| range.start);
        found.dedup_by(|next, kept| {
            let overlaps = next.start <= kept.end;
            if overlaps {
                kept.end = kept.end.max(next.end);
            }
            overlaps
        });
        found
    }
}

/// Lower-cases in place. The few letters whose lower case has another length stay as they are.
fn fold_case(text: &mut [u8], beyond_ascii: bool) {
    text.make_ascii_lowercase();
    let mut at = 0;
    while beyond_ascii && let Some(skipped) = text[at..].iter().position(|byte| !byte.is_ascii()) {
        at += skipped;
        let letter = text[at..text.len().min(at + 4)]
            .utf8_chunks()
            .next()
            .and_then(|chunk| chunk.valid().chars().next());
        if let Some(letter) = letter
            && let Some(lower) =
                letter.to_lowercase().next().filter(|lower| lower.len_utf8() == letter.len_utf8())
        {
            lower.encode_utf8(&mut text[at..]);
        }
        at += letter.map_or(1, char::len_utf8);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(query: &str, text: &str) -> bool {
        let (query, mut text) = (Query::parse(query), text.as_bytes().to_vec());
        query.fold(&mut text);
        query.matches(&text, Some(Severity::Warning), || "GET pods".to_owned())
    }

    #[test]
    fn needs_every_word_and_whole_phrases() {
        assert!(matches("OPEN webhook", "Failed calling Webhook, failing open"));
        assert!(!matches("webhook closed", "Failed calling webhook, failing open"));
        assert!(matches("\"failing open", "failing open"));
        assert!(!matches("\"open failing\"", "failing open"));
        assert!(matches("warning \"get pods\" x", "x") && !matches("error", "x"));
        assert!(matches("über", "ÜBER İ"));
        assert!(Query::parse(" \"\" ").is_empty());
    }

    #[test]
    fn merges_overlapping_occurrences() {
        assert_eq!(Query::parse("lease ases é").occurrences("Leases É"), [0..6, 7..9]);
    }
}
