//! The command's allocator.

use libmimalloc_sys::{mi_option_eager_commit_delay, mi_option_set, mi_option_t};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// `mi_option_purge_delay` in `mimalloc.h`, which the bindings leave out.
const PURGE_DELAY: mi_option_t = mi_option_eager_commit_delay + 1;

/// Keeps them for a second. After the usual 10 ms, the system would clear a large function's pages anew for each pass.
#[expect(unsafe_code, reason = "no safe interface sets an option")]
pub fn keep_freed_pages() {
    // SAFETY: this is not safe among threads, and `main` calls it before there are any.
    unsafe { mi_option_set(PURGE_DELAY, 1000) }
}
