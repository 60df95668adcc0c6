//! The container of DXBC and DXIL shaders, which is a list of named parts.

mod parts;
pub(crate) mod reflection;
pub(crate) mod root_signature;
mod search;
pub(crate) mod signatures;

pub(crate) use self::parts::Container;
pub use self::search::{is_shader, search};
