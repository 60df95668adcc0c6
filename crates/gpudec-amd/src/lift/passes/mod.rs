//! The passes for what only compilers for AMD GPUs do.

pub mod lane_spills;
pub mod waterfalls;
