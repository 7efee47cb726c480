//! The verifier: checks everything that later stages rely on without checking.

mod dominance;
mod intrinsic;
mod types;

use cranelift_entity::EntityRef;

use crate::{Block, Error, Function, Module, Opcode, Payload, Predecessors, Value};
use dominance::Dominance;

/// Verifies every body in the module.
pub fn verify(module: &Module) -> Result<(), Error> {
    module.functions.values().try_for_each(|function| verify_function(module, function))
}

/// Checks the types, the shape of the blocks, the phis and dominance. The body need not be in the module.
///
/// An empty block that nothing refers to is allowed: a pass may leave one behind.
pub fn verify_function(module: &Module, function: &Function) -> Result<(), Error> {
    if !function.has_body() {
        return Ok(());
    }
    check(module, function).map_err(|(instruction, problem)| {
        let name = &module.declarations[function.id].name;
        let subject = match function.value_name(instruction) {
            Some(result) => format!("%{} = {}", result.escape_debug(), function.opcode(instruction).mnemonic()),
            None => function.opcode(instruction).mnemonic().to_owned(),
        };
        Error::new(function.line(instruction), format!("invalid `{subject}` in function {name:?}: {problem}"))
    })
}

/// An instruction and what is wrong with it.
type Fault = (Value, String);

/// Where a value is defined: its block, and its position from 1. Arguments and constants come before everything.
#[derive(Clone, Copy, PartialEq)]
struct Place {
    block: Block,
    position: u32,
}

const UNPLACED: Place = Place { block: Block::ENTRY, position: 0 };

fn check(module: &Module, function: &Function) -> Result<(), Fault> {
    let places = check_blocks(function)?;
    let predecessors = Predecessors::new(function);
    let dominance = Dominance::new(function, &predecessors);
    let is_available = |operand: Value, user: Place| match places.get(operand.index()) {
        Some(&UNPLACED) => !function.opcode(operand).is_instruction(),
        Some(place) if place.block == user.block => place.position < user.position,
        Some(place) => dominance.dominates(place.block, user.block),
        None => false,
    };
    // For each block, the last phi that had an entry for it.
    let mut last_phi = vec![None; function.block_count()];
    for block in function.blocks() {
        for &instruction in function.instructions(block) {
            let unavailable = if function.opcode(instruction) == Opcode::Phi {
                for source in function.phi_blocks(instruction) {
                    last_phi[source.index()] = Some(instruction);
                }
                let sources = predecessors.of(block);
                if sources.len() != function.operands(instruction).len()
                    || sources.iter().any(|source| last_phi[source.index()] != Some(instruction))
                    || block == Block::ENTRY
                {
                    return Err((instruction, "it must have one entry for each predecessor of its block".into()));
                }
                let mut incoming = function.phi_incoming(instruction);
                incoming
                    .find(|&(block, value)| !is_available(value, Place { block, position: u32::MAX }))
                    .map(|it| it.1)
            } else {
                let place = places[instruction.index()];
                function.operands(instruction).iter().copied().find(|&operand| !is_available(operand, place))
            };
            if let Some(operand) = unavailable {
                let name = function.value_name(operand).unwrap_or_else(|| operand.to_string());
                let problem = format!("the definition of %{} does not dominate this use", name.escape_debug());
                return Err((instruction, problem));
            }
            types::check(module, function, instruction).map_err(|problem| (instruction, problem))?;
        }
    }
    Ok(())
}

/// Checks the order of the instructions in each block and the blocks that they name, and returns their places.
fn check_blocks(function: &Function) -> Result<Vec<Place>, Fault> {
    let mut places = vec![UNPLACED; function.value_count()];
    for block in function.blocks() {
        let instructions = function.instructions(block);
        let mut previous = Opcode::Phi;
        for (position, &instruction) in (1..).zip(instructions) {
            let opcode = function.opcode(instruction);
            let is_phi = matches!(opcode, Opcode::Phi);
            let is_missing = |target: &Block| function.blocks.get(*target).is_none_or(|it| it.instructions.is_empty());
            let has_targets = matches!(function.payload(instruction), Payload::Blocks(_));
            let problem = if !opcode.is_instruction() || places[instruction.index()] != UNPLACED {
                "it is no instruction, or is listed twice"
            } else if is_phi && !matches!(previous, Opcode::Phi) {
                "phis must come first in their block"
            } else if opcode.is_terminator() != (position as usize == instructions.len()) {
                "a block must have one terminator, at its end"
            } else if has_targets && function.targets(instruction).iter().any(is_missing) {
                "it names a block that does not exist"
            } else if has_targets && !is_phi && function.targets(instruction).contains(&Block::ENTRY) {
                "nothing may branch to the entry block"
            } else {
                places[instruction.index()] = Place { block, position };
                previous = opcode;
                continue;
            };
            return Err((instruction, problem.into()));
        }
    }
    Ok(places)
}
