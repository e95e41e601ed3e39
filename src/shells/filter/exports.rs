//! The wasm module's boundary, in Fluent Bit's calling convention.
#![expect(
    unsafe_code,
    reason = "the host passes raw addresses, and finds functions by their unmangled names"
)]

#[cfg(target_feature = "simd128")]
compile_error!("Fluent Bit refuses a module that uses SIMD; build it with `make filter`");

use std::borrow::Cow;
use std::cell::RefCell;

use super::{Filter, Pass};
use crate::base::scan::ONES;
use crate::base::time::{SECOND, Timestamp};

const NOT_DELIVERED: &[u8] =
    br#"{"klog_warning":"a record was lost: it did not fit in the wasm module's memory"}"#;

thread_local! {
    /// The host copies each result and never frees it, so one buffer serves every call.
    static STATE: RefCell<(Filter, Vec<u8>)> = RefCell::default();
}

/// Returns the record with a `klog` key added.
///
/// # Safety
/// `record` is null, or points to `record_len` readable bytes.
#[unsafe(no_mangle)]
unsafe extern "C" fn klogscope(
    _tag: *const u8,
    _tag_len: usize,
    seconds: u32,
    _nanos: u32,
    record: *const u8,
    record_len: usize,
) -> *const u8 {
    // SAFETY: the caller's guarantee is passed on.
    unsafe { respond(seconds, record, record_len, Pass::All) }
}

/// Like [`klogscope`], but drops the entries that no diagnosis reads.
///
/// # Safety
/// As for [`klogscope`].
#[unsafe(no_mangle)]
unsafe extern "C" fn klogscope_problems(
    _tag: *const u8,
    _tag_len: usize,
    seconds: u32,
    _nanos: u32,
    record: *const u8,
    record_len: usize,
) -> *const u8 {
    // SAFETY: the caller's guarantee is passed on.
    unsafe { respond(seconds, record, record_len, Pass::Problems) }
}

/// Returns a JSON object ended by a zero byte, valid until the next call; or null, to drop the record.
unsafe fn respond(seconds: u32, record: *const u8, record_len: usize, pass: Pass) -> *const u8 {
    STATE.with_borrow_mut(|(filter, out)| {
        out.clear();
        if record.is_null() {
            out.extend_from_slice(NOT_DELIVERED);
        } else {
            // SAFETY: the host has written this many bytes there, and frees them only after the call.
            let record = unsafe { std::slice::from_raw_parts(record, record_len) };
            filter.run(
                &as_text(record),
                (seconds > 0).then(|| Timestamp(i64::from(seconds) * SECOND)),
                pass,
                out,
            );
        }
        if out.is_empty() {
            return std::ptr::null();
        }
        out.push(0);
        out.as_ptr()
    })
}

/// Decodes a record, testing for pure ASCII first: Fluent Bit escapes everything else, and that test takes
/// the interpreter a third of the instructions that checking UTF-8 does.
fn as_text(record: &[u8]) -> Cow<'_, str> {
    let merged =
        |block: &[u8; 64]| block.as_chunks().0.iter().fold(0, |bits, word| bits | u64::from_le_bytes(*word));
    let blocks = record.as_chunks().0.iter().chain(record.last_chunk());
    if record.len() >= 64 && blocks.fold(0, |bits, block| bits | merged(block)) & (ONES << 7) == 0 {
        // SAFETY: the blocks cover every byte, none has its top bit set, and ASCII is UTF-8.
        return Cow::Borrowed(unsafe { std::str::from_utf8_unchecked(record) });
    }
    String::from_utf8_lossy(record)
}
