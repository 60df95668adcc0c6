//! The intermediate representation of gpudec. **Internal: this crate has no stable API.**
//!
//! A [`Function`] is in SSA form. Blocks hold only phis and *pinned* operations (memory, barriers, cross-lane work).
//! Pure operations float: they are shared by value, and [`analysis::Schedule`] places them when an order is needed.
//!
//! A function is in *wave form* while it has [`Terminator::Mask`]: all lanes follow every branch together, and effects
//! happen only for active lanes. [`passes::raise`] turns that into *item form*, the program of one work-item.

pub mod analysis;
mod builder;
mod eval;
mod function;
pub mod interpret;
mod matching;
mod op;
pub mod passes;
pub mod rules;
pub mod shader;
mod signature;
mod ssa;
mod text;
mod types;
mod verify;

pub use builder::Builder;
pub use eval::{eval, float_bits, float_value};
pub use function::{Args, Block, BlockData, Function, Node, Terminator, Value};
pub use op::{Access, AtomicOp, Fence, Fences, Geometry, ImageOp, Intrinsic, Math, Op, Order, Query, Scope, Wait};
pub use signature::{
    Callee, CalleeId, Contents, Field, Frame, Note, NoteId, Object, ObjectId, Param, ParamKind, Part, Print,
    Qualifiers, Signature, Source,
};
pub use ssa::SsaBuilder;
pub use text::{ParseError, parse};
pub use types::{Element, Scalar, Space, Type, little_endian};
pub use verify::{Violation, verify};
