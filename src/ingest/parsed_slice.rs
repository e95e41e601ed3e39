//! A slice of a file in columns, made on another thread or in another worker, and added to the
//! store as if its entries had been added one by one.

use serde::{Deserialize, Serialize};

use super::StoreBuilder;
use super::adopt::Orphan;
use super::cache_syncs::CacheEvent;
use crate::model::column::Column;
use crate::model::entries::{Entries, UNDATED};
use crate::model::summary::Summary;
use crate::model::{Names, Process, Spans, Store, StoredEvent};
use crate::reader::parser::{Checkpoint, Slice};
use crate::reader::{Entry, Parser};

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct ParsedSlice {
    slice: Slice,
    entries: Entries,
    spans: Spans,
    names: Names,
    process: Process,
    summary: Summary,
    events: Column<StoredEvent>,
    cache_events: Column<CacheEvent>,
    orphans: Vec<Orphan>,
    extent: (i64, i64),
}

impl ParsedSlice {
    /// Takes what [`Slice::read`] does.
    pub(crate) fn read(bytes: &[u8], offset: u64, len: usize, guess: Checkpoint) -> Option<Self> {
        let (mut store, mut is_as_found) = (StoreBuilder::default(), true);
        let slice = Slice::read(bytes, offset, len, guess, &mut |entry: &Entry<'_>| {
            is_as_found &= entry.origin.is_as_found;
            store.add(entry, entry.input_range());
        })?;
        let StoreBuilder { store, cache_events, orphans, .. } = store;
        let Store { entries, spans, names, mut processes, summary, events, extent, .. } = store;
        let (process, extent) = processes.all.pop().zip(extent)?;
        // An entry without a time takes that of the one before it, which is not known here.
        (is_as_found && entries.time.get(0) != UNDATED).then_some(Self {
            slice,
            entries,
            spans,
            names,
            process,
            summary,
            events,
            cache_events,
            orphans,
            extent,
        })
    }

    /// How far a parser that has been fed up to `reached` must be fed before [`StoreBuilder::add_slice`]: to the
    /// parsed slice's start, or through the whole slice if there is no parsed slice or the parser is already in it.
    pub(crate) fn due_at(parsed: Option<&Self>, reached: u64, slice_end: u64) -> u64 {
        parsed.map(|parsed| parsed.slice.range.start).filter(|&start| start >= reached).unwrap_or(slice_end)
    }
}

