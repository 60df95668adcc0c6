//! Files that are still being written. None outlasts a failure or an interrupt.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

use tempfile::TempPath;

/// As a shell reports an end by Ctrl-C.
const INTERRUPTED: i32 = 130;

fn unfinished() -> MutexGuard<'static, BTreeMap<PathBuf, TempPath>> {
    static UNFINISHED: Mutex<BTreeMap<PathBuf, TempPath>> = Mutex::new(BTreeMap::new());
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes them and ends the process. The lock is held to the end, so that no thread starts another file.
pub fn abandon_all(status: i32) -> ! {
    let mut unfinished = unfinished();
    unfinished.clear();
    #[cfg(unix)]
    signal_hook::low_level::exit(status);
    #[cfg(not(unix))]
    std::process::exit(status);
}

/// A signal that is ignored, as under `nohup`, stays so.
#[cfg(unix)]
#[expect(unsafe_code, reason = "no safe interface tells or sets whether a signal is ignored")]
fn catch_interrupts() {
    // SAFETY: zeros are a valid `sigaction`, and it is only written to.
    let is_heeded = |&signal: &i32| unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction != libc::SIG_IGN
    };
    // Past `ulimit -f`, a write then fails as on a full disk.
    // SAFETY: no handler is installed.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
    let heeded = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP].into_iter().filter(is_heeded);
    if let Ok(mut signals) = signal_hook::iterator::Signals::new(heeded) {
        std::thread::spawn(move || signals.forever().next().map(|_| abandon_all(INTERRUPTED)));
    }
}

#[cfg(not(unix))]
fn catch_interrupts() {
    _ = ctrlc::try_set_handler(|| abandon_all(INTERRUPTED));
}

pub struct Temporary(PathBuf);

impl Temporary {
    pub fn create(folder: &Path) -> io::Result<(File, Temporary)> {
        static HANDLER: Once = Once::new();
        HANDLER.call_once(catch_interrupts);
        let mut unfinished = unfinished();
        let (file, path) =
            tempfile::Builder::new().prefix(".gpudec").make_in(folder, |path| File::create_new(path))?.into_parts();
        let this = Temporary(path.to_path_buf());
        unfinished.insert(this.0.clone(), path);
        Ok((file, this))
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        unfinished().remove(&self.0);
    }
}

/// While it lives, an interrupt and all other threads' files wait. No [`Temporary`] may be dropped meanwhile.
pub struct Renaming(MutexGuard<'static, BTreeMap<PathBuf, TempPath>>);

impl Renaming {
    pub fn start() -> Renaming {
        Renaming(unfinished())
    }

    pub fn rename(&mut self, temporary: &Temporary, to: &Path) -> io::Result<()> {
        Ok(self.0.remove(&temporary.0).ok_or(io::ErrorKind::NotFound)?.persist(to)?)
    }
}
