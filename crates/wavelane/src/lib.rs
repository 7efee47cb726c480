//! An AMDGPU compiler back end, emulator and checker that needs no LLVM.
