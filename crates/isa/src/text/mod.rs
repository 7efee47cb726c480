//! Assembly text in LLVM's syntax.

mod assembler;
mod listing;
mod names;
mod parse_inst;
mod parse_modifiers;
mod parse_operand;
mod print;
mod print_modifiers;
mod scanner;
mod simm16;

pub use assembler::{Assembly, assemble, parse};
pub(crate) use listing::{Listing, quoted};
pub use print::{Printed, print};
