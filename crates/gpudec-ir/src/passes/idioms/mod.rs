//! The passes that are only for looks. A literal translation leaves them out, and any can be switched off by its name.

pub mod arrays;
pub mod joins;
pub mod loops;
pub mod matrices;
pub mod routines;
pub mod structs;
pub mod switches;
pub mod vectors;
