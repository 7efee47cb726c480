//! Compiles LLVM IR to AMD GPU machine code.

pub mod finish;
