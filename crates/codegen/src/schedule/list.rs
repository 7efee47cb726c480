//! Bottom-up list scheduling of one block.
//!
//! Instructions keep their order unless one is still too close to its reader; it then waits, and so floats upward. Once
//! the registers run short nothing waits, and whatever frees the most goes first.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::dependences::{Dependences, is_boundary};
use crate::mir::{File, Function, Inst, Marks, Opcode, Run};
use crate::regalloc::Liveness;

/// How far the demand usually rises after the registers have run short, before it falls: a load needs its address.
const OVERSHOOT: u32 = 2;
/// The time of an instruction that has its place.
const PLACED: u32 = u32::MAX;

/// An instruction's time and index: the earliest time is the greatest, and then the last instruction.
type Waiting = Reverse<(u32, Reverse<u32>)>;

/// Which dwords are live below the instructions still to be placed.
struct Demand<'a> {
    live: &'a Liveness,
    /// For each dword: the visit in which its state was last set, doubled, plus one if it is live.
    states: Vec<u32>,
    visit: u32,
    last_point: u32,
    counts: [i32; File::ALL.len()],
    peak: i32,
}

impl Demand<'_> {
    #[inline]
    fn is_live(&self, dword: usize) -> bool {
        let state = self.states[dword];
        if state >> 1 == self.visit { state & 1 != 0 } else { self.live.is_live_at(dword, self.last_point) }
    }

    /// How many more VGPRs would be live above `inst` than below it.
    #[inline]
    fn change(&self, inst: &Inst) -> i32 {
        let count = |run: Run, live: bool| {
            if run.file() == File::Vector {
                run.dwords().filter(|&dword| self.is_live(dword) == live).count() as i32
            } else {
                0
            }
        };
        let is_tied = |run: &Run| inst.srcs.contains(&(*run).into());
        inst.used_runs().map(|run| count(run, false)).sum::<i32>()
            - inst.defined_runs().filter(|run| !is_tied(run)).map(|run| count(run, true)).sum::<i32>()
    }

    #[inline]
    fn pass(&mut self, inst: &Inst) {
        inst.defined_runs().for_each(|run| self.set(run, false));
        inst.used_runs().for_each(|run| self.set(run, true));
        // Below the copies for phis, a value and its copy both count.
        if inst.opcode != Opcode::Copy && !inst.marks.contains(Marks::TERMINATOR) {
            self.peak = self.peak.max(self.vgprs());
        }
    }

    #[inline]
    fn set(&mut self, run: Run, live: bool) {
        for dword in run.dwords() {
            self.counts[run.file() as usize] += i32::from(live) - i32::from(self.is_live(dword));
            self.states[dword] = self.visit << 1 | u32::from(live);
        }
    }

    fn vgprs(&self) -> i32 {
        self.counts[File::Vector as usize]
    }
}

pub(super) struct Scheduler<'a> {
    demand: Demand<'a>,
    dependences: Dependences,
    scalar_budget: i32,
    /// The earliest time, counted upward from the region's end, at which each instruction is far enough from its readers.
    times: Vec<u32>,
    /// Instructions whose successors are all placed: those that wait for their time, by whether they free VGPRs...
    waiting: [BinaryHeap<Waiting>; 2],
    /// ...and those that do not wait, by whether they free VGPRs, change nothing, or need more.
    available: [BinaryHeap<u32>; 3],
    /// Those that need more once again: the most modest first, and of those the latest to become available. Taking them in
    /// this order finishes one computation before it starts the next.
    modest: BinaryHeap<(Reverse<i32>, u32, u32)>,
    /// The block's new order, last instruction first.
    order: Vec<u32>,
    spare: Vec<Inst>,
    /// The block needs more registers than the budget in its present order.
    may_run_short: bool,
}

impl<'a> Scheduler<'a> {
    pub fn new(function: &Function, live: &'a Liveness, scalar_budget: u32) -> Self {
        let demand = Demand {
            live,
            states: vec![0; function.dwords.len()],
            visit: 0,
            last_point: 0,
            counts: Default::default(),
            peak: 0,
        };
        let dependences = Dependences::new(function, live.moves.iter().map(|copy| (copy.to, copy.from)));
        let (times, waiting, available, modest, order, spare) = Default::default();
        Scheduler {
            demand,
            dependences,
            scalar_budget: scalar_budget as i32,
            times,
            waiting,
            available,
            modest,
            order,
            spare,
            may_run_short: false,
        }
    }

    /// Returns the most VGPRs that the block then has live; `old_peak` is that figure for its present order.
    pub fn reorder(&mut self, function: &mut Function, block: usize, budget: u32, old_peak: u32) -> u32 {
        if function.blocks[block].insts.len() < 4 {
            return old_peak;
        }
        self.may_run_short = old_peak > budget;
        let mut peak = self.find_order(function, block, budget.saturating_sub(OVERSHOOT));
        // The loads that were waiting when the registers ran out needed more than expected to get going.
        if peak > budget && !self.may_run_short {
            self.may_run_short = true;
            peak = self.find_order(function, block, (2 * budget).saturating_sub(peak + 2 * OVERSHOOT));
        }
        if peak > budget.max(old_peak) {
            return old_peak;
        }
        if !self.order.is_sorted_by(|later, earlier| later > earlier) {
            let insts = &mut function.blocks[block].insts;
            self.spare.clear();
            self.spare.extend(self.order.iter().rev().map(|&index| insts[index as usize]));
            insts.copy_from_slice(&self.spare);
        }
        peak
    }

