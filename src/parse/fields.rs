use std::borrow::Cow;
use std::collections::BTreeMap;

/// A key and its value, in the log's own words. A repeated key is numbered: `name`, `name#2`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Field<'a> {
    /// Unique among the fields of one entry, trace or step.
    pub key: Cow<'a, str>,
    /// With any quoting removed.
    pub value: Cow<'a, str>,
}

impl<'a> Field<'a> {
    pub(crate) fn new(key: &'a str, value: impl Into<Cow<'a, str>>) -> Self {
        Self { key: Cow::Borrowed(key), value: value.into() }
    }
}

/// Makes keys unique. No grammar allows `#` in a key, so a numbered key cannot collide.
pub(crate) fn number_repeats(fields: &mut [Field<'_>]) {
    if !may_repeat(fields) {
        return;
    }
    let mut seen = BTreeMap::new();
    for field in fields {
        let count: &mut usize = seen.entry(field.key.clone()).or_default();
        *count += 1;
        if *count > 1 {
            field.key = Cow::Owned(format!("{}#{count}", field.key));
        }
    }
}

/// Spares the usual handful of distinct keys a map.
fn may_repeat(fields: &[Field<'_>]) -> bool {
    const PAIRWISE_LIMIT: usize = 24;
    fields.len() > PAIRWISE_LIMIT
        || fields
            .iter()
            .enumerate()
            .any(|(i, field)| fields[..i].iter().any(|earlier| earlier.key == field.key))
}
