//! Lowers switches to two-way branches.
//!
//! A divergent wave visits every destination that some lane wants, so it tests each destination once, in a chain. A
//! uniform one halves the cases until a short chain is left.

use rustc_hash::FxHashMap;
use wavelane_ir::{Block, Cursor, EntityRef, Function, IntPredicate, Opcode, Predecessors, Type, Value};

use super::control::compare_with;
use super::exits::is_dead_end;
use crate::Context;
use crate::analysis::{DivergenceEstimate, Dominators};
use crate::simplify::set_phi_entries;

/// A uniform switch with more runs of cases than this is searched.
const MAX_CHAIN: usize = 4;
/// A bit mask costs about as much as this many comparisons.
const BIT_TEST_COST: usize = 3;

/// Consecutive cases with one destination. A case of more than 64 bits stands alone, with its constant's index.
#[derive(Clone, Copy)]
struct Run {
    first: u64,
    last: u64,
    target: Block,
}

/// Returns whether there were any.
pub(crate) fn lower_switches(context: &Context, function: &mut Function) -> bool {
    let has_switch = |block: &Block| function.opcode(function.terminator(*block)) == Opcode::Switch;
    let blocks: Vec<Block> = function.blocks().filter(has_switch).collect();
    if blocks.is_empty() {
        return false;
    }
    let estimate = blocks.iter().any(|&block| function.successors(block).len() > MAX_CHAIN + 1).then(|| {
        let predecessors = Predecessors::new(function);
        DivergenceEstimate::new(context, function, &predecessors, &Dominators::new(function, &predecessors))
    });
    // For each block, the one whose switch it helps to lower, or itself.
    let mut owners: Vec<Block> = function.blocks().collect();
    let mut is_target = vec![false; owners.len()];
    let mut lowerings = Vec::new();
    for &block in &blocks {
        function.successors(block).iter().for_each(|target| is_target[target.index()] = true);
        lowerings.push(runs_of(function, function.terminator(block)));
    }
    for (block, (runs, default)) in blocks.into_iter().zip(lowerings) {
        let switch = function.terminator(block);
        let selector = function.operand(switch, 0);
        let is_uniform = estimate.as_ref().is_some_and(|estimate| !estimate.is_divergent(selector));
        function.instructions_mut(block).pop();
        let mut cursor = function.append_to(block, function.origin(switch));
        if is_uniform && cursor.function.ty(selector).bits() <= 64 {
            search(&mut cursor, selector, &runs, default);
        } else {
            chain(&mut cursor, selector, &runs, default);
        }
        owners.resize(function.block_count(), block);
    }
    update_phis(function, &owners, &is_target);
    function.remove_unreachable_blocks();
    true
}

/// The cases that need a test, in order, and the default if it can be reached.
fn runs_of(function: &Function, switch: Value) -> (Vec<Run>, Option<Block>) {
    let (default, targets) = (function.targets(switch)[0], &function.targets(switch)[1..]);
    let is_wide = function.ty(function.operand(switch, 0)).bits() > 64;
    let run_of = |(&case, &target): (&Value, &Block)| {
        let first = function.int_value(case).unwrap_or(case.0.into());
        (target != default && !is_dead_end(function, target)).then_some(Run { first, last: first, target })
    };
    let mut runs: Vec<Run> = function.operands(switch)[1..].iter().zip(targets).filter_map(run_of).collect();
    runs.sort_unstable_by_key(|run| run.first);
    let has_default = runs.is_empty() || !is_dead_end(function, default);
    runs.dedup_by(|next, run| {
        let joins = !is_wide && next.target == run.target && (!has_default || run.last + 1 == next.first);
        if joins {
            run.last = next.last;
        }
        joins
    });
    (runs, has_default.then_some(default))
}

/// Recurses to the logarithm of the number of runs.
fn search(cursor: &mut Cursor, selector: Value, runs: &[Run], default: Option<Block>) {
    if runs.len() <= MAX_CHAIN {
        return chain(cursor, selector, runs, default);
    }
    let (low, high) = runs.split_at(runs.len() / 2);
    let (below, above) = (cursor.function.add_block(), cursor.function.add_block());
    let is_below = compare_with(cursor, IntPredicate::Ult, selector, high[0].first);
    cursor.cond_br(is_below, below, above);
    for (block, half) in [(below, low), (above, high)] {
        cursor.move_to_end(block);
        search(cursor, selector, half, default);
    }
}

