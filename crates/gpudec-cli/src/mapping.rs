//! A file in memory. If it shrinks, Unix raises a signal at the next access, which becomes an error that names the file.
//! Windows lets no mapped file shrink.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::ops::Deref;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use memmap2::Mmap;

use crate::paths::display_name;

/// By their addresses, the length of each and its file's name.
fn mappings() -> MutexGuard<'static, BTreeMap<usize, (usize, String)>> {
    static MAPPINGS: Mutex<BTreeMap<usize, (usize, String)>> = Mutex::new(BTreeMap::new());
    MAPPINGS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Mapping(Mmap);

impl Mapping {
    pub fn new(file: &File, path: &Path) -> io::Result<Mapping> {
        #[cfg(unix)]
        bus_error::catch();
        #[expect(unsafe_code, reason = "a result is thrown away if its input has changed meanwhile")]
        let map = unsafe { Mmap::map(file) }?;
        mappings().insert(map.as_ptr().addr(), (map.len(), display_name(path)));
        Ok(Mapping(map))
    }
}

impl Deref for Mapping {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        mappings().remove(&self.0.as_ptr().addr());
    }
}

#[cfg(unix)]
#[expect(unsafe_code, reason = "no safe interface gives a fault's address")]
mod bus_error {
    use std::ffi::{c_int, c_void};
    use std::sync::Once;

    use crate::{report, temporary};

    /// signal-hook would first call the runtime's handler, which lets the next thread's fault end the process.
    pub fn catch() {
        static HANDLER: Once = Once::new();
        // SAFETY: zeros are a valid `sigaction`, and the handler has the signature that `SA_SIGINFO` asks for.
        HANDLER.call_once(|| unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            (action.sa_sigaction, action.sa_flags) = (handle as *const () as usize, libc::SA_SIGINFO);
            libc::sigaction(libc::SIGBUS, &action, std::ptr::null_mut());
        });
    }

    /// The thread was reading an input, so it holds neither the allocator's locks nor those that are taken here.
    extern "C" fn handle(signal: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
        // SAFETY: the kernel passes a valid `siginfo_t`.
        let address = unsafe { (*info).si_addr() }.addr();
        let mappings = super::mappings();
        if let Some((start, (length, name))) = mappings.range(..=address).next_back()
            && address - start < *length
        {
            report::tell(&format!("error: {name}: it shrank while it was read, or its device failed"));
            temporary::abandon_all(1);
        }
        _ = signal_hook::low_level::emulate_default_handler(signal);
    }
}
