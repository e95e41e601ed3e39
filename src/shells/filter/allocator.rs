//! `malloc` and `free`, through which the host passes each record in.
#![expect(unsafe_code, reason = "the host calls these by their unmangled names, with raw addresses")]

use std::alloc::{self, Layout};
use std::cell::Cell;
use std::ptr::null_mut;

/// Each block starts with its own size, since `free` is not told it.
const SIZE_FIELD: usize = size_of::<usize>();

/// Nearly every tag and record fits in a block of this size.
const USUAL_SIZE: usize = 4096;

thread_local! {
    /// Freed blocks of the usual size, each holding the address of the next. The host takes two for
    /// every record, and the general allocator is slow in an interpreter.
    static SPARE: Cell<*mut u8> = const { Cell::new(null_mut()) };
}

fn block_layout(size: usize) -> Option<Layout> {
    Layout::from_size_align(size.checked_add(SIZE_FIELD)?, align_of::<usize>()).ok()
}

/// Without this export the host would put records on its own heap, of only 8 KiB. Null when out of memory.
#[unsafe(no_mangle)]
extern "C" fn malloc(size: usize) -> *mut u8 {
    let (size, spare) = (size.max(USUAL_SIZE), SPARE.get());
    if size == USUAL_SIZE && !spare.is_null() {
        // SAFETY: `free` wrote the next address at the start of this block, which nothing has used since.
        SPARE.set(unsafe { spare.cast::<*mut u8>().read() });
        return spare;
    }
    // SAFETY: the layout is never empty, and is aligned and large enough for the size field.
    unsafe {
        let block = block_layout(size).map_or(null_mut(), |layout| alloc::alloc(layout));
        if block.is_null() {
            return block;
        }
        block.cast::<usize>().write(size);
        block.add(SIZE_FIELD)
    }
}

/// # Safety
/// `address` is null, or came from [`malloc`] and has not been freed.
#[unsafe(no_mangle)]
unsafe extern "C" fn free(address: *mut u8) {
    if !address.is_null() {
        // SAFETY: `malloc` put the size just before this address, and allocated with its layout.
        // So a block of the usual size is aligned and large enough for an address.
        unsafe {
            let block = address.sub(SIZE_FIELD);
            match block.cast::<usize>().read() {
                USUAL_SIZE => address.cast::<*mut u8>().write(SPARE.replace(address)),
                size => _ = block_layout(size).inspect(|&layout| alloc::dealloc(block, layout)),
            }
        }
    }
}
