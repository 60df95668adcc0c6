//! Finds one work-item's control flow under the flags that a compiler gave it.

pub mod dead_inputs;
pub mod demanded_bits;
pub mod implied;
pub mod limits;
pub mod reducible;
pub mod selects;
pub mod tail_merging;
pub mod threading;
