//! Why a command fails.

use std::io;

pub type Result<T> = std::result::Result<T, Failure>;

pub enum Failure {
    Input(String),
    /// The input holds nothing that was asked for.
    NothingFound(String),
    Output(io::Error),
}

impl From<gpudec::Error> for Failure {
    fn from(error: gpudec::Error) -> Failure {
        if error.is_nothing_found() {
            Failure::NothingFound(error.to_string())
        } else {
            Failure::Input(error.to_string())
        }
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Failure {
        Failure::Output(error)
    }
}
