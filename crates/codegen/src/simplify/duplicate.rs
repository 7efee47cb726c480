//! Gives some of a block's predecessors their own copy of it, as jump threading and loop rotation do.

use smallvec::SmallVec;
use wavelane_ir::{Block, EntityRef, Function, Opcode, Payload, Types, Value};

use super::graph::{Graph, MAX_SEARCHED_EDGES, set_jump};
use super::ssa;

/// Whether `block` and its neighbours have few enough edges for [`Duplicator::copy_for`] to search them.
pub(super) fn has_few_edges(function: &Function, graph: &Graph, block: Block) -> bool {
    let few = |blocks: &[Block]| blocks.len() <= MAX_SEARCHED_EDGES;
    let (sources, targets) = (graph.predecessors.of(block), function.successors(block));
    few(sources)
        && few(targets)
        && sources.iter().all(|&source| few(function.successors(source)))
        && targets.iter().all(|&target| few(graph.predecessors.of(target)))
}

/// While this lives, the values of the blocks to be copied reach other blocks through variables.
pub(super) struct Duplicator<'a> {
    pub function: &'a mut Function,
    variables: Vec<Value>,
    /// For each value of the block being copied, its counterpart.
    copies: Vec<Option<Value>>,
}

impl<'a> Duplicator<'a> {
    pub fn new(function: &'a mut Function, types: &Types, blocks: impl Iterator<Item = Block>) -> Self {
        let mut homes = vec![None; function.value_count()];
        for block in blocks {
            function.instructions(block).iter().for_each(|instruction| homes[instruction.index()] = Some(block));
        }
        let mut variable_of = vec![None; function.value_count()];
        let mut demoted = Vec::new();
        // Loads for phis, which belong at the end of the predecessor.
        let mut late_loads = Vec::new();
        for block in function.blocks() {
            for instruction in std::mem::take(function.instructions_mut(block)) {
                let is_phi = function.opcode(instruction) == Opcode::Phi;
                for index in 0..function.operands(instruction).len() {
                    let operand = function.operand(instruction, index);
                    let user = if is_phi { function.phi_blocks(instruction)[index] } else { block };
                    let Some(home) = homes[operand.index()].filter(|&home| home != user) else { continue };
                    let variable = *variable_of[operand.index()].get_or_insert_with(|| {
                        let variable = ssa::new_variable(function, types, function.ty(operand));
                        demoted.push((home, operand, variable));
                        variable
                    });
                    let (ty, access) = ssa::variable_access(function, variable);
                    let payload = Payload::Memory(access);
                    let load = function.create(Opcode::Load, ty, &[variable], payload, function.origin(instruction));
                    function.operands_mut(instruction)[index] = load;
                    if is_phi { late_loads.push((user, load)) } else { function.instructions_mut(block).push(load) }
                }
                function.instructions_mut(block).push(instruction);
            }
        }
        for (block, load) in late_loads {
            function.insert_before_terminator(block).place(load);
        }
        for &(block, value, variable) in &demoted {
            let (_, access) = ssa::variable_access(function, variable);
            function.insert_before_terminator(block).store(value, variable, access);
        }
        Self { function, variables: demoted.iter().map(|&(.., variable)| variable).collect(), copies: Vec::new() }
    }

    /// Sends `sources` to a copy of `block`, which jumps to `only_target` if there is one.
    pub fn copy_for(&mut self, block: Block, sources: &[Block], only_target: Option<Block>) {
        let (function, copies) = (&mut *self.function, &mut self.copies);
        copies.resize(function.value_count(), None);
        let copy = function.add_block();
        let originals: SmallVec<[Value; 16]> = function.instructions(block).into();
        for &original in &originals {
            let duplicate = function.duplicate(original);
            if function.opcode(original) == Opcode::Phi {
                function.retain_phi_incoming(duplicate, |source, _| sources.contains(&source));
                function.retain_phi_incoming(original, |source, _| !sources.contains(&source));
            } else {
                function
                    .operands_mut(duplicate)
                    .iter_mut()
                    .for_each(|operand| *operand = counterpart(copies, *operand));
            }
            function.instructions_mut(copy).push(duplicate);
            copies[original.index()] = Some(duplicate);
        }
        if let Some(target) = only_target {
            set_jump(function, copy, target);
        }
        let mut targets: SmallVec<[Block; 4]> = function.successors(copy).into();
        targets.sort_unstable();
        targets.dedup();
        for target in targets {
            for index in 0..function.phis(target).len() {
                let phi = function.instructions(target)[index];
                let value = function.phi_value(phi, block).expect("a phi has an entry for each predecessor");
                function.add_phi_incoming(phi, copy, counterpart(copies, value));
            }
        }
        sources.iter().for_each(|&source| function.replace_successor(source, block, copy));
        originals.iter().for_each(|original| copies[original.index()] = None);
    }

    /// Restores SSA form, and returns the new graph.
    pub fn finish(self) -> Graph {
        self.function.remove_unreachable_blocks();
        let graph = Graph::new(self.function);
        ssa::promote(self.function, &graph, &self.variables);
        graph
    }
}

/// What stands for `value` in a copy of the code around it.
pub(super) fn counterpart(copies: &[Option<Value>], value: Value) -> Value {
    copies.get(value.index()).copied().flatten().unwrap_or(value)
}
