//! What the passes ask about the control-flow graph.

use wavelane_ir::{Block, EntityRef, Function, Intrinsic, Opcode, Predecessors, Value};

use crate::analysis::{Cycle, Dominators, Layout};

/// A pass leaves alone a block with more edges than this if it would have to search them for each change.
pub(super) const MAX_SEARCHED_EDGES: usize = 64;
/// Passes leave deeper cycles alone, where their work or the phis that they add could grow quadratically.
pub(super) const MAX_CYCLE_DEPTH: u32 = 16;

/// The predecessors and dominators of a function whose blocks are all reachable.
pub(super) struct Graph {
    pub predecessors: Predecessors,
    pub dominators: Dominators,
}

impl Graph {
    pub fn new(function: &Function) -> Self {
        let predecessors = Predecessors::new(function);
        Self { dominators: Dominators::new(function, &predecessors), predecessors }
    }

    /// Whether an edge that closes a cycle leads to `block`.
    pub fn is_header(&self, block: Block) -> bool {
        self.predecessors.of(block).iter().any(|&source| self.dominators.leads_back(source, block))
    }

    pub fn has_cycles(&self) -> bool {
        self.dominators.preorder().iter().any(|&block| self.is_header(block))
    }

    /// The condition that holds, or fails, whenever the only edge into `block` is taken.
    pub fn entry_condition(&self, function: &Function, block: Block) -> Option<(Value, bool)> {
        let &[source] = self.predecessors.of(block) else { return None };
        edge_condition(function, source, block)
    }
}

/// The condition that `from` branches on, and the truth with which it goes to `to`.
pub(super) fn edge_condition(function: &Function, from: Block, to: Block) -> Option<(Value, bool)> {
    let branch = function.terminator(from);
    match (function.opcode(branch), function.targets(branch)) {
        (Opcode::CondBr, &[if_true, if_false]) if if_true != if_false => {
            Some((function.operand(branch, 0), to == if_true))
        }
        _ => None,
    }
}

/// The block that a conditional branch or a switch chooses when its operand is the constant `selector`.
pub(super) fn chosen_target(function: &Function, branch: Value, selector: Value) -> Option<Block> {
    let targets = function.targets(branch);
    match (function.opcode(branch), function.opcode(selector)) {
        (Opcode::CondBr, Opcode::Int) => Some(targets[usize::from(function.is_zero(selector))]),
        (Opcode::Switch, Opcode::Int | Opcode::WideInt) => {
            let case = function.operands(branch)[1..].iter().position(|&case| case == selector);
            Some(targets[case.map_or(0, |index| index + 1)])
        }
        _ => None,
    }
}

/// Turns the terminator of `block` into a jump. The phis of the blocks that lose an edge are not changed.
pub(crate) fn set_jump(function: &mut Function, block: Block, target: Block) {
    let payload = function.add_targets(&[target]);
    function.rewrite(function.terminator(block), Opcode::Br, &[], payload);
}

/// Every instruction that is in a block.
pub(crate) fn all_instructions(function: &Function) -> impl Iterator<Item = Value> + '_ {
    function.blocks().flat_map(|block| function.instructions(block)).copied()
}

/// Whether what the instruction computes can depend on which lanes run it together.
pub(super) fn observes_lanes(function: &Function, instruction: Value) -> bool {
    use Intrinsic::*;
    match function.opcode(instruction) {
        Opcode::Intrinsic(SBarrier | SBarrierSignal | SBarrierWait | SchedBarrier | SchedGroupBarrier | IglpOpt) => {
            false
        }
        Opcode::Intrinsic(intrinsic) => intrinsic.is_convergent(),
        opcode => matches!(opcode, Opcode::Call | Opcode::CallIndirect | Opcode::InlineAsm),
    }
}

/// Lanes run a block together once per iteration of the cycles around it. So an edge that a cycle depends on must
/// stay, even if no lane takes it, when the cycle has an instruction that observes lanes.
pub(super) struct CycleGuard {
    pub layout: Layout,
    is_observed: Vec<bool>,
    /// Whether a cycle around this one is observed.
    is_within_observed: Vec<bool>,
}

impl CycleGuard {
    pub fn new(function: &Function) -> Self {
        let layout = Layout::new(function);
        let mut is_observed = vec![false; layout.cycle_count()];
        for (node, block) in layout.blocks().filter(|&(node, _)| layout.cycle_of(node) != Cycle::FUNCTION) {
            let observes = function.instructions(block).iter().any(|&value| observes_lanes(function, value));
            is_observed[layout.cycle_of(node).index()] |= observes;
        }
        for cycle in layout.cycles().rev() {
            let [inner, outer] = [cycle, layout.cycle(cycle).parent].map(Cycle::index);
            is_observed[outer] |= is_observed[inner];
        }
        let mut is_within_observed = vec![false; layout.cycle_count()];
        for cycle in layout.cycles().filter(|&cycle| layout.cycle(cycle).parent != Cycle::FUNCTION) {
            let outer = layout.cycle(cycle).parent.index();
            is_within_observed[cycle.index()] = is_observed[outer] || is_within_observed[outer];
        }
        Self { layout, is_observed, is_within_observed }
    }

    /// Whether some paths through `block` may be made to go only to its successor `target`.
    pub fn allows_shortcut(&self, block: Block, target: Block) -> bool {
        let (Some(from), Some(to)) = (self.layout.node_of(block), self.layout.node_of(target)) else { return false };
        let mut cycle = self.layout.cycle_of(from);
        while !self.layout.contains(cycle, to) {
            if self.is_observed[cycle.index()] {
                return false;
            }
            cycle = self.layout.cycle(cycle).parent;
        }
        // The other edge may be this cycle's only way back to the header of one around it.
        !self.is_within_observed[cycle.index()]
    }
}
