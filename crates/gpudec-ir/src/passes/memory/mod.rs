//! From addresses and offsets to values, elements and members.

pub mod elements;
pub mod generic;
pub mod launch_data;
pub mod local_numbers;
pub mod pointers;
pub mod prints;
pub mod sroa;
pub mod tables;
pub mod variables;
