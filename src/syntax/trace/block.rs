//! Reads a Trace block as printed, whether or not its line breaks survive.

use std::borrow::Cow;

use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::{tag, take_till};
use nom::combinator::opt;
use nom::sequence::{delimited, preceded};

use super::ChildKind;
use super::fields::split_from_name;
use crate::base::scan;
use crate::base::time::MILLISECOND;
use crate::syntax::Parsed;
use crate::syntax::printed_time::utc_offset;
use crate::syntax::quoted::quoted;
use crate::syntax::scalar::{
    LONGEST_DURATION, byte, clock, digits, go_duration, iso_date, month_name, number, plausible_date,
};

/// Items nested deeper are listed at this depth.
pub(super) const DEEPEST: usize = 64;

#[derive(Debug, Default)]
pub(crate) struct Block<'a> {
    pub(crate) title: &'a str,
    pub(crate) id: &'a str,
    pub(crate) name: Cow<'a, str>,
    pub(crate) fields: &'a str,
    pub(crate) timing: Option<Timing>,
    pub(crate) items: Vec<Item<'a>>,
    /// The exact total from the END line.
    pub(crate) total: Option<i64>,
    pub(crate) unread: Vec<&'a str>,
    pub(crate) too_deep: bool,
}

/// The start time and total duration that end a block's first line.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Timing {
    pub(crate) local_start: i64,
    /// How far the clock is ahead of UTC. Only blocks up to Kubernetes 1.18 print it, and only
    /// they may omit END.
    pub(crate) zone_offset: Option<i64>,
    pub(crate) total: i64,
}

#[derive(Debug)]
pub(crate) struct Item<'a> {
    pub(crate) kind: ChildKind,
    /// 1 for a direct child.
    pub(crate) depth: usize,
    pub(crate) name: Cow<'a, str>,
    pub(crate) fields: &'a str,
    pub(crate) printed: i64,
    /// A step's end or a nested trace's start.
    pub(crate) at: At,
}

impl Item<'_> {
    /// The item's printed start and end, given the `time` that its clock stands for.
    pub(crate) fn interval(&self, time: i64) -> (i64, i64) {
        let length = self.printed.max(0);
        match self.kind {
            ChildKind::Step => (time - length, time),
            ChildKind::Span => (time, time + length),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum At {
    TimeOfDay(i64),
    SinceStart(i64),
}

impl Block<'_> {
    /// The time of day at which the block's last item ends, which is about when the block was printed.
    pub(crate) fn last_time_of_day(&self) -> Option<i64> {
        let item = self.items.last()?;
        let At::TimeOfDay(time_of_day) = item.at else { return None };
        Some(item.interval(time_of_day).1)
    }

    pub(crate) fn local_end(&self) -> Option<i64> {
        self.timing.map(|timing| timing.local_start + timing.total)
    }
}

/// The length of the `Trace[8]:` that starts `text`.
#[inline]
pub(crate) fn marker_len(text: &[u8]) -> Option<usize> {
    let id = text.strip_prefix(b"Trace[")?;
    let digits = id.iter().take(20).take_while(|b| b.is_ascii_digit()).count();
    (digits > 0 && id[digits..].starts_with(b"]:")).then_some(b"Trace[]:".len() + digits)
}

/// Where a block starts in a line on which another logger has replaced the klog header.
pub(crate) fn heading_after_prefix(line: &[u8]) -> Option<usize> {
    const LONGEST_PREFIX: usize = 400;
    line.first().filter(|first| !first.is_ascii_whitespace())?;
    let at = scan::find_map(b'[', &line[..line.len().min(LONGEST_PREFIX)], |bracket| {
        line[..bracket].strip_suffix(b"Trace").map(<[u8]>::len)
    })
    .filter(|&at| at > 0)?;
    let rest = &line[at + marker_len(&line[at..])?..];
    (line[at - 1].is_ascii_whitespace() && rest.starts_with(b" \"") && last_timing(rest).is_some())
        .then_some(at)
}

/// Reads a Trace block or a part of one. `None` for any other text.
#[inline]
pub(crate) fn read(body: &str) -> Option<Block<'_>> {
    marker_len(body.as_bytes()).map(|len| read_marked(body, &body[..len]))
}

