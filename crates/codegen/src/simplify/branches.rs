//! Tidies the graph: folds decided branches, merges straight runs of blocks, and bypasses blocks that only jump.

use smallvec::SmallVec;
use wavelane_ir::{Block, EntityRef, Function, Opcode, Predecessors, Replacements, Value};

use super::graph::{CycleGuard, Graph, MAX_SEARCHED_EDGES, chosen_target, set_jump};

/// Each round can uncover work for another, but later ones find little.
const MAX_ROUNDS: usize = 3;

/// Keeps `graph` up to date. Returns whether a branch was folded, which takes entries from phis.
pub(super) fn tidy(function: &mut Function, graph: &mut Graph) -> bool {
    let mut any_folded = false;
    for _ in 0..MAX_ROUNDS {
        let folded = fold_branches(function);
        if folded {
            graph.predecessors = Predecessors::new(function);
        }
        let merged = merge_blocks(function, &graph.predecessors) || folded;
        if merged {
            *graph = Graph::new(function);
        }
        let bypassed = bypass_jumps(function, graph);
        if bypassed {
            *graph = Graph::new(function);
        }
        any_folded |= folded;
        if !bypassed && !folded {
            break;
        }
    }
    any_folded
}

/// Turns branches that can go only one way into jumps.
fn fold_branches(function: &mut Function) -> bool {
    let mut guard = None;
    let mut jumps = Vec::new();
    for block in function.blocks() {
        let branch = function.terminator(block);
        let (Some(&selector), [first, others @ ..]) = (function.operands(branch).first(), function.targets(branch))
        else {
            continue;
        };
        if others.iter().all(|other| other == first) {
            jumps.push((block, *first));
        } else if let Some(target) = chosen_target(function, branch, selector)
            && guard.get_or_insert_with(|| CycleGuard::new(function)).allows_shortcut(block, target)
        {
            jumps.push((block, target));
        }
    }
    if jumps.is_empty() {
        return false;
    }
    jumps.iter().for_each(|&(block, target)| set_jump(function, block, target));
    remove_stale_edges(function);
    true
}

/// After branches have lost targets, drops the phi entries and the blocks that no edge accounts for.
pub(crate) fn remove_stale_edges(function: &mut Function) {
    let predecessors = Predecessors::new(function);
    for block in function.blocks() {
        let sources = predecessors.of(block);
        for index in 0..function.phis(block).len() {
            let phi = function.instructions(block)[index];
            if function.operands(phi).len() != sources.len() {
                function.retain_phi_incoming(phi, |source, _| sources.binary_search(&source).is_ok());
            }
        }
    }
    function.remove_unreachable_blocks();
}

/// Appends to each block that ends in a jump its target, if nothing else leads there.
fn merge_blocks(function: &mut Function, predecessors: &Predecessors) -> bool {
    let only_jumps = |source: Block| function.successors(source).len() == 1;
    let is_absorbed = |block: Block| matches!(*predecessors.of(block), [source] if only_jumps(source));
    let absorbed: Vec<bool> = function.blocks().map(is_absorbed).collect();
    if !absorbed.contains(&true) {
        return false;
    }
    let mut owners: Vec<Block> = function.blocks().collect();
    let mut replacements = Replacements::new();
    for block in function.blocks().filter(|block| !absorbed[block.index()]) {
        while let &[next] = function.successors(block)
            && absorbed[next.index()]
        {
            function.phis(next).iter().for_each(|&phi| replacements.replace(phi, function.operand(phi, 0)));
            let phi_count = function.phis(next).len();
            let moved = std::mem::take(function.instructions_mut(next));
            let instructions = function.instructions_mut(block);
            instructions.pop();
            instructions.extend_from_slice(&moved[phi_count..]);
            owners[next.index()] = block;
        }
    }
    for block in function.blocks() {
        for index in 0..function.phis(block).len() {
            let sources = function.targets_mut(function.instructions(block)[index]);
            sources.iter_mut().for_each(|source| *source = owners[source.index()]);
        }
    }
    replacements.apply(function);
    function.remove_unreachable_blocks();
    true
}

/// Whether `block` only merges values and jumps, and can go without changing a cycle or leaving a phi's user behind.
fn is_bypassable(function: &Function, graph: &Graph, block: Block) -> bool {
    let &[target] = function.successors(block) else { return false };
    let phi_count = function.phis(block).len();
    let is_plain = phi_count == 0 && graph.predecessors.of(block).len() == 1;
    block != Block::ENTRY
        && function.instructions(block).len() == phi_count + 1
        && (is_plain || !graph.dominators.dominates(block, target))
        && !graph.is_header(block)
}

