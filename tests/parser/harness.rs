use klogscope::{Entry, NotALog, Note, Options, Parser, Request, Timestamp};
use serde_json::Value;

#[derive(Debug, Default, PartialEq)]
pub struct Log {
    pub entries: Vec<Value>,
    pub ranges: Vec<std::ops::Range<u64>>,
    pub requests: Vec<Request>,
    pub notes: Vec<Note>,
}

/// Options whose "now" is 15 June 2025.
pub fn options() -> Options {
    Options::default().now(Timestamp::from_unix_micros(1_749_945_600_000_000))
}

pub fn read_chunks<'a>(chunks: impl IntoIterator<Item = &'a [u8]>, options: Options) -> Result<Log, NotALog> {
    let mut log = Log::default();
    let mut collect = |entry: &Entry<'_>| {
        let mut json = Vec::new();
        entry.write_json(&mut json);
        let mut reader = serde_json::Deserializer::from_slice(&json);
        reader.disable_recursion_limit();
        log.entries.push(serde::Deserialize::deserialize(&mut reader).unwrap());
        log.ranges.push(entry.input_range());
        log.requests.extend(entry.trace().and_then(|trace| trace.request()));
    };
    let mut parser = Parser::new(options);
    for chunk in chunks {
        parser.feed(chunk, &mut collect)?;
    }
    let notes = parser.finish(&mut collect)?;
    Ok(Log { notes, ..log })
}

/// Reads `text` whole and byte by byte, and requires the same result.
pub fn read_with(text: impl AsRef<[u8]>, options: Options) -> Log {
    let whole = read_chunks([text.as_ref()], options.clone()).unwrap();
    assert_eq!(read_chunks(text.as_ref().chunks(1), options).unwrap(), whole);
    whole
}

pub fn read(text: impl AsRef<[u8]>) -> Log {
    read_with(text, options())
}

pub fn line(message: &str) -> String {
    format!("I0304 09:15:02.000417       1 demo.go:42] {message}\n")
}

/// A block that starts at 09:15:01.000 and lasts `total_ms`.
pub fn block(heading: &str, total_ms: i64, lines: &[&str]) -> String {
    let mut text = format!(
        "I0304 09:15:09.000000       1 trace.go:236] Trace[8]: {heading} (04-Mar-2024 09:15:01.000) (total time: {total_ms}ms):\n"
    );
    for line in lines {
        text += &format!("Trace[8]: {line}\n");
    }
    text + &format!("Trace[8]: [{total_ms}ms] [{total_ms}ms] END\n")
}

/// As a chat or a web form would leave it.
pub fn flatten(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub fn micros(time: &Value) -> i64 {
    time.as_str().unwrap().parse::<jiff::Timestamp>().unwrap().as_microsecond()
}

impl Log {
    pub fn column(&self, key: &str) -> Vec<&str> {
        self.entries.iter().map(|entry| entry[key].as_str().unwrap_or("null")).collect()
    }

    pub fn traces(&self) -> Vec<&Value> {
        self.entries.iter().filter_map(|entry| entry.get("trace")).collect()
    }

    pub fn count_of(&self, note: &str) -> u64 {
        self.notes.iter().find(|found| found.name == note).map_or(0, |found| found.count)
    }

    /// The first trace's children as `name start..end`, in milliseconds from its start,
    /// indented by depth, with `~` after an estimated end.
    pub fn outline(&self) -> Vec<String> {
        fn add(parent: &Value, origin: i64, indent: &str, out: &mut Vec<String>) {
            for child in parent["children"].as_array().into_iter().flatten() {
                let start = micros(&child["start"]) - origin;
                let end = start + child["duration_us"].as_i64().unwrap();
                let estimated = if child["end_estimated"] == true { "~" } else { "" };
                out.push(format!(
                    "{indent}{} {}..{}{estimated}",
                    child["name"].as_str().unwrap(),
                    start / 1000,
                    end / 1000
                ));
                add(child, origin, &format!("{indent} "), out);
            }
        }
        let (trace, mut out) = (self.traces()[0], Vec::new());
        add(trace, micros(&trace["start"]), "", &mut out);
        out
    }

    /// The first request's storage, webhook, response and other time, in milliseconds.
    pub fn split(&self) -> [i64; 4] {
        let split = self.requests[0].time_us;
        [split.storage, split.webhook, split.response, split.other].map(|micros| micros / 1000)
    }
}
