//! The command's allocator: mimalloc, with fewer classes of size.
#![expect(unsafe_code, reason = "an allocator has no safe interface")]

use std::alloc::{GlobalAlloc, Layout};

use libmimalloc_sys::{
    mi_free, mi_malloc, mi_malloc_aligned, mi_option_eager_commit_delay, mi_option_set, mi_option_t,
    mi_realloc_aligned, mi_zalloc_aligned,
};

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

struct Allocator;

/// Each class in this range takes a page of 64 or 512 KiB, which the system clears whole as part of a huge page. With a
/// quarter of the classes, a short run needs one huge page fewer.
#[inline]
fn rounded(size: usize) -> usize {
    if (512..=64 << 10).contains(&size) { size.next_power_of_two() } else { size }
}

// SAFETY: each block is at least as large and as aligned as its layout asks, and mimalloc needs no size to free one.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let size = rounded(layout.size());
        // Every block is aligned for a pointer.
        let is_usual = layout.align() <= size_of::<usize>();
        unsafe { if is_usual { mi_malloc(size) } else { mi_malloc_aligned(size, layout.align()) } }.cast()
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        unsafe { mi_zalloc_aligned(rounded(layout.size()), layout.align()) }.cast()
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        unsafe { mi_realloc_aligned(block.cast(), rounded(size), layout.align()) }.cast()
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
        unsafe { mi_free(block.cast()) }
    }
}

/// `mi_option_purge_delay` in `mimalloc.h`, which the bindings leave out.
const PURGE_DELAY: mi_option_t = mi_option_eager_commit_delay + 1;

/// Keeps them for a second. After the usual 10 ms, the system would clear a large function's pages anew for each pass.
pub fn keep_freed_pages() {
    // SAFETY: this is not safe among threads, and `main` calls it before there are any.
    unsafe { mi_option_set(PURGE_DELAY, 1000) }
}
