//! Assembly text in LLVM's syntax.

mod listing;
mod names;
mod print;
mod print_modifiers;
mod simm16;

pub(crate) use listing::{Listing, quoted};
pub use print::{Printed, print};
