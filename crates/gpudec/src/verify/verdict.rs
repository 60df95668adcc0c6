//! What comes of holding two sides against each other.

use std::fmt;

use gpudec_core::printable;

use crate::Launch;

/// The least share of a function's instructions that must have run for it to pass.
pub(super) const LEAST_COVERAGE: f64 = 0.5;

/// What came of one kernel or shader.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Verdict {
    /// Its name in the first binary.
    pub function: String,
    /// Whether the two sides agree.
    pub agreement: Agreement,
    /// The share of the first side's instructions that ran in launches on which both agreed, from 0 to 1.
    pub coverage: f64,
    /// How many such launches there were.
    pub launches: usize,
    /// The first difference, or why nothing can be said. In words, which may change between releases.
    pub detail: String,
    /// A launch on which two kernels differ, for [`Program::run`](crate::Program::run).
    pub counterexample: Option<Launch>,
}

/// Whether the two sides of a [`Verdict`] agree, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Agreement {
    /// They wrote something, the same on every launch, and enough of the code ran.
    Same,
    /// Too little could be compared.
    Unknown,
    /// In what they write, or in what a host relies on.
    Different,
}

impl Verdict {
    pub(super) fn new(function: &str, agreement: Agreement, detail: impl Into<String>) -> Verdict {
        let (function, detail) = (function.to_owned(), detail.into());
        Verdict { function, agreement, coverage: 0.0, launches: 0, detail, counterexample: None }
    }

    pub(super) fn cannot_run(function: &str, cause: gpudec_source::meaning::Invalid) -> Verdict {
        Verdict::new(function, Agreement::Unknown, format!("the source cannot be run: {cause}"))
    }

    /// When no launch has shown a difference. `obstacle` is what kept most of the others from counting.
    pub(super) fn without_difference(
        function: &str,
        coverage: f64,
        launches: usize,
        obstacle: Option<&str>,
    ) -> Verdict {
        let (agreement, detail) = match (launches, obstacle) {
            (1.., _) if coverage >= LEAST_COVERAGE => (Agreement::Same, String::new()),
            (1.., None) => (Agreement::Unknown, "too little of the code ran".to_owned()),
            (1.., Some(obstacle)) => (Agreement::Unknown, format!("too little ran, and in other launches {obstacle}")),
            (0, _) => (Agreement::Unknown, obstacle.unwrap_or("nothing was written").to_owned()),
        };
        Verdict { coverage, launches, ..Verdict::new(function, agreement, detail) }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let word = ["same", "unknown", "differs"][self.agreement as usize];
        write!(f, "{word:7} {}: {}% of the code ran", printable(&self.function), (100.0 * self.coverage) as u32)?;
        write!(f, " in {} launch{}", self.launches, if self.launches == 1 { "" } else { "es" })?;
        if self.detail.is_empty() { Ok(()) } else { write!(f, "; {}", printable(&self.detail)) }
    }
}
