//! DirectX shaders: Direct3D 9 bytecode, DXBC and DXIL. **Internal: this crate has no stable API.**

mod bytes;
pub mod container;
mod d3d9;
mod dxbc;
mod dxil;
mod explain;
mod explanation;
mod lift;
mod page;
mod profile;
mod program;

pub use explain::explain;
pub use lift::Lifted;
pub use profile::{Profile, Stage};
pub use program::Program;
