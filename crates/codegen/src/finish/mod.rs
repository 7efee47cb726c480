//! The last stage: from instructions in physical registers to bytes that keep the hardware's rules.

mod code;

pub use code::{Code, Facts, Finished, Fixup, FixupKind, Note};
