//! Finds the loops that count between constants.

use wavelane_ir::{Block, Flags, Function, Opcode, ValueRange};

use crate::simplify::combine::holds;
use crate::simplify::graph::Graph;

/// Notes on every loop's counter what its bounds imply.
pub(in crate::simplify) fn bound_counters(function: &mut Function, graph: &Graph) {
    for header in function.blocks() {
        if let &[first, second] = graph.predecessors.of(header) {
            for (entry, latch) in [(first, second), (second, first)] {
                if graph.dominators.dominates(header, latch) {
                    count_trips(function, entry, header, latch);
                }
            }
        }
    }
}

/// How often the body runs, unless it leaves before its latch. Also notes on the counter what its bounds imply.
pub(super) fn count_trips(function: &mut Function, entry: Block, header: Block, latch: Block) -> Option<u64> {
    let branch = function.terminator(latch);
    let condition = *function.operands(branch).first()?;
    let (Opcode::CondBr, Opcode::ICmp(predicate), &[tested, bound]) =
        (function.opcode(branch), function.opcode(condition), function.operands(condition))
    else {
        return None;
    };
    if function.targets(branch)[0] == function.targets(branch)[1] {
        return None;
    }
    let predicate = if function.targets(branch)[0] == header { predicate } else { predicate.inverse() };
    let counter = if function.opcode(tested) == Opcode::Add { function.operand(tested, 0) } else { tested };
    function.phis(header).contains(&counter).then_some(())?;
    let next = function.phi_value(counter, latch)?;
    let (Opcode::Add, &[previous, step]) = (function.opcode(next), function.operands(next)) else { return None };
    let number = |value| function.signed_int_value(value).map(i128::from);
    let (start, step, bound) = (number(function.phi_value(counter, entry)?)?, number(step)?, number(bound)?);
    let lead = if tested == counter { 0 } else { number(function.operand(tested, 1))? };
    if previous != counter || step == 0 {
        return None;
    }
    // While all values have one sign the test is monotonic, and can change only where they pass the bound.
    let width = function.ty(counter).bits();
    let goes_on = |trip: i128| holds(predicate, width, (start + lead + trip * step) as u64, bound as u64);
    let crossing = (bound - start - lead) / step;
    let last = [0, crossing, crossing + 1].into_iter().find(|&trip| trip >= 0 && !goes_on(trip))?;
    let (end, largest) = (start + last * step, (1 << (width - 1)) - 1);
    let is_natural = |value: i128| (0..=largest).contains(&value);
    if ![start, start + lead, end, end + lead, bound].into_iter().all(is_natural) || (last > 0 && !goes_on(last - 1)) {
        return None;
    }
    if step > 0 && is_natural(end + step) {
        function[next].flags |= Flags::NSW | Flags::NUW;
        function.set_range(counter, ValueRange { start: start as u64, end: end as u64 + 1 });
    }
    Some(last as u64 + 1)
}
