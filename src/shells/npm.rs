//! The wasm side of the npm package. `pkg/src` wraps it in the public JavaScript API.
//!
//! Results cross as JSON, which JavaScript parses faster than it could be built object by object.

use wasm_bindgen::prelude::*;

use crate::base::notes::Note;
use crate::base::time::{Timestamp, Zone};
use crate::ingest::Alignment;
use crate::ingest::StoreBuilder;
use crate::reader::{Entry, NotALog, Options, Parser};

/// Reads inputs one after another.
#[wasm_bindgen]
#[derive(Debug)]
pub struct Reader {
    options: Options,
    parser: Parser,
    /// Only when the whole log is wanted.
    store: Option<StoreBuilder>,
    alignment: Alignment,
    notes: Vec<Note>,
}

#[wasm_bindgen]
impl Reader {
    /// `now` is in milliseconds since 1970.
    #[wasm_bindgen(constructor)]
    pub fn new(
        zone: Option<String>,
        year: Option<i16>,
        now: f64,
        keeps_log: bool,
    ) -> Result<Reader, JsError> {
        let options = Options::default().now(Timestamp((now * 1000.0) as i64));
        let options = options.told(zone.map(|zone| zone.parse::<Zone>()).transpose()?, year);
        let (parser, store) = (Parser::new(options.clone()), keeps_log.then(StoreBuilder::default));
        Ok(Self { options, parser, store, alignment: Alignment::default(), notes: Vec::new() })
    }

    /// Starts the next input.
    pub fn open(&mut self, name: String) {
        self.parser = Parser::new(self.options.clone().name(name));
    }

    /// A list of entries. Throws when the input is not a log.
    pub fn feed(&mut self, chunk: &[u8]) -> Result<String, JsError> {
        self.batch(|parser, on_entry| parser.feed(chunk, on_entry).map(|()| Vec::new()))
    }

    /// The input's last entries. Throws when it is not a log.
    pub fn close(&mut self) -> Result<String, JsError> {
        self.batch(Parser::drain)
    }

    /// Whether the inputs have corrected each other's clocks, and must be fed again.
    pub fn realign(&mut self) -> bool {
        self.alignment = self.store.as_ref().map(StoreBuilder::alignment).unwrap_or_default();
        if self.alignment.changes_times {
            self.options.corrections = self.alignment.corrections.clone();
            (self.store, self.notes) = (Some(StoreBuilder::default()), Vec::new());
        }
        self.alignment.changes_times
    }

    /// `{"order": [], "requests": [], "notes": []}`, where `order` lists the entries along the time line.
    pub fn finish(&mut self) -> Result<String, JsError> {
        let mut store = self.store.take().unwrap_or_default().finish();
        self.notes.append(&mut store.notes);
        self.alignment.settle(&mut self.notes);
        let order = serde_json::to_string(&Vec::from_iter((0..store.len()).map(|rank| store.nth(rank))))?;
        let requests =
            serde_json::to_string(&Vec::from_iter(store.request_spans().map(|span| store.request(span))))?;
        Ok(format!(
            r#"{{"order":{order},"requests":{requests},"notes":{}}}"#,
            serde_json::to_string(&self.notes)?
        ))
    }

    fn batch(
        &mut self,
        read: impl FnOnce(&mut Parser, &mut dyn FnMut(&Entry<'_>)) -> Result<Vec<Note>, NotALog>,
    ) -> Result<String, JsError> {
        let mut entries = b"[".to_vec();
        self.notes.extend(read(&mut self.parser, &mut |entry| {
            entries.extend((entries.len() > 1).then_some(b','));
            entry.write_json(&mut entries);
            self.store.iter_mut().for_each(|store| store.add(entry, entry.input_range()));
        })?);
        Ok(String::from_utf8(entries)? + "]")
    }
}
