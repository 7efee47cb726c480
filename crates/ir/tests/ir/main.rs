//! The IR crate's tests.

mod dialects;
mod editing;
mod linking;
mod reading;
mod refusals;

use wavelane_ir::{Module, print_function, read};

const TEXT: &str = include_str!("inputs/everything.ll");
const BITCODE: &[u8] = include_bytes!("inputs/everything.bc");

fn module(text: &str) -> Module {
    read(text.as_bytes()).unwrap_or_else(|error| panic!("{error}"))
}

/// The instructions of the function `f`, each without the name of its result.
fn body(module: &Module) -> Vec<String> {
    let printed = print_function(module, &module.functions[module.find_function("f").expect("a function `f`")]);
    let instructions = printed.lines().filter_map(|line| line.strip_prefix("  "));
    instructions.map(|line| line.split_once(" = ").map_or(line, |(_, rest)| rest).to_owned()).collect()
}