    /// Fills `order`, trying to keep within `aim` VGPRs, and returns how many it needs.
    fn find_order(&mut self, function: &Function, block: usize, aim: u32) -> u32 {
        let insts = &function.blocks[block].insts;
        let demand = &mut self.demand;
        demand.visit += 1;
        demand.last_point = demand.live.block_starts[block + 1] - 1;
        demand.counts = demand.live.block_demand(block).at_end.map(|count| count as i32);
        demand.peak = 0;
        self.order.clear();
        let (mut end, mut scc_live) = (insts.len(), false);
        while end > 0 {
            let is_glued = insts.get(end).is_some_and(|next| next.marks.contains(Marks::GLUED));
            let boundary = insts[..end].iter().rposition(|inst| is_glued || is_boundary(inst, function));
            let start = boundary.map_or(0, |boundary| boundary + 1).min(end - 1);
            let region = &insts[start..end];
            if let [only] = region {
                self.demand.pass(only);
                self.order.push(start as u32);
            } else {
                self.dependences.build(function, region, scc_live);
                self.place_region(region, start as u32, aim as i32);
            }
            scc_live =
                region.iter().find(|inst| inst.reads_scc() || inst.writes_scc()).map_or(scc_live, Inst::reads_scc);
            end = start;
        }
        self.demand.peak as u32
    }

    fn place_region(&mut self, region: &[Inst], start: u32, budget: i32) {
        self.modest.clear();
        self.times.clear();
        self.times.resize(region.len(), 0);
        for index in 0..region.len() as u32 {
            if self.dependences.successor_counts[index as usize] == 0 {
                self.make_available(region, index);
            }
        }
        let mut now = 0;
        while let Some(index) = self.choose(region, &mut now, budget) {
            let inst = &region[index as usize];
            self.demand.pass(inst);
            self.order.push(start + index);
            self.times[index as usize] = PLACED;
            // A copy within one file usually vanishes: it takes no time, and its source must wait for its readers.
            let vanishes = inst.opcode == Opcode::Define
                || (inst.opcode == Opcode::Copy && inst.defs[0].file() == inst.srcs[0].file());
            let issued = now;
            now += u32::from(!vanishes);
            for edge in 0..self.dependences.predecessors(index as usize).len() {
                let edge = self.dependences.predecessors(index as usize)[edge];
                let from = edge.from as usize;
                self.times[from] = self.times[from].max(issued + u32::from(edge.latency));
                self.dependences.successor_counts[from] -= 1;
                match self.dependences.successor_counts[from] {
                    0 if self.times[from] <= now => self.make_available(region, edge.from),
                    0 => self.waiting[usize::from(self.demand.change(&region[from]) >= 0)]
                        .push(Reverse((self.times[from], Reverse(edge.from)))),
                    _ => {}
                }
            }
        }
    }

    #[inline]
    fn make_available(&mut self, region: &[Inst], index: u32) {
        let change = self.demand.change(&region[index as usize]);
        self.available[(change.signum() + 1) as usize].push(index);
        if change > 0 && self.may_run_short {
            self.modest.push((Reverse(change), self.order.len() as u32, index));
        }
    }

    #[inline]
    fn choose(&mut self, region: &[Inst], now: &mut u32, budget: i32) -> Option<u32> {
        for queue in 0..self.waiting.len() {
            while let Some(&Reverse((_, Reverse(index)))) = self.waiting[queue].peek().filter(|first| first.0.0 <= *now)
            {
                self.waiting[queue].pop();
                self.make_available(region, index);
            }
        }
        let [frees, neutral, needs] = &mut self.available;
        if let Some(index) = frees.pop() {
            return Some(index);
        }
        while needs.peek().is_some_and(|&index| self.times[index as usize] == PLACED) {
            needs.pop();
        }
        let index_of = |Reverse((_, Reverse(index))): Waiting| index;
        let next = if neutral.peek() > needs.peek() { &mut *neutral } else { &mut *needs };
        let growth = next.peek().map_or(0, |&index| self.demand.change(&region[index as usize]));
        if self.demand.vgprs() + growth > budget {
            let [freeing, others] = &mut self.waiting;
            return freeing
                .pop()
                .map(index_of)
                .or_else(|| neutral.pop())
                .or_else(|| others.pop().map(index_of))
                .or_else(|| {
                    std::iter::from_fn(|| self.modest.pop())
                        .map(|(.., index)| index)
                        .find(|&index| self.times[index as usize] != PLACED)
                })
                .or_else(|| needs.pop());
        }
        let scalars_are_short = self.demand.counts[File::Scalar as usize] > self.scalar_budget;
        if let Some(index) = next.peek().copied().filter(|_| !scalars_are_short || self.waiting[1].is_empty()) {
            next.pop();
            return Some(index);
        }
        let earliest = usize::from(
            scalars_are_short && !self.waiting[1].is_empty() || self.waiting[1].peek() > self.waiting[0].peek(),
        );
        let Reverse((time, Reverse(index))) = self.waiting[earliest].pop()?;
        if !scalars_are_short {
            *now = time;
        }
        Some(index)
    }
}
