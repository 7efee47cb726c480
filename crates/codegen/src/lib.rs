//! Compiles LLVM IR to AMD GPU machine code.
