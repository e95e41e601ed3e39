//! Streams the files through the parser into the store.

use std::cell::OnceCell;

use js_sys::Array;
use web_sys::Blob;

use super::source::{CHUNK_LEN, Source, Spool, copy_into};
use super::{Log, post, post_copies};
use crate::findings::findings;
use crate::index::{Grouping, Index, Matches};
use crate::present::Overall;
use crate::store::Store;
use crate::web::protocol::{Found, Opened, Opening, ToPage};
use crate::wording::megabytes;
use crate::{Entry, Note, Options, Parser, Timestamp, Zone};

/// Up to this size in all we keep our own copies, which stay readable when the logs grow.
const LARGEST_COPIED: u64 = 256 << 20;
/// What one more piece can take at worst: a piece of tiny entries, or the end of a huge one.
const HEADROOM: usize = 80 << 20;
/// Room is checked this often within a chunk, which can unpack to a thousand times its size.
const ENTRIES_PER_CHECK: u32 = 1 << 19;

const UNREADABLE: &str =
    "It changed after it was chosen, or is a folder. If it is still being written, open a copy.";
const OUT_OF_MEMORY: &str =
    "The browser has no memory left for more. The command line reads a log of any size.";

/// One reading of all the files.
#[derive(Default)]
struct Pass {
    store: Store,
    notes: Vec<Note>,
    /// Text that no file holds as it is. It follows the files in the one `Blob` that is read back.
    spool: Spool,
    /// For each file, why it was not read, or not to its end.
    problems: Vec<(usize, String)>,
    bytes_read: u64,
    is_out_of_room: bool,
}

pub(super) async fn open(opening: Opening, files: Vec<Blob>, log: &OnceCell<Log>) {
    let options = Options::default().now(Timestamp((js_sys::Date::now() * 1000.0) as i64));
    let zone = opening.zone.as_deref().map(str::parse::<Zone>).transpose();
    let mut options = match zone {
        Ok(zone) => {
            opening.year.into_iter().fold(zone.into_iter().fold(options, Options::zone), Options::year)
        }
        Err(error) => return post(&ToPage::Failed(format!("The zone was not set: {error}."))),
    };
    let mut sources = Vec::from_iter(files.into_iter().map(Source));
    let keeps_copies = sources.iter().map(Source::len).sum::<u64>() <= LARGEST_COPIED;
    let mut pass = Pass::over(&mut sources, &opening.names, &options, keeps_copies).await;
    let alignment = pass.store.alignment();
    if alignment.changes_times {
        drop(pass);
        options.corrections = alignment.corrections.clone();
        pass = Pass::over(&mut sources, &opening.names, &options, false).await;
    }
    let Pass { mut store, mut notes, spool, problems, .. } = pass;
    let describe = |(at, problem): &(usize, String)| format!("{}: {problem}", opening.names[*at]);
    let problem = problems.first().map(describe).map(|first| match problems.len() - 1 {
        0 => first,
        more => format!("{first} {more} more could not be read either."),
    });
    let Some(source) = spool.after(&sources).filter(|_| store.len() > 0) else {
        return post(&ToPage::Failed(problem.unwrap_or_else(|| OUT_OF_MEMORY.to_owned())));
    };
    store.finish();
    alignment.settle(&mut notes);
    let findings = findings(&store);
    let index = Index::build(&store, Matches::All, Grouping::default(), &findings);
    let is_used = |name: &String| {
        store.processes.all.iter().any(|process| {
            process.file.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        })
    };
    let opened = Opened {
        overall: Overall::new(&store, notes),
        found: Found::new(None, &findings, &index),
        used: opening.names.iter().map(is_used).collect(),
        problem,
    };
    post_copies(&sources.into_iter().map(|source| source.0).collect::<Array>());
    log.get_or_init(|| Log {
        store,
        source,
        findings,
        survey: OnceCell::new(),
        vocabulary: Default::default(),
        index: index.into(),
        query: Default::default(),
        searches: 0.into(),
    });
    post(&ToPage::Opened(Box::new(opened)));
}

impl Pass {
    /// With `keeps_copies`, each source is replaced by our own copy of it.
    async fn over(sources: &mut [Source], names: &[String], options: &Options, keeps_copies: bool) -> Self {
        let mut pass =
            Self { spool: Spool::starting_at(sources.iter().map(Source::len).sum()), ..Self::default() };
        for (at, (source, name)) in sources.iter_mut().zip(names).enumerate() {
            let end = pass.bytes_read + source.len();
            if let Err(problem) = pass.read(source, options.clone().name(name), keeps_copies).await {
                pass.problems.push((at, problem));
            }
            pass.bytes_read = end;
        }
        pass
    }

    async fn read(&mut self, source: &mut Source, options: Options, keeps_copy: bool) -> Result<(), String> {
        let (mut parser, mut buffer, copy) = (Parser::new(options), Vec::new(), Array::new());
        let (base, mut offset, mut obstacle) = (self.bytes_read, 0, None);
        let mut reading = source.read(0..CHUNK_LEN);
        while offset < source.len() {
            self.is_out_of_room |= !has_room(&self.store);
            let (Ok(chunk), false) = (reading.await, self.is_out_of_room) else {
                obstacle = Some(if self.is_out_of_room { OUT_OF_MEMORY } else { UNREADABLE });
                break;
            };
            offset += u64::from(chunk.length());
            reading = source.read(offset..offset + CHUNK_LEN);
            if keeps_copy {
                copy.push(
                    &Blob::new_with_u8_array_sequence(&Array::of1(&chunk)).map_err(|_| OUT_OF_MEMORY)?.into(),
                );
            }
            copy_into(&chunk, &mut buffer);
            parser.feed(&buffer, |entry| self.add(entry, base)).map_err(|error| error.to_string())?;
            post(&ToPage::Progress { bytes_read: base + offset });
        }
        let notes = parser.drain(&mut |entry| self.add(entry, base));
        let obstacle = obstacle.or(self.is_out_of_room.then_some(OUT_OF_MEMORY));
        self.notes.extend(notes.map_err(|error| {
            obstacle.map_or(error.to_string(), |reason| format!("The file cannot be read. {reason}"))
        })?);
        if keeps_copy
            && offset == source.len()
            && let Ok(copy) = Blob::new_with_blob_sequence(&copy)
        {
            *source = Source(copy);
        }
        obstacle.map_or(Ok(()), |reason| {
            Err(format!(
                "Only the first {} of {} are shown. {reason}",
                megabytes(offset),
                megabytes(source.len())
            ))
        })
    }

    /// `base` is where the entry's file starts among all.
    fn add(&mut self, entry: &Entry<'_>, base: u64) {
        self.is_out_of_room |=
            self.store.len() % ENTRIES_PER_CHECK == ENTRIES_PER_CHECK - 1 && !has_room(&self.store);
        let range = entry.input_range();
        match entry.origin.is_as_found {
            _ if self.is_out_of_room => {}
            true => self.store.add(entry, base + range.start..base + range.end),
            false => match self.spool.add(entry.text()) {
                Some(range) => self.store.add(entry, range),
                None => self.is_out_of_room = true,
            },
        }
    }
}

/// Running out of memory would end the worker, so reading stops while there is still enough to
/// index and search what was read.
fn has_room(store: &Store) -> bool {
    let mut probe = Vec::<u8>::new();
    let granted = probe.try_reserve_exact(store.working_bytes().saturating_add(HEADROOM)).is_ok();
    std::hint::black_box(probe);
    granted
}
