//! The programs that were found in an input, and the choice among them by target.

use gpudec_core::Place;

use crate::{Error, Program, ReadOptions};

/// A shader, or a program of Intel's.
pub(crate) struct Found<'a> {
    pub bytes: &'a [u8],
    /// Its target, as what it lies in names it.
    pub named: Option<String>,
    pub program: Result<Program<'a>, Error>,
}

impl Found<'_> {
    pub fn target(&self) -> Option<&str> {
        self.program.as_ref().map_or(self.named.as_deref(), |program| Some(program.target()))
    }
}

/// Those whose targets fit, or are not known. There is at least one.
pub(crate) fn choose<'a>(
    all: Vec<Found<'a>>,
    options: &ReadOptions,
    fits: impl Fn(&str) -> bool,
) -> Result<Vec<Found<'a>>, Error> {
    let (wanted, others): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|found| options.target.is_none() || found.target().is_none_or(&fits));
    let present = others.iter().filter_map(|other| other.target().map(str::to_owned));
    if wanted.is_empty() { Err(not_found(options.target.as_deref().unwrap_or_default(), present)) } else { Ok(wanted) }
}

pub(crate) fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    items.into_iter().fold(Vec::new(), |mut kept, item| {
        if kept.len() < 256 && !kept.contains(&item) {
            kept.push(item);
        }
        kept
    })
}

pub(crate) fn not_found(wanted: &str, present: impl IntoIterator<Item = String>) -> Error {
    Place::Whole.nothing_found(format!("there is no program for {wanted}, only for {}", distinct(present).join(", ")))
}
