//! Reorders each block to hide latency within a register budget.
//!
//! The budget is the most registers that still give the best occupancy within reach. Blocks that exceed the best
//! occupancy's budget as written are scheduled first, which tells what is within reach. A block keeps its order if the
//! new one needs more registers than both the budget and the old one.

mod dependences;
mod latency;
mod list;

use crate::mir::{File, Function};
use crate::regalloc::{Graph, Limits, Liveness};

/// Registers left free for the gaps that tuples leave between them.
fn headroom(budget: u32) -> u32 {
    2 + budget / 24
}

pub(crate) fn run(function: &mut Function, graph: &Graph, limits: &Limits) {
    let live = &Liveness::new(function, graph);
    let target = function.target;
    let budget_for = |waves: u32| {
        let registers =
            target.vgpr_budget(waves).min(limits.vector_registers).min(wavelane_isa::Target::ADDRESSABLE_VGPRS);
        registers.saturating_sub(headroom(registers))
    };
    let mut scheduler = list::Scheduler::new(function, live, limits.sgprs.saturating_sub(headroom(limits.sgprs) + 8));
    let best = budget_for(limits.max_waves);
    let mut peaks: Vec<u32> =
        (0..function.blocks.len()).map(|block| live.block_demand(block).peak[File::Vector as usize]).collect();
    let crowded: Vec<bool> = peaks.iter().map(|&peak| peak > best).collect();
    for (block, peak) in peaks.iter_mut().enumerate().filter(|&(block, _)| crowded[block]) {
        *peak = scheduler.reorder(function, block, best, *peak);
    }
    let needed = peaks.iter().copied().max().unwrap_or(0);
    let budget = (1..=limits.max_waves)
        .rev()
        .map(budget_for)
        .find(|&budget| budget + headroom(budget) / 2 >= needed)
        .unwrap_or(budget_for(1));
    for (block, &peak) in
        peaks.iter().enumerate().filter(|&(block, &peak)| !crowded[block] || (budget > best && peak < budget))
    {
        scheduler.reorder(function, block, budget, peak);
    }
}
