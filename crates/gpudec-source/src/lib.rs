//! Source code from functions in item form. **Internal: this crate has no stable API.**
//!
//! ```text
//! IR -> lower, control -> syntax tree -> print, as opencl or hlsl spell it -> text
//!                              |
//!                           meaning -> IR again, for `verify`
//! ```

mod control;
pub mod hlsl;
pub mod lower;
pub mod meaning;
pub mod opencl;
mod print;
pub mod syntax;

pub use lower::Gap;
pub use print::{Statement, Text};
