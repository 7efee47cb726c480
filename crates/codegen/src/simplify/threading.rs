//! Jump threading: an edge that decides the branch of the block it leads to goes straight to that branch's target.
//!
//! It saves a divergent wave from joining its lanes only to part them again by a flag.

use smallvec::SmallVec;
use wavelane_ir::{Block, Function, Opcode, Types, Value};

use super::combine::compare_constants;
use super::duplicate::{Duplicator, has_few_edges};
use super::graph::{CycleGuard, Graph, MAX_CYCLE_DEPTH, chosen_target, edge_condition};

/// How many dominators are searched for an earlier branch on the same condition.
const MAX_DOMINATORS: usize = 6;

/// Edges into `block` that all go on to `target`.
struct Thread {
    block: Block,
    target: Block,
    sources: SmallVec<[Block; 4]>,
}

/// Returns whether anything changed.
pub(super) fn run(function: &mut Function, types: &Types, graph: &mut Graph) -> bool {
    let mut threads: Vec<Thread> = Vec::new();
    for &block in graph.dominators.preorder() {
        if !only_branches(function, block) || graph.is_header(block) || !has_few_edges(function, graph, block) {
            continue;
        }
        let first = threads.len();
        for &source in graph.predecessors.of(block) {
            let Some(target) = decided_target(function, graph, source, block) else { continue };
            match threads[first..].iter_mut().find(|thread| thread.target == target) {
                Some(thread) => thread.sources.push(source),
                None => threads.push(Thread { block, target, sources: SmallVec::from_slice(&[source]) }),
            }
        }
    }
    if threads.is_empty() {
        return false;
    }
    let guard = CycleGuard::new(function);
    threads.retain(|thread| {
        let cycle = guard.layout.node_of(thread.block).map(|node| guard.layout.cycle(guard.layout.cycle_of(node)));
        cycle.is_some_and(|cycle| cycle.depth <= MAX_CYCLE_DEPTH) && guard.allows_shortcut(thread.block, thread.target)
    });
    if threads.is_empty() {
        return false;
    }
    let mut duplicator = Duplicator::new(function, types, threads.iter().map(|thread| thread.block));
    for thread in &threads {
        duplicator.copy_for(thread.block, &thread.sources, Some(thread.target));
    }
    *graph = duplicator.finish();
    true
}

/// Whether `block` holds only phis, a conditional terminator and perhaps the comparison for it.
fn only_branches(function: &Function, block: Block) -> bool {
    function.successors(block).len() > 1
        && match function.instructions(block)[function.phis(block).len()..] {
            [_] => true,
            [comparison, branch] => {
                matches!(function.opcode(comparison), Opcode::ICmp(_)) && function.operand(branch, 0) == comparison
            }
            _ => false,
        }
}

/// Where `block` goes when it is entered from `source`.
fn decided_target(function: &mut Function, graph: &Graph, source: Block, block: Block) -> Option<Block> {
    let incoming = |value: Value| match function.opcode(value) {
        Opcode::Phi if function.phis(block).contains(&value) => function.phi_value(value, source).unwrap_or(value),
        _ => value,
    };
    let branch = function.terminator(block);
    let selector = function.operand(branch, 0);
    let truth = match (function.opcode(selector), function.operands(selector)) {
        (Opcode::ICmp(predicate), &[left, right]) if function.instructions(block).contains(&selector) => {
            compare_constants(function, predicate, incoming(left), incoming(right))?
        }
        _ if function.is_constant(incoming(selector)) => return chosen_target(function, branch, incoming(selector)),
        _ => known_on_edge(function, graph, incoming(selector), source, block)?,
    };
    let selector = function.const_bool(truth);
    chosen_target(function, branch, selector)
}

/// The truth of `condition` on an edge, if a branch on the way there has tested it.
fn known_on_edge(function: &Function, graph: &Graph, condition: Value, from: Block, to: Block) -> Option<bool> {
    let dominators = std::iter::successors(Some(from), |&block| Some(graph.dominators.parent(block)));
    let earlier = dominators.take(MAX_DOMINATORS).filter_map(|block| graph.entry_condition(function, block));
    edge_condition(function, from, to)
        .into_iter()
        .chain(earlier)
        .find(|&(tested, _)| tested == condition)
        .map(|(_, truth)| truth)
}
