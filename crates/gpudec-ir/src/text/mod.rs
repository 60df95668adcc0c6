//! The text form, for reading a function between passes and for writing tests.
//!
//! ```text
//! kernel double(global i32, i32)
//! b0:
//!   %0 = global param 0
//!   %1 = i64 workitem global_id 0
//!   %2 = global index i32 %0 %1
//!   %3 = i32 load plain %2
//!   %4 = i32 mul %3 i32:2
//!   %5 = void store plain %2 %4
//!   return
//! ```
//!
//! A line gives the result's type, the operation with its settings, and the arguments. Constants are `TYPE:NUMBER`. A phi's
//! arguments each follow the block that they come from. `object local 64` declares memory, `@0` and so on, and `group 8 8 1`
//! the work-group size. The text has no addresses, data or notes.

mod parse;
mod print;

pub use parse::{ParseError, parse};
