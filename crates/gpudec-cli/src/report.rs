//! Messages on standard error, and the exit status that they add up to.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use indicatif::ProgressBar;

use crate::failure::Failure;
use crate::paths::display_name;

/// From best to worst.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    #[default]
    Complete,
    WithGaps,
    /// The kernel faulted, or two sides differ.
    Faulted,
    Failed,
}

#[derive(Debug, thiserror::Error)]
#[error("{cause}")]
struct FileError {
    path: PathBuf,
    cause: io::Error,
}

fn file_of(error: &io::Error) -> Option<&Path> {
    Some(&error.get_ref()?.downcast_ref::<FileError>()?.path)
}

/// Makes an error in writing name this file, unless it names one already.
pub fn about(path: &Path, cause: io::Error) -> io::Error {
    if file_of(&cause).is_some() {
        return cause;
    }
    io::Error::new(cause.kind(), FileError { path: path.to_owned(), cause })
}

#[derive(Default)]
pub struct Report {
    /// What messages are about.
    pub input: String,
    pub outcome: Outcome,
    /// Only errors are told.
    pub is_quiet: bool,
    /// Stands aside for each message.
    pub progress: Option<ProgressBar>,
}

pub fn tell(message: &str) {
    // If standard error is closed there is nowhere left to complain.
    _ = io::stderr().write_all(format!("gpudec: {message}\n").as_bytes());
}

impl Report {
    fn say(&mut self, outcome: Outcome, subject: &str, message: impl Display) {
        let kind = ["note", "gap", "fault", "error"][outcome as usize];
        if !self.is_quiet || outcome == Outcome::Failed {
            let write = || tell(&format!("{kind}: {subject}: {message}"));
            self.progress.as_ref().map_or_else(write, |progress| progress.suspend(write));
        }
        self.outcome = self.outcome.max(outcome);
    }

    pub fn note(&mut self, message: impl Display) {
        self.say(Outcome::Complete, &self.input.clone(), message);
    }

    pub fn gap(&mut self, message: impl Display) {
        self.say(Outcome::WithGaps, &self.input.clone(), message);
    }

    pub fn fault(&mut self, message: impl Display) {
        self.say(Outcome::Faulted, &self.input.clone(), message);
    }

    /// Returns whether more can be written. A reader that has closed the pipe has all that it wants.
    pub fn conclude(&mut self, result: Result<(), Failure>, output: Option<&Path>) -> bool {
        match &result {
            Err(Failure::Input(message) | Failure::NothingFound(message)) => {
                self.say(Outcome::Failed, &self.input.clone(), message)
            }
            Err(Failure::Output(error)) if error.kind() != io::ErrorKind::BrokenPipe => {
                let subject = file_of(error).or(output).map_or("standard output".to_owned(), display_name);
                self.say(Outcome::Failed, &subject, error);
            }
            _ => {}
        }
        !matches!(result, Err(Failure::Output(_)))
    }
}
