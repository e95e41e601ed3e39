//! Gives a query's terms their meaning, or points at what is wrong with one.

use std::cmp::Ordering::{self, Equal, Greater, Less};
use std::ops::Range;
use std::str::FromStr;

use nom::{Finish, Offset};
use regex::bytes::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};

use super::facts::{EntryField, Field, IS_VALUES};
use super::grammar::{Literal, Syntax, SyntaxError, Term};
use super::text_term::{Search, TextTerm};
use super::value::Value;
use super::{Comparison, Expression, Moment, Query, TextMatches, grammar};
use crate::extract::Dimension;
use crate::syntax::printed_time::PrintedTime;
use crate::syntax::scalar::{clock, duration_of};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub(crate) struct QueryError {
    pub(crate) message: String,
    /// The byte range of the query that is wrong.
    pub(crate) at: Range<usize>,
}

/// The part of the query that is wrong, and why.
type Fault<'a> = (&'a str, String);

impl FromStr for Query {
    type Err = QueryError;

    fn from_str(text: &str) -> Result<Self, QueryError> {
        let mut text_terms = Vec::new();
        let syntax = grammar::query(text).finish().map_err(|SyntaxError(part, message)| {
            // If something is missing at the end of the query, the error points to the last character.
            let last = text.trim_end().char_indices().last().map_or(0, |(at, _)| at);
            (if part.is_empty() { &text[last..] } else { part }, message.to_owned())
        });
        match syntax
            .and_then(|(_, root)| root.map(|root| expression(root, false, &mut text_terms)).transpose())
        {
            Ok(root) => Ok(Self { root, text_terms }),
            Err((part, message)) => {
                Err(QueryError { message, at: text.offset(part)..text.offset(part) + part.len() })
            }
        }
    }
}

/// Terms that need an entry's text are added to `text_terms`.
fn expression<'a>(
    syntax: Syntax<'a>,
    is_excluded: bool,
    text_terms: &mut Vec<TextTerm>,
) -> Result<Expression, Fault<'a>> {
    let mut each = |parts: Vec<_>| {
        parts.into_iter().map(|part| expression(part, is_excluded, text_terms)).collect::<Result<_, _>>()
    };
    let term = match syntax {
        Syntax::All(parts) => return each(parts).map(Expression::All),
        Syntax::Any(parts) => return each(parts).map(Expression::Any),
        Syntax::Not(part) => return Ok(Expression::Not(expression(*part, !is_excluded, text_terms)?.into())),
        Syntax::Term(term) => term,
    };
    let (text, value) = match &term.literal {
        Literal::Word(word) => (*word, Value::with_wildcards(word)),
        Literal::Phrase(phrase) => (phrase.as_str(), Value::exactly(phrase)),
        Literal::Pattern(source) => (term.value_text, Value::Pattern(pattern(source, &term)?)),
    };
    let key = term.key.map(str::to_ascii_lowercase);
    if let Some(key) = key.as_deref().filter(|key| is_built_in(key)) {
        let wrong = if term.value_text.is_empty() { term.text } else { term.value_text };
        return built_in(key, text, value).map_err(|wanted| (wrong, format!("{key}: takes {wanted}.")));
    }
    if text_terms.len() == TextMatches::BITS as usize {
        return Err((term.text, "A query can hold at most 32 words, phrases and patterns.".to_owned()));
    }
    let search = match (&key, &value) {
        (Some(_), _) => Search::for_text(term.text),
        (None, Value::Pattern(pattern)) => Search::Pattern(pattern.clone()),
        (None, Value::Parts(_)) => Search::for_text(text),
    };
    text_terms.push(TextTerm { search, field: key.map(|key| (key, value)), is_excluded });
    Ok(Expression::TextTerm(text_terms.len() - 1))
}

fn pattern<'a>(source: &str, term: &Term<'a>) -> Result<Regex, Fault<'a>> {
    RegexBuilder::new(source).case_insensitive(true).unicode(false).build().map_err(|error| {
        let error = error.to_string();
        let reason =
            error.lines().last().unwrap_or_default().trim_start_matches("error: ").trim_end_matches('.');
        (term.value_text, format!("This pattern is wrong: {reason}."))
    })
}

