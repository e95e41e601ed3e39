//! Tells which entries say the same thing about different objects.

use std::collections::HashMap;

use super::Call;
use crate::base::wording::shortened;
use crate::reader::Entry;
use crate::syntax::header::Severity;

/// How many leading words identify a pattern: for routine messages, and for warnings and errors.
const ROUTINE_WORDS: usize = 2;
const TROUBLE_WORDS: usize = 9;
const LONGEST_WORDING: usize = 240;

/// Sums up an entry in one line: its message with any error that it carries, or its request.
pub(crate) fn wording(entry: &Entry<'_>) -> String {
    if let Some(call) = Call::of(entry) {
        return format!(
            "{} {} by {}",
            call.verb,
            call.target().resource.unwrap_or(call.path()),
            call.client().unwrap_or("unknown client")
        );
    }
    if let Some(trace) = entry.trace() {
        return format!("Trace {}", shortened(trace.name(), LONGEST_WORDING));
    }
    let (message, fields) = entry.message_and_fields();
    let error = fields.iter().find(|field| {
        matches!(&*field.key, "err" | "error") && field.value != "<nil>" && field.value != "null"
    });
    let message = message.lines().next().unwrap_or_default().trim();
    let text = match error {
        Some(error) if message == "Unhandled Error" => error.value.to_string(),
        Some(error) => format!("{message}: {}", error.value),
        None => message.to_owned(),
    };
    shortened(text.lines().next().unwrap_or_default(), LONGEST_WORDING).into_owned()
}

/// The first `words` words of a line, with `*` in place of those that look like names or numbers.
pub(crate) fn gist(wording: &str, words: usize) -> String {
    let is_variable = |word: &str| {
        word.trim_end_matches(['.', ',', ':'])
            .bytes()
            .any(|byte| byte.is_ascii_digit() || b"./\"=*".contains(&byte))
    };
    Vec::from_iter(
        wording.split_ascii_whitespace().take(words).map(|word| if is_variable(word) { "*" } else { word }),
    )
    .join(" ")
}

#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    /// Identifies the pattern in any log. It leaves out the source line number, which
    /// changes with each release.
    pub(crate) key: String,
    /// The words that all entries of the pattern have in common, with `…` where they differ.
    pub(crate) template: String,
    pub(crate) severity: Option<Severity>,
    /// Whether the pattern's entries are traces, httplog lines or audit events.
    pub(crate) is_request: bool,
    pub(crate) count: u64,
}

#[derive(Debug, Default)]
pub(crate) struct Patterns {
    pub(crate) all: Vec<Pattern>,
    places: HashMap<String, u32>,
}

impl Patterns {
    /// Counts the entry, and returns the index of its pattern in `all`.
    pub(crate) fn add(&mut self, entry: &Entry<'_>) -> u32 {
        let (wording, severity) = (wording(entry), entry.severity());
        let words = if severity > Some(Severity::Info) { TROUBLE_WORDS } else { ROUTINE_WORDS };
        let key = format!(
            "{} {} {}",
            severity.map_or("", Severity::name),
            entry.source_stem(),
            gist(&wording, words)
        );
        let place = *self.places.entry(key).or_insert_with_key(|key| {
            self.all.push(Pattern {
                key: key.clone(),
                template: wording.clone(),
                severity,
                is_request: entry.trace().is_some() || Call::of(entry).is_some(),
                count: 0,
            });
            self.all.len() as u32 - 1
        });
        let pattern = &mut self.all[place as usize];
        pattern.count += 1;
        if pattern.template != wording {
            pattern.template = common_words(&pattern.template, &wording);
        }
        place
    }
}

fn common_words(template: &str, wording: &str) -> String {
    let (ours, theirs) =
        (Vec::from_iter(template.split_ascii_whitespace()), Vec::from_iter(wording.split_ascii_whitespace()));
    let mut words = Vec::from_iter(
        ours.iter().zip(&theirs).map(|(ours, theirs)| if ours == theirs { ours } else { "…" }),
    );
    if ours.len() != theirs.len() {
        let front = words.iter().take_while(|&&word| word != "…").count();
        let back = ours[front..]
            .iter()
            .rev()
            .zip(theirs[front..].iter().rev())
            .take_while(|(ours, theirs)| ours == theirs)
            .count();
        words = [&ours[..front], &["…"], &ours[ours.len() - back..]].concat();
    }
    words.dedup_by(|a, b| *a == "…" && *b == "…");
    words.join(" ")
}
