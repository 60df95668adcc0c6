//! The choices and limits of a run.

use super::Noise;

/// How a launch is run. None of it changes what a correct kernel writes, apart from rounding.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// Chooses the order of groups, of wavefronts, and of the lanes of an atomic. With zero they go by their numbers.
    pub order: u64,
    /// Chooses what registers and memory hold before they are set.
    pub junk: u64,
    /// Chooses the values that the function cannot express.
    pub unknown: u64,
    pub noise: Option<Noise>,
    /// How many operations the wavefronts of one group may run.
    pub most_steps: u64,
    /// How many bytes of its buffers a launch may touch.
    pub most_bytes: u64,
    pub is_parallel: bool,
    pub is_traced: bool,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            order: 0,
            junk: 0,
            unknown: 0,
            noise: None,
            most_steps: 100_000_000,
            most_bytes: u64::MAX,
            is_parallel: false,
            is_traced: false,
        }
    }
}
