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

/// The lock is held to the end, so that no thread starts another file.
fn stop() {
    let mut unfinished = unfinished();
    unfinished.clear();
    std::process::exit(INTERRUPTED);
}

pub struct Temporary(PathBuf);

impl Temporary {
    pub fn create(folder: &Path) -> io::Result<(File, Temporary)> {
        static HANDLER: Once = Once::new();
        // This fails where a signal is ignored, as under `nohup`, and then it must stay so.
        HANDLER.call_once(|| _ = ctrlc::try_set_handler(stop));
        let mut unfinished = unfinished();
        let (file, path) =
            tempfile::Builder::new().prefix(".gpudec").make_in(folder, |path| File::create_new(path))?.into_parts();
        let this = Temporary(path.to_path_buf());
        unfinished.insert(this.0.clone(), path);
        Ok((file, this))
    }

    pub fn rename(self, to: &Path) -> io::Result<()> {
        let mut unfinished = unfinished();
        Ok(unfinished.remove(&self.0).ok_or(io::ErrorKind::NotFound)?.persist(to)?)
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        unfinished().remove(&self.0);
    }
}
