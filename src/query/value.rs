//! The value of a `key:value` term, and how it matches a field.

use regex::bytes::Regex;

#[derive(Clone, Debug)]
pub(super) enum Value {
    /// The text between wildcards, in lower case. A single part must match the whole value.
    Parts(Vec<String>),
    Pattern(Regex),
}

impl Value {
    pub(super) fn exactly(text: &str) -> Self {
        Self::Parts(vec![text.to_lowercase()])
    }

    pub(super) fn with_wildcards(text: &str) -> Self {
        Self::Parts(text.to_lowercase().split('*').map(str::to_owned).collect())
    }

    pub(super) fn matches(&self, value: &str) -> bool {
        match self {
            Self::Pattern(pattern) => pattern.is_match(value.as_bytes()),
            Self::Parts(parts) => match &parts[..] {
                [whole] if whole.is_ascii() => whole.eq_ignore_ascii_case(value),
                [first, middle @ .., last] => {
                    let value = value.to_lowercase();
                    let rest =
                        value.strip_prefix(first.as_str()).and_then(|rest| rest.strip_suffix(last.as_str()));
                    rest.and_then(|rest| {
                        middle.iter().try_fold(rest, |rest, part| Some(rest.split_once(part.as_str())?.1))
                    })
                    .is_some()
                }
                _ => parts.concat() == value.to_lowercase(),
            },
        }
    }
}
