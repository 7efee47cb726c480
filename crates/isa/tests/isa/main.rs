//! Tests of the instruction set and of code objects. `cargo xtask opcodes` and `objects` compare both with LLVM.

mod assembly;
mod code_objects;
mod instructions;
mod mutation;
mod random;
mod sample;
mod targets;

use wavelane_isa::Target;

fn target(id: &str) -> Target {
    Target::parse(id).unwrap()
}
