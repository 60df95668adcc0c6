//! The text form, for reading functions between passes and for writing tests. All that is printed reads back.
//!
//! ```text
//! kernel double(global i32 restrict, i32)
//! group_size (64, 1, 1)
//! b0:
//!   %0 = global param 0
//!   %1 = i64 workitem global_id 0
//!   %2 = global index i32 %0 %1
//!   %3 = i32 load plain %2
//!   %4 = i32 mul %3 i32:2
//!   store plain %2 %4 at 0x40
//!   return
//! ```
//!
//! A line gives the result's type, the operation with its settings, and the arguments. Constants are `TYPE:NUMBER`. A phi's
//! arguments each follow the block that they come from, and `shared` ends one that all lanes share. `at` gives the origin,
//! which is otherwise the number of the line. `#` starts a comment.
//!
//! A *declaration* is a field's name and its value in RON. Those before the first `kernel` belong to the interface, or to
//! the `variable` above them. The text leaves out what no pass reads: the names from the binary, the places of the
//! parameters, and the meanings of a vendor's functions.

mod declarations;
mod parse;
mod print;
mod settings;

pub use parse::{ParseError, parse, parse_all};
pub use print::print_all;
