//! Runs small assembly kernels on the emulator.

mod dispatch;
mod harness;
mod instructions;
mod matrix;
mod stops;
