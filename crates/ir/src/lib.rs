//! LLVM IR as compact data, with its readers, verifier and printer.
