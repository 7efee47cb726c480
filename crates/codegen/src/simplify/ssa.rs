//! Turns variables into SSA values, with phis at the iterated dominance frontiers of their stores.
//!
//! A variable is an `alloca` that only loads and stores of its own type name. Passes that copy blocks repair SSA form
//! by moving values into variables first. Where the phis would not be linear in number, variables stay in memory.

use smallvec::SmallVec;
use wavelane_ir::{AddressSpace, Block, EntityRef, Function, MemoryAccess, Opcode, Origin, Payload, Replacements};
use wavelane_ir::{Type, Types, Value};

use super::graph::Graph;

const NO_VARIABLE: u32 = u32::MAX;
/// The frontier entries and phi operands that each instruction of the function pays for.
const BUDGET_PER_INSTRUCTION: usize = 32;
const BASE_BUDGET: usize = 1 << 16;

/// A new variable, which is in no block.
pub(super) fn new_variable(function: &mut Function, types: &Types, element: Type) -> Value {
    let one = function.const_int(Type::I32, 1);
    let payload = Payload::Alloca { element, align: types.align(element) };
    function.create(Opcode::Alloca, Type::pointer(AddressSpace::PRIVATE), &[one], payload, Origin::default())
}

/// The type of a variable, and the access that reads or writes it.
pub(super) fn variable_access(function: &Function, variable: Value) -> (Type, MemoryAccess) {
    let Payload::Alloca { element, align } = function.payload(variable) else {
        unreachable!("a variable is an alloca")
    };
    (element, MemoryAccess::plain(align))
}

/// Replaces the loads and stores of `variables`, which came from [`new_variable`].
pub(super) fn promote(function: &mut Function, graph: &Graph, variables: &[Value]) {
    let mut numbers = vec![NO_VARIABLE; function.value_count()];
    for (number, variable) in (0..).zip(variables) {
        numbers[variable.index()] = number;
    }
    let mut promotion = Promotion { function, graph, variables, numbers, phis: Vec::new() };
    promotion.place_phis();
    promotion.rename();
    let left = variables.iter().filter(|variable| promotion.numbers[variable.index()] == NO_VARIABLE);
    promotion.function.instructions_mut(Block::ENTRY).splice(..0, left.copied());
}

struct Promotion<'a> {
    function: &'a mut Function,
    graph: &'a Graph,
    variables: &'a [Value],
    /// For each value, its position in `variables`.
    numbers: Vec<u32>,
    /// For each block, its new phis with the numbers of their variables.
    phis: Vec<Vec<(Value, u32)>>,
}

impl Promotion<'_> {
    /// The number of the variable that `instruction` loads or stores.
    fn accessed(&self, instruction: Value) -> Option<usize> {
        let number = self.numbers[self.function.pointer_operand(instruction)?.index()];
        (number != NO_VARIABLE).then_some(number as usize)
    }

    /// Each block's dominance frontier; `None` once they outgrow the budget.
    fn frontiers(&self, budget: &mut usize) -> Option<Vec<SmallVec<[Block; 4]>>> {
        let Graph { predecessors, dominators } = self.graph;
        let mut frontiers = vec![SmallVec::<[Block; 4]>::new(); self.function.block_count()];
        for join in self.function.blocks() {
            for &(mut block) in predecessors.of(join) {
                while block != dominators.parent(join) && frontiers[block.index()].last() != Some(&join) {
                    *budget = budget.checked_sub(1)?;
                    frontiers[block.index()].push(join);
                    block = dominators.parent(block);
                }
            }
        }
        Some(frontiers)
    }

    /// For each variable, the blocks that store it; none if every load follows a store in its own block.
    fn storing_blocks(&self) -> Vec<SmallVec<[Block; 4]>> {
        let mut stores = vec![SmallVec::<[Block; 4]>::new(); self.variables.len()];
        let mut crosses_blocks = vec![false; self.variables.len()];
        for block in self.function.blocks() {
            for &instruction in self.function.instructions(block) {
                match self.accessed(instruction).filter(|&number| stores[number].last() != Some(&block)) {
                    Some(number) if self.function.opcode(instruction) == Opcode::Store => stores[number].push(block),
                    Some(number) => crosses_blocks[number] = true,
                    None => {}
                }
            }
        }
        stores.iter_mut().zip(crosses_blocks).filter(|(_, crosses)| !crosses).for_each(|(blocks, _)| blocks.clear());
        stores
    }

    fn place_phis(&mut self) {
        let mut budget = BASE_BUDGET + BUDGET_PER_INSTRUCTION * self.function.instruction_count();
        let frontiers = self.frontiers(&mut budget).unwrap_or_default();
        self.phis = vec![Vec::new(); self.function.block_count()];
        let mut last_variable = vec![NO_VARIABLE; self.function.block_count()];
        let mut joins = Vec::new();
        for (number, mut pending) in (0..).zip(self.storing_blocks()) {
            let variable = self.variables[number as usize];
            joins.clear();
            while budget > 0
                && let Some(block) = pending.pop()
            {
                budget = budget.saturating_sub(1 + frontiers[block.index()].len());
                for &join in &frontiers[block.index()] {
                    if std::mem::replace(&mut last_variable[join.index()], number) != number {
                        budget = budget.saturating_sub(self.graph.predecessors.of(join).len());
                        joins.push(join);
                        pending.push(join);
                    }
                }
            }
            if !pending.is_empty() {
                self.numbers[variable.index()] = NO_VARIABLE;
                continue;
            }
            let (ty, _) = variable_access(self.function, variable);
            for &join in &joins {
                let origin = self.function.origin(self.function.instructions(join)[0]);
                let payload = self.function.add_targets(&[]);
                self.phis[join.index()].push((self.function.create(Opcode::Phi, ty, &[], payload, origin), number));
            }
        }
    }

    /// Walks the dominator tree with the current value of each variable.
    fn rename(&mut self) {
        let undefined = |&variable: &Value| self.function.const_undef(variable_access(self.function, variable).0);
        let mut current: Vec<Value> = self.variables.iter().map(undefined).collect();
        // What each assignment overwrote, and the block below which it holds.
        let mut overwritten: Vec<(Block, usize, Value)> = Vec::new();
        let mut last_source = vec![None; self.function.block_count()];
        let mut replacements = Replacements::new();
        for &block in self.graph.dominators.preorder() {
            while let Some((_, number, value)) =
                overwritten.pop_if(|(scope, ..)| !self.graph.dominators.dominates(*scope, block))
            {
                current[number] = value;
            }
            for &(phi, number) in &self.phis[block.index()] {
                overwritten.push((block, number as usize, std::mem::replace(&mut current[number as usize], phi)));
            }
            let mut instructions = std::mem::take(self.function.instructions_mut(block));
            instructions.retain(|&instruction| {
                let Some(number) = self.accessed(instruction) else { return true };
                if self.function.opcode(instruction) == Opcode::Store {
                    let stored = self.function.operand(instruction, 0);
                    overwritten.push((block, number, std::mem::replace(&mut current[number], stored)));
                } else {
                    replacements.replace(instruction, current[number]);
                }
                false
            });
            instructions.splice(..0, self.phis[block.index()].iter().map(|&(phi, _)| phi));
            *self.function.instructions_mut(block) = instructions;
            for index in 0..self.function.successors(block).len() {
                let successor = self.function.successors(block)[index];
                if last_source[successor.index()].replace(block) != Some(block) {
                    for &(phi, number) in &self.phis[successor.index()] {
                        self.function.add_phi_incoming(phi, block, current[number as usize]);
                    }
                }
            }
        }
        replacements.apply(self.function);
    }
}