/// The key of `key:…`.
pub(super) fn key_of(text: &str) -> Option<&str> {
    grammar::key(text).ok().map(|(_, key)| key)
}

pub(crate) fn is_built_in(key: &str) -> bool {
    matches!(key, "took" | "status" | "since" | "until") || Field::named(key).is_some()
}

/// Builds the term for a built-in key. The error describes the values that the key accepts.
fn built_in(key: &str, text: &str, value: Value) -> Result<Expression, &'static str> {
    let is_among = |names: &[&str]| names.iter().any(|name| value.matches(name));
    match Field::named(key) {
        None if key == "took" => comparison(text, &[Greater, Equal], duration_of)
            .map(Expression::Took)
            .ok_or("a length such as >1s or <=250ms"),
        None if key == "status" => status(text).ok_or("a code such as 429, 5xx or >=400"),
        None => moment(text)
            .map(if key == "since" { Expression::Since } else { Expression::Until })
            .ok_or("a time in UTC, such as 09:15:02 or 2024-03-04T09:15"),
        Some(_) if text.is_empty() => Err("a value"),
        Some(Field::Entry(EntryField::Severity)) if !is_among(&["info", "warning", "error", "fatal"]) => {
            Err("info, warning, error or fatal")
        }
        Some(Field::Is) if !is_among(&IS_VALUES) => Err("request, slow, write, failed or stream"),
        Some(field @ Field::Request(Dimension::Verb)) if text.eq_ignore_ascii_case("create") => {
            Ok(Expression::Is(field, Value::exactly("post")))
        }
        Some(field @ Field::Request(Dimension::Verb)) if text.eq_ignore_ascii_case("update") => {
            Ok(Expression::Is(field, Value::exactly("put")))
        }
        Some(field) => Ok(Expression::Is(field, value)),
    }
}

fn comparison(
    text: &str,
    plain: &'static [Ordering],
    number: impl Fn(&str) -> Option<i64>,
) -> Option<Comparison> {
    let operators: [(&str, &[Ordering]); 6] = [
        (">=", &[Greater, Equal]),
        ("<=", &[Less, Equal]),
        (">", &[Greater]),
        ("<", &[Less]),
        ("=", &[Equal]),
        ("", plain),
    ];
    let (rest, orderings) = operators
        .into_iter()
        .find_map(|(operator, orderings)| Some((text.strip_prefix(operator)?, orderings)))?;
    Some(Comparison(orderings, number(&rest.to_ascii_lowercase())?))
}

fn status(text: &str) -> Option<Expression> {
    match text.to_ascii_lowercase().strip_suffix("xx") {
        Some(class) => {
            let lowest = i64::from(class.parse::<u8>().ok()?) * 100;
            let bounds = [Comparison(&[Greater, Equal], lowest), Comparison(&[Less], lowest + 100)];
            Some(Expression::All(bounds.map(Expression::Status).into()))
        }
        None => comparison(text, &[Equal], |code| code.parse().ok()).map(Expression::Status),
    }
}

fn moment(text: &str) -> Option<Moment> {
    ["", ":00", "T00:00:00"]
        .into_iter()
        .map(|missing| format!("{}{missing}", text.trim_end_matches('Z')))
        .find_map(|text| match clock(text.as_bytes()) {
            Ok(([], time_of_day)) => Some(Moment::TimeOfDay(time_of_day)),
            _ => PrintedTime::parse(&text)?.roughly().map(Moment::At),
        })
}

/// Writes the term that finds exactly `value` in the field `key`, or in the text if `key` is empty.
pub(crate) fn term_for(key: &str, value: &str) -> String {
    let is_plain = !value.is_empty()
        && !value.ends_with('/')
        && !value.contains(|letter: char| letter.is_whitespace() || "\"()*\\".contains(letter));
    let value = if is_plain {
        value.to_owned()
    } else {
        format!("\"{}\"", value.replace('\\', "\\\\").replace('"', "\\\""))
    };
    if key.is_empty() {
        format!("\"{}\"", value.strip_prefix('"').and_then(|inner| inner.strip_suffix('"')).unwrap_or(&value))
    } else {
        format!("{key}:{value}")
    }
}
