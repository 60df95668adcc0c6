//! Facts about a function. Each is computed from it and holds until it changes.

pub mod aliases;
pub mod conditions;
mod dominators;
pub(crate) mod known_bits;
mod layout;
mod linear;
mod live;
mod liveness;
mod loops;
mod marks;
mod phi_facts;
pub(crate) mod products;
mod schedule;
mod uniformity;

pub use dominators::{Dominators, reverse_postorder};
pub use layout::{ControlFlow, Layout};
pub use linear::{Linear, Term};
pub use live::{Live, Users, live_values};
pub use liveness::Liveness;
pub use loops::Loops;
pub(crate) use marks::Marks;
pub use marks::sized;
pub(crate) use phi_facts::refine_phis;
pub use schedule::Schedule;
pub use uniformity::Uniformity;