impl StoreBuilder {
    /// Adds a parsed slice in place of its bytes if `parser`, which has been fed up to `reached`, can skip them.
    /// Returns where feeding goes on. `add` gets the entry that the parser was still holding, and `base` is
    /// where the file starts among all that are read back.
    pub(crate) fn add_slice(
        &mut self,
        parsed: Option<ParsedSlice>,
        parser: &mut Parser,
        reached: u64,
        base: u64,
        add: &mut dyn FnMut(&mut Self, &Entry<'_>),
    ) -> u64 {
        let Some(parsed) = parsed.filter(|parsed| parsed.slice.range.start == reached) else {
            return reached;
        };
        parser.come_to_slice(&mut |entry| add(self, entry));
        let Some(first_line) = parser.skip(&parsed.slice) else {
            return reached;
        };
        let (first_entry, first_span) = (self.len(), self.spans.len());
        let (rename, process) =
            (self.store.names.append(&parsed.names), self.store.processes.continue_with(&parsed.process));

        self.store.entries.append(&parsed.entries, first_line, base, first_span, process, &rename);
        self.store.spans.append(&parsed.spans, first_entry, &rename);
        self.store.events.append(&parsed.events, |event| StoredEvent {
            entry: first_entry + event.entry,
            subject: rename(event.subject),
            detail: rename(event.detail),
            ..event
        });
        self.cache_events.append(&parsed.cache_events, |sync| CacheEvent {
            entry: first_entry + sync.entry,
            cache: rename(sync.cache),
            ..sync
        });
        self.orphans.extend(parsed.orphans.into_iter().map(|orphan| orphan.moved(first_span, &rename)));
        self.store.summary.append(parsed.summary);
        self.extend_to(parsed.extent.0);
        self.extend_to(parsed.extent.1);
        parsed.slice.range.end
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::ingest::fixtures::SAMPLE;
    use crate::reader::Options;

    const LEN: usize = 9000;
    /// The parser's look-ahead is over by then.
    const FIRST: usize = 70_000;

    /// Through bytes, as between workers.
    fn sent(parsed: ParsedSlice) -> ParsedSlice {
        #[cfg(feature = "web")]
        let parsed = postcard::from_bytes(&postcard::to_allocvec(&parsed).unwrap()).unwrap();
        parsed
    }

    /// All that was read, and how many parsed slices were taken. `chunk_len` 1 leaves no room for short cuts.
    fn read(log: &[u8], options: &Options, chunk_len: usize, uses_slices: bool) -> (String, usize) {
        let (mut store, mut parser, mut reached, mut taken) =
            (StoreBuilder::default(), Parser::new(options.clone()), 0, 0);
        let feed = |bytes: &[u8], parser: &mut Parser, store: &mut StoreBuilder| {
            bytes
                .chunks(chunk_len)
                .for_each(|chunk| parser.feed(chunk, |entry| store.add(entry, entry.input_range())).unwrap());
        };
        let mut guesses = Vec::new();
        for offset in (FIRST..log.len()).step_by(LEN).filter(|_| uses_slices) {
            feed(&log[reached..offset.max(reached)], &mut parser, &mut store);
            reached = offset.max(reached);
            // Other threads run ahead, and so guess from an older state.
            guesses.push(parser.guess());
            let guess = guesses[guesses.len().saturating_sub(4)].clone();
            let parsed = guess
                .and_then(|guess| ParsedSlice::read(&log[offset..], offset as u64, LEN, guess))
                .map(sent);
            let due = (ParsedSlice::due_at(parsed.as_ref(), reached as u64, (offset + LEN) as u64) as usize)
                .clamp(reached, log.len());
            feed(&log[reached..due], &mut parser, &mut store);
            reached = store.add_slice(parsed, &mut parser, due as u64, 0, &mut |store, entry| {
                store.add(entry, entry.input_range())
            }) as usize;
            taken += usize::from(reached > due);
        }
        feed(&log[reached..], &mut parser, &mut store);
        let notes = parser.finish(|entry| store.add(entry, entry.input_range())).unwrap();
        let store = store.finish();
        let Store { entries, spans, events, summary, processes, extent, joined, names, .. } = &store;
        (
            format!(
                "{:?}",
                (
                    notes,
                    entries,
                    spans,
                    events,
                    summary,
                    &processes.all,
                    extent,
                    joined,
                    Vec::from_iter(names.all())
                )
            ),
            taken,
        )
    }

    fn on(stamp: &str, date: &str) -> String {
        SAMPLE.replace("1225 ", stamp).replace("25-Dec-2026", date)
    }

    #[test]
    fn slices_are_taken_across_days_years_and_summer_time() {
        let days = [
            ("1230 ", "30-Dec-2025"),
            ("1231 ", "31-Dec-2025"),
            ("0101 ", "01-Jan-2026"),
            ("0102 ", "02-Jan-2026"),
            ("0329 ", "29-Mar-2026"),
            ("0330 ", "30-Mar-2026"),
        ];
        let log = days.map(|(stamp, date)| on(stamp, date)).concat();
        let options = Options::default()
            .zone(if cfg!(feature = "zones") { "Europe/Berlin" } else { "+01:00" }.parse().unwrap());
        let (sliced, taken) = read(log.as_bytes(), &options, LEN, true);
        assert!(sliced == read(log.as_bytes(), &options, 1, false).0);
        assert!(taken >= 18, "{taken}");
    }

    const INSERTS: [&[u8]; 13] = [
        b"\n",
        b"\r\n",
        b"\xff",
        b"\n\0\0",
        b"\n\tat main.go:3\n",
        b"\nTrace[1]: [1s] [1s] END\n",
        b"\nI0229 01:00:00.000000       1 a.go:1] A stray date\n",
        b"\nI1225 09:00:00.000000 1 a.go:1] a I1225 09:00:00.000000 1 a.go:1] b I1225 09:00:00.000000 1 a.go:1] c\n",
        b"\n2026-12-25T03:30:00.1Z stderr F I1225 09:00:00.100000       1 a.go:1] Wrapped\n",
        b"\n==> etcd [0123456789ab] <==\n",
        b"\n{\"ts\":1798189200.5,\"caller\":\"a.go:1\",\"msg\":\"JSON\",\"v\":0}\n",
        b"\n{\"kind\":\"Event\",\"apiVersion\":\"audit.k8s.io/v1\",\"auditID\":\"x\",\"requestURI\":\"/a\",\"stageTimestamp\":\"2026-12-25T09:00:00Z\"}\n",
        b"\nI1225 09:00:00.000000       1 trace.go:116] Trace[2]: \"List etcd3\" key:/pods (started: 2026-12-25 08:59:59 +0530 IST m=+1) (total time: 1s):\n",
    ];

    proptest! {
        #![proptest_config(ProptestConfig { cases: 40, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn slices_and_short_cuts_change_nothing(edits in prop::collection::vec((FIRST..200_000, prop::sample::select(&INSERTS[..])), 0..14)) {
            let mut log = SAMPLE.repeat(4).into_bytes();
            for (at, bytes) in edits {
                log.splice(at..at, bytes.iter().copied());
            }
            prop_assert!(read(&log, &Options::default(), LEN, true).0 == read(&log, &Options::default(), 1, false).0);
        }
    }
}
