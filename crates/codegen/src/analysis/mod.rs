//! Facts about IR functions that several stages need.

mod cycles;
mod layout;
mod routes;
mod tree;
mod uniformity;

pub use layout::{Cycle, CycleData, Layout, Node, NodeKind};
pub use routes::Routes;
pub use uniformity::Uniformity;
