//! What stands after a field's colon.

use regex::bytes::Regex;

#[derive(Clone, Debug)]
pub(super) enum Value {
    /// The parts between wildcards, in lower case. One part alone must be the whole value.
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