fn chain(cursor: &mut Cursor, selector: Value, runs: &[Run], default: Option<Block>) {
    let mut runs = runs.to_vec();
    runs.sort_by_key(|run| run.target);
    let mut groups: Vec<&[Run]> = runs.chunk_by(|left, right| left.target == right.target).collect();
    let last = default.or_else(|| groups.pop().map(|group| group[0].target)).expect("a switch has a destination");
    if groups.is_empty() {
        cursor.br(last);
    }
    for (index, group) in groups.iter().enumerate() {
        let rest = if index + 1 == groups.len() { last } else { cursor.function.add_block() };
        let is_member = test_group(cursor, selector, group);
        cursor.cond_br(is_member, group[0].target, rest);
        cursor.move_to_end(rest);
    }
}

/// Whether the selector is in one of `runs`, which are in order and not empty.
fn test_group(cursor: &mut Cursor, selector: Value, mut runs: &[Run]) -> Value {
    let is_wide = cursor.function.ty(selector).bits() > 64;
    let mut result = None;
    while let [first, ..] = runs {
        let near = runs.iter().take_while(|run| !is_wide && run.last - first.first < 32).count();
        let (test, count) = match near {
            _ if is_wide => (cursor.icmp(IntPredicate::Eq, selector, Value(first.first as u32)), 1),
            ..BIT_TEST_COST => (test_run(cursor, selector, first.first, first.last), 1),
            _ => (test_bits(cursor, selector, &runs[..near]), near),
        };
        result = Some(result.map_or(test, |earlier| cursor.binary(Opcode::Or, earlier, test)));
        runs = &runs[count..];
    }
    result.expect("a destination has a case")
}

fn offset_from(cursor: &mut Cursor, selector: Value, first: u64) -> Value {
    if first == 0 { selector } else { cursor.binary_immediate(Opcode::Add, selector, first.wrapping_neg()) }
}

fn test_run(cursor: &mut Cursor, selector: Value, first: u64, last: u64) -> Value {
    if first == last {
        return compare_with(cursor, IntPredicate::Eq, selector, first);
    }
    let offset = offset_from(cursor, selector, first);
    compare_with(cursor, IntPredicate::Ule, offset, last - first)
}

/// Tests runs that lie within 32 of each other by one bit of a constant.
fn test_bits(cursor: &mut Cursor, selector: Value, runs: &[Run]) -> Value {
    let last = runs[runs.len() - 1].last;
    let first = if last < 32 { 0 } else { runs[0].first };
    let bits = runs.iter().flat_map(|run| run.first..=run.last).fold(0, |bits, case| bits | 1 << (case - first));
    let offset = offset_from(cursor, selector, first);
    let is_near = compare_with(cursor, IntPredicate::Ule, offset, last - first);
    let (bits, shift) = (cursor.int(Type::I32, bits), cursor.resize(Opcode::ZExt, offset, Type::I32));
    let shift = cursor.binary_immediate(Opcode::And, shift, 31);
    let shifted = cursor.binary(Opcode::LShr, bits, shift);
    let is_set = cursor.cast(Opcode::Trunc, shifted, Type::I1);
    cursor.binary(Opcode::And, is_near, is_set)
}

/// Gives each new edge the phi values of the switch that it came from.
fn update_phis(function: &mut Function, owners: &[Block], is_target: &[bool]) {
    let predecessors = Predecessors::new(function);
    for block in function.blocks().take(is_target.len()).filter(|block| is_target[block.index()]) {
        for index in 0..function.phis(block).len() {
            let phi = function.instructions(block)[index];
            let values: FxHashMap<Block, Value> = function.phi_incoming(phi).collect();
            let entries: Vec<_> =
                predecessors.of(block).iter().map(|&source| (source, values[&owners[source.index()]])).collect();
            set_phi_entries(function, phi, &entries);
        }
    }
}
