//! What the three lifters share. Each makes scalar operations, and accesses at byte offsets.

pub mod elements;
pub mod emitter;
pub mod formulas;
pub mod nesting;
pub mod packing;
pub mod ports;
pub mod resources;
pub mod rules;
pub mod stages;
pub mod types;

use gpudec_ir::shader::Shader;

pub struct Lifted {
    pub shader: Shader,
    /// What the reader of the source should know.
    pub notes: Vec<String>,
}
