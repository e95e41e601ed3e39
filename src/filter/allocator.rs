//! `malloc` and `free`, through which the host passes each record in.
#![expect(unsafe_code, reason = "the host calls these by their unmangled names, with raw addresses")]

use std::alloc::{self, Layout};

/// Each block starts with its own size, since `free` is not told it.
const SIZE_FIELD: usize = size_of::<usize>();

fn block_layout(size: usize) -> Option<Layout> {
    Layout::from_size_align(size.checked_add(SIZE_FIELD)?, align_of::<usize>()).ok()
}

/// Without this the host would put records on a heap of its own, of 8 KiB. Null when out of memory.
#[unsafe(no_mangle)]
extern "C" fn malloc(size: usize) -> *mut u8 {
    // SAFETY: the layout is never empty, and is aligned and large enough for the size field.
    unsafe {
        let block = block_layout(size).map_or(std::ptr::null_mut(), |layout| alloc::alloc(layout));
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
        unsafe {
            let block = address.sub(SIZE_FIELD);
            block_layout(block.cast::<usize>().read()).inspect(|&layout| alloc::dealloc(block, layout));
        }
    }
}