fn read_marked<'a>(body: &'a str, marker: &'a str) -> Block<'a> {
    let mut block = Block { title: marker, id: &marker[6..marker.len() - 2], ..Block::default() };
    let mut open_spans = 0;
    let mut line_start = 0;
    while line_start < body.len() {
        let content_start = line_start + marker.len();
        let line_end = next_marker(body, content_start, marker);
        let line = body[content_start..line_end].trim_ascii();
        let leftover = match (line_start == 0).then(|| quoted(line)).flatten() {
            Some((name, rest)) => {
                let indent = body[content_start..].len() - body[content_start..].trim_ascii_start().len();
                block.title = &body[..content_start + indent + line.len() - rest.len()];
                block.name = name;
                block.read_heading(rest)
            }
            None => block.read_line(line, &mut open_spans).unwrap_or(line),
        };
        if !leftover.trim_ascii().is_empty() {
            block.unread.push(leftover.trim_ascii());
        }
        line_start = line_end;
    }
    block
}

/// The date and total of the last Trace heading in `text`.
pub(crate) fn last_timing(text: &[u8]) -> Option<Timing> {
    last_bracketed(text, timing).map(|(.., timing)| timing)
}

/// Where the block's next line starts, or the end of `body`.
fn next_marker(body: &str, from: usize, marker: &str) -> usize {
    let bytes = body.as_bytes();
    // The search is for the marker's `[`, which is far rarer than the letters before it.
    let starts_line = |at: usize| {
        at > from && bytes[at - 1].is_ascii_whitespace() && scan::starts_with(&bytes[at..], marker.as_bytes())
    };
    scan::find_map(b'[', &bytes[from..], |bracket| {
        Some(from + bracket - b"Trace".len()).filter(|&at| starts_line(at))
    })
    .unwrap_or(body.len())
}

