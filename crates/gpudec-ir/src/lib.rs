//! The intermediate representation of gpudec. **Internal: this crate has no stable API.**
//!
//! A [`Function`] is in SSA form. Blocks hold only phis and *pinned* operations (memory, barriers, cross-lane work).
//! Pure operations float: they are shared by value, and [`analysis::Schedule`] places them when an order is needed.
//!
//! A function is in *wave form* while it has [`Terminator::Mask`]: all lanes follow every branch together, and effects
//! happen only for active lanes. The [`passes::Pipeline`] turns that into *item form*, the program of one work-item.

pub mod analysis;
mod block;
mod builder;
mod cursor;
mod edges;
mod eval;
mod floats;
mod function;
mod history;
mod ids;
pub mod interpret;
mod known;
mod matching;
mod node;
mod op;
pub mod passes;
mod phase;
mod rewriting;
pub mod rules;
pub mod shader;
mod signature;
mod ssa;
pub mod text;
mod traits;
mod types;
mod verify;

pub use block::{Block, BlockData, Terminator};
pub use builder::Builder;
pub use cursor::Cursor;
pub use eval::eval;
pub use floats::{float_bits, float_value, is_fragile};
pub use function::Function;
pub use history::History;
pub use ids::{CalleeId, NoteId, ObjectId};
pub use known::Known;
pub use node::{Args, Node, Value};
pub use op::{
    Access, AtomicOp, Builtin, Call, Fence, Fences, Geometry, Intrinsic, Math, Op, Order, Query, Scope, Wait, WaveOp,
};
pub use phase::Phase;
pub use signature::{
    Callee, Contents, Field, Format, Frame, Handle, Loss, Note, Object, Param, ParamKind, Part, Print, Qualifiers,
    Signature, Source, Vocabulary,
};
pub use ssa::SsaBuilder;
pub use traits::Traits;
pub use types::{Element, Scalar, Space, Type, little_endian};
pub use verify::{Promises, Violation, verify};
