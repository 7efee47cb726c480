//! Runs LLVM IR kernels with lanes in lockstep.
