//! The wasm side of the npm package. `pkg/src` wraps it in the public JavaScript API.

use wasm_bindgen::prelude::*;

use crate::{Entry, NotALog, Note, Options, Parser, Request, Timestamp, Zone};

/// Reads one log. Each call returns a batch as JSON, which JavaScript parses faster than it could
/// be built object by object: `{"entries": [], "requests": [], "notes": []}`.
#[wasm_bindgen]
#[derive(Debug)]
pub struct Reader(Parser);

#[wasm_bindgen]
impl Reader {
    /// `now` is in milliseconds since 1970.
    #[wasm_bindgen(constructor)]
    pub fn new(zone: Option<String>, year: Option<i16>, now: f64) -> Result<Reader, JsError> {
        let options = Options::default().now(Timestamp((now * 1000.0) as i64));
        let options =
            zone.map(|zone| zone.parse::<Zone>()).transpose()?.into_iter().fold(options, Options::zone);
        Ok(Self(Parser::new(year.into_iter().fold(options, Options::year))))
    }

    /// Throws when the input is not a log.
    pub fn feed(&mut self, chunk: &[u8]) -> Result<String, JsError> {
        batch(|on_entry| self.0.feed(chunk, on_entry).map(|()| Vec::new()))
    }

    /// Throws when the input is not a log.
    pub fn finish(&mut self) -> Result<String, JsError> {
        batch(|on_entry| self.0.drain(on_entry))
    }
}

fn batch(
    read: impl FnOnce(&mut dyn FnMut(&Entry<'_>)) -> Result<Vec<Note>, NotALog>,
) -> Result<String, JsError> {
    let (mut entries, mut requests) = (Vec::new(), Vec::<Request>::new());
    let notes = read(&mut |entry| {
        if !entries.is_empty() {
            entries.push(b',');
        }
        entry.write_json(&mut entries);
        requests.extend(entry.trace().and_then(|trace| trace.request()));
    })?;
    let (requests, notes) = (serde_json::to_string(&requests)?, serde_json::to_string(&notes)?);
    Ok(format!(r#"{{"entries":[{}],"requests":{requests},"notes":{notes}}}"#, String::from_utf8(entries)?))
}
