//! Runs a command on every file below a folder, and mirrors the tree. No list of the inputs is ever held.

use std::path::Path;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};
use std::{fs, thread};

use indicatif::ProgressBar;
use walkdir::{DirEntry, WalkDir};

use crate::arguments::{Command, Files};
use crate::failure::{Failure, Result};
use crate::guard::Guard;
use crate::output::Output;
use crate::paths::display_name;
use crate::process::process;
use crate::report::{self, Outcome, Report};

/// As much as the main thread has.
const STACK_BYTES: usize = 8 << 20;

struct Job<'a> {
    command: &'a Command,
    files: &'a Files,
    guard: &'a Guard,
    source: &'a Path,
    destination: &'a Path,
    progress: ProgressBar,
}

pub fn run(
    command: &Command,
    files: &Files,
    guard: &Guard,
    source: &Path,
    destination: &Path,
    report: &mut Report,
) -> Result<()> {
    fs::create_dir_all(destination)?;
    let (from, to) = (source.canonicalize()?, destination.canonicalize()?);
    if from == to {
        return Err(Failure::Input("it is also named as the output".to_owned()));
    }
    if let Ok(down) = from.strip_prefix(&to)
        && source.join(down).exists()
    {
        return Err(Failure::Input(format!(
            "the results for its `{}` would land among the inputs",
            display_name(down)
        )));
    }
    let own_results = to.strip_prefix(&from).ok().map(|down| source.join(down));
    let inputs = || {
        let entries =
            WalkDir::new(source).into_iter().filter_entry(|entry| Some(entry.path()) != own_results.as_deref());
        entries.filter(|entry| entry.as_ref().map_or(true, |entry| entry.file_type().is_file()))
    };
    let job = Job { command, files, guard, source, destination, progress: ProgressBar::new(0) };
    if !job.progress.is_hidden() {
        job.progress.set_length(inputs().count() as u64);
    }

    let (waiting, passed_over, counts) = (Mutex::new(inputs()), AtomicU64::new(0), [const { AtomicU64::new(0) }; 4]);
    let next = || waiting.lock().unwrap_or_else(PoisonError::into_inner).next();
    let work = || {
        for entry in std::iter::from_fn(next) {
            job.take(entry).map_or(&passed_over, |outcome| &counts[outcome as usize]).fetch_add(1, Relaxed);
            job.progress.inc(1);
        }
    };
    // A thread of rayon's that waits for one file's functions would start other files meanwhile, without bound.
    thread::scope(|scope| {
        (0..rayon::current_num_threads())
            .try_for_each(|_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).map(drop))
    })?;
    job.progress.finish_and_clear();

    let [complete, partial, _, failed] = counts.map(AtomicU64::into_inner);
    report::tell(&format!(
        "{complete} complete, {partial} partial, {failed} failed; {} passed over",
        passed_over.into_inner()
    ));
    report.outcome = match (complete, partial, failed) {
        (0, 0, 0) => return Err(Failure::Input("no file in it holds GPU code that was asked for".to_owned())),
        (_, 0, 0) => Outcome::Complete,
        (_, _, 0) => Outcome::WithGaps,
        _ => Outcome::Failed,
    };
    Ok(())
}

impl Job<'_> {
    /// `None` if the file is passed over.
    fn take(&self, entry: walkdir::Result<DirEntry>) -> Option<Outcome> {
        let input = entry.as_ref().map_or_else(walkdir::Error::path, |entry| Some(entry.path())).unwrap_or(self.source);
        let mut report =
            Report { input: display_name(input), progress: Some(self.progress.clone()), ..Report::default() };
        let mut output =
            Output::mirror(self.guard, self.destination, input.strip_prefix(self.source).unwrap_or(Path::new("")));
        let result = match &entry {
            Ok(_) => {
                process(self.command, self.files, input, &mut output, &mut report).and_then(|()| Ok(output.finish()?))
            }
            Err(error) => Err(Failure::Input(error.io_error().map_or(String::new(), ToString::to_string))),
        };
        if let Err(Failure::NothingFound(_)) = result {
            return None;
        }
        report.conclude(result, output.path().as_deref());
        Some(report.outcome)
    }
}
