//! Moves what does not change in a loop to the block before it.

use wavelane_ir::{EntityRef, Function, Opcode, Value};

use super::Loop;
use crate::analysis::aliasing::reads_unchanged_memory;
use crate::analysis::{Cycle, Layout, Node};
use crate::simplify::combine::is_pure;
use crate::simplify::graph::{Graph, MAX_CYCLE_DEPTH, MAX_SEARCHED_EDGES};

/// Returns whether anything moved. It may add blocks.
pub(in crate::simplify) fn hoist_invariants(function: &mut Function, layout: &Layout, graph: &Graph) -> bool {
    let all_cycles = std::iter::once(Cycle::FUNCTION).chain(layout.cycles());
    let loops: Vec<Option<Loop>> = all_cycles
        .map(|cycle| {
            Loop::new(layout, graph, cycle).filter(|found| function.successors(found.entry).len() <= MAX_SEARCHED_EDGES)
        })
        .collect();
    let mut hoisted: Vec<Vec<Value>> = vec![Vec::new(); loops.len()];
    let mut homes = vec![Node::ENTRY; function.value_count()];
    for (node, block) in layout.blocks() {
        let mut instructions = std::mem::take(function.instructions_mut(block));
        // A load may leave only the loop that is sure to run it.
        let mut is_certain = layout.cycle_headed_by(node).is_some();
        instructions.retain(|&instruction| {
            let levels = match is_pure(function, instruction) {
                true => MAX_CYCLE_DEPTH,
                false => u32::from(is_certain && reads_unchanged_memory(function, instruction)),
            };
            is_certain &= function.opcode(instruction) == Opcode::Store || !function.has_side_effects(instruction);
            let is_invariant = |cycle: &Cycle| {
                loops[cycle.index()].is_some()
                    && function
                        .operands(instruction)
                        .iter()
                        .all(|operand| !layout.contains(*cycle, homes[operand.index()]))
            };
            let around = std::iter::successors(Some(layout.cycle_of(node)), |&cycle| Some(layout.cycle(cycle).parent));
            let outermost = around.take(levels as usize).take_while(is_invariant).last();
            homes[instruction.index()] = outermost.map_or(node, |cycle| layout.cycle(cycle).enter());
            outermost.map(|cycle| hoisted[cycle.index()].push(instruction)).is_none()
        });
        *function.instructions_mut(block) = instructions;
    }
    let any_moved = hoisted.iter().any(|instructions| !instructions.is_empty());
    for (found, instructions) in loops.into_iter().zip(hoisted).filter(|(_, instructions)| !instructions.is_empty()) {
        let Some(Loop { entry, header, .. }) = found else { continue };
        let preheader = if function.successors(entry).len() == 1 { entry } else { function.split_edge(entry, header) };
        let mut cursor = function.insert_before_terminator(preheader);
        instructions.into_iter().for_each(|instruction| _ = cursor.place(instruction));
    }
    any_moved
}
