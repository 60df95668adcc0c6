//! Removes the work across lanes that a compiler brought in.

pub mod combined_atomics;
pub mod exchange_loops;
pub mod lane_loops;
pub mod stale_scalars;
pub mod votes;
pub mod wide_reads;