impl<'a> Block<'a> {
    /// Reads what follows the name on the first line, and returns what is left over.
    fn read_heading(&mut self, text: &'a str) -> &'a str {
        let found = last_bracketed(text.as_bytes(), timing);
        let (fields, leftover) = match found {
            Some((bracket, end, timing)) => {
                self.timing = Some(timing);
                (&text[..bracket], &text[end..])
            }
            None => (text, ""),
        };
        self.fields = fields.trim_ascii();
        leftover
    }

    /// Reads a step, a nested trace or END, and returns what is left over.
    fn read_line(&mut self, line: &'a str, open_spans: &mut usize) -> Option<&'a str> {
        let (kind, text) = match line.as_bytes() {
            [b'-', b'-', b'-', ..] | [b'|', b'|', b'|', ..] => (ChildKind::Step, &line[3..]),
            [b'[', b'"', ..] => (ChildKind::Span, &line[1..]),
            _ => return self.read_offset_line(line),
        };
        let (name, rest) = quoted(text)?;
        let (bracket, end, time_of_day) =
            last_bracketed(rest.as_bytes(), |text| delimited(byte(b'('), clock, byte(b')')).parse(text))?;
        let (fields, printed) = split_milliseconds(&rest[..bracket])?;
        let depth = *open_spans + 1;
        self.too_deep |= depth > DEEPEST;
        let at = At::TimeOfDay(time_of_day);
        self.items.push(Item { kind, depth: depth.min(DEEPEST), name, fields, printed, at });

        // Brackets give the depth, because indentation may be lost.
        let closed = rest[end..].bytes().take_while(|&b| b == b']').count();
        *open_spans = (*open_spans + usize::from(kind == ChildKind::Span)).saturating_sub(closed);
        Some(&rest[end + closed..])
    }

    /// Reads `[1.5s] [300ms] END`, or a step of the same form as printed up to 1.18.
    fn read_offset_line(&mut self, line: &'a str) -> Option<&'a str> {
        let duration = || delimited(byte(b'['), go_duration, tag("] "));
        let (rest, (since_start, printed)) = (duration(), duration()).parse(line.as_bytes()).ok()?;
        let text = &line[line.len() - rest.len()..];
        if let Some(leftover) =
            text.strip_prefix("END").filter(|rest| rest.bytes().next().is_none_or(|b| b <= b' ' || b == b'`'))
        {
            self.total = Some(since_start.max(0));
            return Some(leftover);
        }
        // After Kubernetes 1.18, only an END line that was cut short can look like this.
        if "END".starts_with(text) {
            return None;
        }
        let (text, leftover) = text.split_once('\n').unwrap_or((text, ""));
        let (name, fields) = split_from_name(text.trim_ascii());
        let (kind, at) = (ChildKind::Step, At::SinceStart(since_start));
        self.items.push(Item { kind, depth: 1, name: Cow::Borrowed(name), fields, printed, at });
        Some(leftover)
    }
}

/// Tries `grammar` at each `(` from the right, since fields to the left can hold anything.
/// Returns where the match starts and ends.
#[inline(always)]
fn last_bracketed<'a, T>(
    text: &'a [u8],
    grammar: impl Fn(&'a [u8]) -> Parsed<'a, T>,
) -> Option<(usize, usize, T)> {
    let mut bracket = text.len();
    loop {
        bracket = scan::rfind(b'(', &text[..bracket])?;
        if let Ok((rest, found)) = grammar(&text[bracket..]) {
            return Some((bracket, text.len() - rest.len(), found));
        }
    }
}

/// Splits ` count:900 2000ms ` into the fields and the duration.
fn split_milliseconds(text: &str) -> Option<(&str, i64)> {
    let text = text.strip_suffix("ms ")?;
    let space = text.bytes().rposition(|b| b == b' ')?;
    let (rest, (minus, milliseconds)) =
        (opt(byte(b'-')), number).parse(&text.as_bytes()[space + 1..]).ok()?;
    let micros = milliseconds * MILLISECOND;
    (rest.is_empty() && micros <= LONGEST_DURATION)
        .then(|| (text[..space].trim_ascii(), if minus.is_some() { -micros } else { micros }))
}

/// `(04-Mar-2024 09:15:01.000) (total time: 3000ms):`, or the form with `started:`.
fn timing(input: &[u8]) -> Parsed<'_, Timing> {
    let start = delimited(byte(b'('), alt((named_month_start, go_time_start)), byte(b')'));
    let total = delimited(tag(" (total time: "), go_duration, (byte(b')'), opt(byte(b':'))));
    (start, total)
        .map(|((local_start, zone_offset), total)| Timing { local_start, zone_offset, total: total.max(0) })
        .parse(input)
}

fn named_month_start(input: &[u8]) -> Parsed<'_, (i64, Option<i64>)> {
    (digits::<2>, byte(b'-'), month_name, byte(b'-'), digits::<4>, byte(b' '), clock)
        .map_opt(|(day, (), month, (), year, (), time)| {
            Some((plausible_date(year, month, day)? + time, None))
        })
        .parse(input)
}

/// `started: 2020-03-04 09:15:01.2 +0000 UTC m=+88.1`
fn go_time_start(input: &[u8]) -> Parsed<'_, (i64, Option<i64>)> {
    let offset = preceded(byte(b' '), utc_offset);
    (tag("started: "), iso_date, byte(b' '), clock, offset, take_till(|b| b == b')' || b == b'('))
        .map(|(_, date, (), time, offset, _)| (date + time, Some(offset)))
        .parse(input)
}