/// Sends the predecessors of blocks that only jump to those blocks' targets.
fn bypass_jumps(function: &mut Function, graph: &Graph) -> bool {
    // These tables are made when the first block to bypass is found.
    let (mut destinations, mut homes, mut is_rerouted): (Vec<Block>, Vec<Block>, Vec<bool>) = Default::default();
    // For each block, the join that it was last found to lead to, and the predecessor of the join that it goes by.
    let mut routes: Vec<Option<(Block, Block)>> = Vec::new();
    for &join in graph.dominators.preorder().iter().rev() {
        let sources = graph.predecessors.of(join);
        // Of two such blocks in a row only one goes in a round, so that the predecessors stay true.
        let is_settled = |block: Block| is_rerouted.get(block.index()) != Some(&true);
        let mut bypassed: SmallVec<[Block; 4]> = sources
            .iter()
            .copied()
            .filter(|&source| is_settled(source) && is_bypassable(function, graph, source))
            .collect();
        if bypassed.is_empty() || destinations.get(join.index()).is_some_and(|&destination| destination != join) {
            continue;
        }
        if destinations.is_empty() {
            (destinations, routes) = (function.blocks().collect(), vec![None; function.block_count()]);
            (is_rerouted, homes) = (vec![false; function.block_count()], function.defining_blocks());
        }
        sources.iter().for_each(|&source| routes[source.index()] = Some((join, source)));
        bypassed.retain(|&mut block| {
            // A phi has one entry for each predecessor, so two routes from one block must bring the same values.
            let is_free = |&source: &Block| match routes[source.index()] {
                Some((known, other)) if known == join && !function.phis(join).is_empty() => {
                    sources.len() <= MAX_SEARCHED_EDGES
                        && function.phis(join).iter().all(|&phi| {
                            value_through(function, &homes, phi, source, block)
                                == value_through(function, &homes, phi, source, other)
                        })
                }
                _ => true,
            };
            let is_free = graph.predecessors.of(block).iter().all(is_free);
            if is_free {
                graph.predecessors.of(block).iter().for_each(|source| routes[source.index()] = Some((join, block)));
                destinations[block.index()] = join;
            }
            is_free
        });
        if !bypassed.is_empty() {
            extend_phis(function, graph, &homes, join, &destinations);
            is_rerouted[join.index()] = true;
        }
    }
    if destinations.iter().zip(function.blocks()).all(|(&destination, block)| destination == block) {
        return false;
    }
    for block in function.blocks() {
        function.successors_mut(block).iter_mut().for_each(|target| *target = destinations[target.index()]);
    }
    function.remove_unreachable_blocks();
    true
}

/// What `phi` receives from `source` by way of `via`, which is `source` itself or a block that only jumps.
fn value_through(function: &Function, homes: &[Block], phi: Value, source: Block, via: Block) -> Option<Value> {
    let value = function.phi_value(phi, via)?;
    if via != source && homes[value.index()] == via { function.phi_value(value, source) } else { Some(value) }
}

/// Gives the phis of `join` entries for the predecessors of the blocks that are bypassed on the way to it.
fn extend_phis(function: &mut Function, graph: &Graph, homes: &[Block], join: Block, destinations: &[Block]) {
    let mut entries: Vec<(Block, Value)> = Vec::new();
    for index in 0..function.phis(join).len() {
        let phi = function.instructions(join)[index];
        entries.clear();
        for (via, value) in function.phi_incoming(phi) {
            if destinations[via.index()] == via {
                entries.push((via, value));
            } else if homes[value.index()] == via {
                entries.extend(function.phi_incoming(value));
            } else {
                entries.extend(graph.predecessors.of(via).iter().map(|&source| (source, value)));
            }
        }
        entries.sort_unstable();
        entries.dedup();
        set_phi_entries(function, phi, &entries);
    }
}

pub(crate) fn set_phi_entries(function: &mut Function, phi: Value, entries: &[(Block, Value)]) {
    let (blocks, values): (SmallVec<[Block; 8]>, SmallVec<[Value; 8]>) = entries.iter().copied().unzip();
    let payload = function.add_targets(&blocks);
    function.rewrite(phi, Opcode::Phi, &values, payload);
}
