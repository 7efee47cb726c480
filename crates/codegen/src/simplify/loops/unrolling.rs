//! Unrolls innermost loops that count between constants and leave only at their latch.
//!
//! The copies come first and the original body last, so the values that the loop hands on keep their names.

use wavelane_ir::{AddressSpace, Block, EntityRef, Function, Opcode, Value};

use super::Loop;
use super::counters::count_trips;
use crate::analysis::Layout;
use crate::simplify::branches::set_phi_entries;
use crate::simplify::cost;
use crate::simplify::duplicate::counterpart;
use crate::simplify::graph::{Graph, MAX_SEARCHED_EDGES, set_jump};

/// The most that a loop may cost once it is unrolled fully; more if that may free a private array; and in part.
const FULL_LIMIT: u64 = 400;
const PRIVATE_LIMIT: u64 = 2700;
const PARTIAL_LIMIT: u64 = 240;
const MAX_PARTIAL_FACTOR: u64 = 32;
/// Unrolling may add this many instructions to a function, and as many as it has.
const BASE_GROWTH: u64 = 1 << 14;

#[derive(Clone, Copy, PartialEq)]
pub(in crate::simplify) enum Extent {
    Full,
    /// By a factor of the trip count.
    Partial,
}

/// Returns whether any loop was unrolled.
pub(in crate::simplify) fn unroll(function: &mut Function, layout: &Layout, graph: &Graph, extent: Extent) -> bool {
    let mut budget = BASE_GROWTH + function.instruction_count() as u64;
    let mut plans = Vec::new();
    for found in layout.cycles().filter_map(|cycle| Loop::new(layout, graph, cycle)).filter(Loop::is_innermost) {
        let Some(latch) = only_exit(function, graph, found) else { continue };
        let Some(trips) = count_trips(function, found.entry, found.header, latch) else { continue };
        let instructions = || found.blocks().flat_map(|block| function.instructions(block)).copied();
        let size = instructions().map(|value| u64::from(cost::of(function, value))).sum::<u64>();
        let is_private = |value| {
            function.opcode(value) == Opcode::PtrAdd
                && function.ty(value).address_space() == Some(AddressSpace::PRIVATE)
        };
        let factor = match extent {
            Extent::Full => Some(trips).filter(|&trips| {
                trips == 1
                    || trips.saturating_mul(size)
                        <= if instructions().any(is_private) { PRIVATE_LIMIT } else { FULL_LIMIT }
            }),
            Extent::Partial => {
                (2..=MAX_PARTIAL_FACTOR.min(PARTIAL_LIMIT / size)).rev().find(|&factor| trips.is_multiple_of(factor))
            }
        };
        if let Some(factor) = factor
            && let Some(left) = budget.checked_sub((factor - 1) * instructions().count() as u64)
        {
            budget = left;
            plans.push((found, latch, factor, factor == trips));
        }
    }
    let mut copier = Copier { values: vec![None; function.value_count()], blocks: function.blocks().collect() };
    plans.iter().for_each(|&(found, latch, factor, is_full)| copier.unroll(function, found, latch, factor, is_full));
    !plans.is_empty()
}

/// The block that alone goes back to the header and alone leaves the loop.
fn only_exit(function: &Function, graph: &Graph, found: Loop) -> Option<Block> {
    let &[first, second] = graph.predecessors.of(found.header) else { return None };
    let latch = if first == found.entry { second } else { first };
    let leaves = |block| function.successors(block).iter().any(|&target| !found.contains(target));
    let has_few_edges = function.successors(found.entry).len() <= MAX_SEARCHED_EDGES;
    (has_few_edges && found.blocks().all(|block| leaves(block) == (block == latch))).then_some(latch)
}

/// The latest copy of each value and block.
struct Copier {
    values: Vec<Option<Value>>,
    blocks: Vec<Block>,
}

impl Copier {
    fn unroll(&mut self, function: &mut Function, found: Loop, latch: Block, factor: u64, is_full: bool) {
        let phis = function.phis(found.header).to_vec();
        let entries_from = |function: &Function, source| -> Vec<Value> {
            phis.iter().filter_map(|&phi| function.phi_value(phi, source)).collect()
        };
        let (mut inputs, carried) = (entries_from(function, found.entry), entries_from(function, latch));
        let mut source = found.entry;
        let mut first_header = found.header;
        for iteration in 0..factor {
            let is_original = iteration + 1 == factor;
            if is_original {
                found
                    .blocks()
                    .flat_map(|block| function.instructions(block))
                    .for_each(|value| self.values[value.index()] = None);
                found.blocks().for_each(|block| self.blocks[block.index()] = block);
            } else {
                self.copy_body(function, found);
            }
            let header = self.blocks[found.header.index()];
            for ((&phi, &input), &last) in phis.iter().zip(&inputs).zip(&carried) {
                let entries = [(source, input), (latch, last)];
                let count = if iteration == 0 && !is_full { 2 } else { 1 };
                set_phi_entries(function, counterpart(&self.values, phi), &entries[..count]);
            }
            if iteration == 0 {
                function.replace_successor(source, found.header, header);
                first_header = header;
            } else {
                set_jump(function, source, header);
            }
            inputs = carried.iter().map(|&value| counterpart(&self.values, value)).collect();
            source = self.blocks[latch.index()];
        }
        match *function.successors(latch) {
            [if_true, if_false] if is_full => {
                set_jump(function, latch, if if_true == found.header { if_false } else { if_true })
            }
            _ => function.replace_successor(latch, found.header, first_header),
        }
    }

    fn copy_body(&mut self, function: &mut Function, found: Loop) {
        for block in found.blocks() {
            let copy = function.add_block();
            self.blocks[block.index()] = copy;
            for index in 0..function.instructions(block).len() {
                let original = function.instructions(block)[index];
                let duplicate = function.duplicate(original);
                if let Some(range) = function.range(original) {
                    function.set_range(duplicate, range);
                }
                function.instructions_mut(copy).push(duplicate);
                self.values[original.index()] = Some(duplicate);
            }
        }
        for copy in found.blocks().map(|block| self.blocks[block.index()]) {
            for index in 0..function.instructions(copy).len() {
                let duplicate = function.instructions(copy)[index];
                function
                    .operands_mut(duplicate)
                    .iter_mut()
                    .for_each(|operand| *operand = counterpart(&self.values, *operand));
                function
                    .targets_mut(duplicate)
                    .iter_mut()
                    .for_each(|target| *target = self.blocks.get(target.index()).copied().unwrap_or(*target));
            }
        }
    }
}
