//! Streams a file through the parser into the store.

use std::cell::OnceCell;

use js_sys::Array;
use web_sys::Blob;

use super::source::{CHUNK_LEN, Source, copy_into};
use super::{Log, post};
use crate::index::{Grouping, Index, Matches};
use crate::present::MomentCard;
use crate::scene::Window;
use crate::store::{BarKind, Store};
use crate::web::protocol::{Opened, ToPage};
use crate::wording::megabytes;
use crate::{Note, Options, Parser, Timestamp};

/// Up to this size we keep our own copy, which stays readable when the log grows.
const LARGEST_COPIED: u64 = 256 << 20;
/// What one more chunk can take at worst: a chunk of tiny entries, or the end of a huge one.
const CHUNK_HEADROOM: usize = 80 << 20;

const UNREADABLE: &str =
    "It changed after it was chosen, or is a folder. If it is still being written, open a copy.";
const OUT_OF_MEMORY: &str =
    "The browser has no memory left for more. The command line reads a log of any size.";

struct Pass {
    store: Store,
    notes: Vec<Note>,
    /// The chunks read, when the file is small enough to copy.
    copy: Option<Array>,
    cut_short: Option<String>,
    corrected_year: Option<i16>,
}

pub(super) async fn open(file: Blob, log: &OnceCell<Log>) {
    let source = Source(file);
    let mut pass = read(&source, None).await;
    if let Ok(Pass { corrected_year: Some(year), .. }) = pass {
        drop(pass);
        pass = read(&source, Some(year)).await;
    }
    let Pass { store, notes, copy, cut_short, .. } = match pass {
        Ok(pass) => pass,
        Err(message) => return post(&ToPage::Failed(message)),
    };
    let index = Index::build(&store, Matches::All(store.len()), Grouping::default());
    let (whole, moments) = (Window::around_log(store.extent()), MomentCard::worst(&store, &index));
    let requests = (0..store.bars.len()).filter(|&bar| store.bars.kind.get(bar) == BarKind::Request);
    let breakdown = requests.flat_map(|bar| store.bars.segments(bar)).collect();
    let opened = Opened { summary: store.summary.clone(), breakdown, notes, whole, moments, cut_short };
    let source = copy.and_then(|chunks| Blob::new_with_blob_sequence(&chunks).ok()).map_or(source, Source);
    log.get_or_init(|| Log {
        store,
        source,
        index: index.into(),
        query: Default::default(),
        searches: 0.into(),
    });
    post(&ToPage::Opened(Box::new(opened)));
}

/// Without `year`, stops as soon as the year that it assumed proves wrong.
async fn read(source: &Source, year: Option<i16>) -> Result<Pass, String> {
    let options = Options::default().now(Timestamp((js_sys::Date::now() * 1000.0) as i64));
    let mut parser = Parser::new(year.into_iter().fold(options, Options::year));
    let (mut store, mut buffer) = (Store::default(), Vec::new());
    let copy = (source.len() <= LARGEST_COPIED).then(Array::new);
    let (mut offset, mut obstacle) = (0, None);

    let mut reading = source.read(0..CHUNK_LEN);
    while offset < source.len() && (year.is_some() || parser.corrected_year().is_none()) {
        let (Ok(chunk), true) = (reading.await, has_room(&store)) else {
            obstacle = Some(if has_room(&store) { UNREADABLE } else { OUT_OF_MEMORY });
            break;
        };
        offset += u64::from(chunk.length());
        reading = source.read(offset..offset + CHUNK_LEN);
        if let Some(copy) = &copy {
            copy.push(
                &Blob::new_with_u8_array_sequence(&Array::of1(&chunk)).map_err(|_| OUT_OF_MEMORY)?.into(),
            );
        }
        copy_into(&chunk, &mut buffer);
        parser.feed(&buffer, |entry| store.add(entry)).map_err(|error| error.to_string())?;
        post(&ToPage::Progress { bytes_read: offset });
    }

    let notes = parser.drain(&mut |entry| store.add(entry));
    let notes = notes.map_err(|error| {
        obstacle.map_or(error.to_string(), |reason| format!("The file cannot be read. {reason}"))
    })?;
    let cut_short = obstacle.map(|reason| {
        format!("Only the first {} of {} are shown. {reason}", megabytes(offset), megabytes(source.len()))
    });
    Ok(Pass { store, notes, copy, cut_short, corrected_year: parser.corrected_year() })
}

/// Running out of memory would end the worker, so reading stops while there is still enough to
/// index and search what was read.
fn has_room(store: &Store) -> bool {
    let mut probe = Vec::<u8>::new();
    let granted = probe.try_reserve_exact(store.working_bytes().saturating_add(CHUNK_HEADROOM)).is_ok();
    std::hint::black_box(probe);
    granted
}
