//! Moves a loop's test from its top to its bottom, by running a copy of the header before the loop.
//!
//! The old header becomes the latch. All lanes of an iteration still meet in it, so no block sees other lanes.

use wavelane_ir::{Block, EntityRef, Function, Opcode, Types};

use super::Loop;
use crate::analysis::Layout;
use crate::simplify::combine::is_pure;
use crate::simplify::duplicate::{Duplicator, has_few_edges};
use crate::simplify::graph::{Graph, MAX_CYCLE_DEPTH};

/// The most instructions, phis aside, that are copied.
const MAX_HEADER_LENGTH: usize = 12;

/// Returns whether any loop was rotated.
pub(in crate::simplify) fn rotate(function: &mut Function, types: &Types, layout: &Layout, graph: &mut Graph) -> bool {
    let shallow = layout.cycles().filter(|&cycle| layout.cycle(cycle).depth <= MAX_CYCLE_DEPTH);
    let chosen: Vec<(Loop, usize)> = shallow
        .filter_map(|cycle| Loop::new(layout, graph, cycle))
        .filter_map(|found| Some((found, body_position(function, graph, found)?)))
        .collect();
    if chosen.is_empty() {
        return false;
    }
    let use_counts = function.use_counts();
    chosen.iter().for_each(|(found, _)| sink_steps(function, found.header, &use_counts));
    // With edges of their own, neighbouring loops do not disturb each other, and nested ones keep separate headers.
    let preheaders: Vec<_> = chosen.iter().map(|(found, _)| function.split_edge(found.entry, found.header)).collect();
    for &(found, position) in &chosen {
        function.split_edge(found.header, function.successors(found.header)[position]);
    }
    let mut duplicator = Duplicator::new(function, types, chosen.iter().map(|(found, _)| found.header));
    for ((found, _), preheader) in chosen.iter().zip(preheaders) {
        duplicator.copy_for(found.header, &[preheader], None);
    }
    *graph = duplicator.finish();
    true
}

/// Moves what the header computes only for the next iteration to the back edge, lest it need a phi of its own.
fn sink_steps(function: &mut Function, header: Block, use_counts: &[u32]) {
    let phi_count = function.phis(header).len();
    for index in 0..phi_count {
        let phi = function.instructions(header)[index];
        for entry in 0..function.operands(phi).len() {
            let (source, step) = (function.phi_blocks(phi)[entry], function.operand(phi, entry));
            let position = function.instructions(header)[phi_count..].iter().position(|&value| value == step);
            if let Some(position) = position.filter(|_| use_counts[step.index()] == 1 && is_pure(function, step)) {
                function.instructions_mut(header).remove(phi_count + position);
                function.insert_before_terminator(source).place(step);
            }
        }
    }
}

/// Which successor of the header stays in the loop, if the loop can be rotated and needs to be.
fn body_position(function: &Function, graph: &Graph, found: Loop) -> Option<usize> {
    let &[if_true, if_false] = function.successors(found.header) else { return None };
    let leaves = |block| function.successors(block).iter().any(|&target| !found.contains(target));
    let (_, body) = function.instructions(found.header)[function.phis(found.header).len()..].split_last()?;
    let can_copy = |&value| {
        function.opcode(value) != Opcode::Alloca
            && !function.has_side_effects(value)
            && !function.intrinsic(value).is_some_and(|intrinsic| intrinsic.is_convergent())
    };
    (found.contains(if_true) != found.contains(if_false)
        && has_few_edges(function, graph, found.header)
        && !graph.predecessors.of(found.header).iter().any(|&source| source != found.entry && leaves(source))
        && body.len() <= MAX_HEADER_LENGTH
        && body.iter().all(can_copy))
    .then_some(usize::from(found.contains(if_false)))
}
