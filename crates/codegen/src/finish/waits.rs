//! Waits for memory results just before they are needed, with the highest count that is safe on every path.

use super::flow::{Flow, Walk};
use super::{Facts, Function};
use smallvec::SmallVec;
use std::ops::Range;
use wavelane_isa::counters::{Counter, Event, Wait, loads_to_lds};
use wavelane_isa::hazards::{Kinds, RegisterSet, Slots, Span};
use wavelane_isa::{Format, Op, OpFlags, Target};

/// Stand-ins, at unused register numbers, for the LDS that a load fills and the memory that a scalar load reads.
const FILLED_LDS: Span = Span { start: 140, end: 141 };
const SCALAR_LOADED_MEMORY: Span = Span { start: 141, end: 142 };

/// How far into a loop to look for uses of what is pending at its entry.
const LOOP_SCAN_LIMIT: usize = 256;

const MEMORY: Kinds = Kinds::SMEM.union(Kinds::LDS).union(Kinds::VMEM);

#[derive(Default)]
pub(super) struct Waits {
    flow: Flow<Entry>,
    scoreboard: Scoreboard,
}

impl Waits {
    pub fn insert(&mut self, function: &mut Function) {
        let mut soft_waits = 0;
        let loop_ends = &mut self.scoreboard.loop_ends;
        loop_ends.clear();
        loop_ends.resize(function.block_count(), 0);
        for block in 0..function.block_count() {
            let branches =
                function.terminators(block).filter_map(|index| Some((index, function.branch_target(index)?)));
            for (index, header) in branches.filter(|&(_, target)| target <= block) {
                loop_ends[header] = index as u32;
            }
        }
        for (note, footprint) in function.code.notes.iter().zip(function.footprints.iter_mut()) {
            if note.facts.contains(Facts::SOFT_WAIT) {
                // Its prefix takes its place.
                (footprint.kinds, footprint.wait_states) = (Kinds::empty(), 0);
                soft_waits += 1;
            }
        }
        let mut entry = Entry::default();
        if !function.code.is_kernel && function.block_count() > 0 {
            function.entry_waits[0] = Wait::at_function_boundary(function.target);
            entry.activity.busy = bit(Counter::Store);
        }
        self.flow.run(function, &mut self.scoreboard, entry);
        if soft_waits > 0 {
            merge_soft_waits(function);
        }
    }
}

/// Joins what is left of each soft wait with the next instruction's wait.
fn merge_soft_waits(function: &mut Function) {
    for block in 0..function.block_count() {
        for index in function.code.block(block).skip(1) {
            if function.has_fact(index - 1, Facts::SOFT_WAIT) {
                let earlier = std::mem::take(&mut function.prefixes[index - 1].wait);
                function.prefixes[index].wait = function.prefixes[index].wait.and(earlier);
            }
        }
    }
}

fn bit(counter: Counter) -> u8 {
    1 << counter as u8
}

/// Sets of counters.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
struct Activity {
    /// Those that may not be zero.
    busy: u8,
    /// Those with an operation that finishes in any order.
    unordered: u8,
    /// Those with a flat access that finishes in any order, which upsets both of its counters.
    flat: u8,
}

impl Activity {
    fn is_unordered(self, counter: Counter) -> bool {
        self.unordered & bit(counter) != 0 || (self.flat != 0 && matches!(counter, Counter::Load | Counter::Lds))
    }
}

/// Registers that an operation has yet to write.
#[derive(Clone, Copy)]
struct Pending {
    span: Span,
    counter: Counter,
    /// In an [`Entry`], the fewest operations issued on the counter since. In the [`Scoreboard`], the counter's
    /// clock just after it was issued.
    stamp: u32,
}

#[derive(Default)]
struct Entry {
    activity: Activity,
    pending: SmallVec<[Pending; 2]>,
}

#[derive(Default)]
struct Scoreboard {
    activity: Activity,
    /// No two have the same span and counter.
    pending: Vec<Pending>,
    /// All the spans of `pending`.
    registers: RegisterSet,
    /// Operations issued on each counter, modulo 2³².
    clocks: [u32; Counter::COUNT],
    /// By block: the last branch back to it, or zero.
    loop_ends: Vec<u32>,
}

impl Scoreboard {
    fn younger_than(&self, pending: &Pending) -> u32 {
        self.clocks[pending.counter as usize].wrapping_sub(pending.stamp)
    }

    /// Adds to `wait` what makes `span` safe to use, leaving out the counter `exempt`.
    #[inline]
    fn require(&self, wait: &mut Wait, span: Span, exempt: Option<Counter>, target: Target) {
        if !self.registers.overlaps(span) {
            return;
        }
        for pending in
            self.pending.iter().filter(|pending| pending.span.overlaps(span) && Some(pending.counter) != exempt)
        {
            let highest =
                if self.activity.is_unordered(pending.counter) { 0 } else { pending.counter.limit(target) - 1 };
            wait.require(pending.counter, self.younger_than(pending).min(highest.into()) as u8);
        }
    }

    /// Adds to `wait` what the operands of the instruction at `index` need.
    #[inline]
    fn require_operands(&self, wait: &mut Wait, function: &Function, index: usize) {
        let (footprint, target) = (&function.footprints[index], function.target);
        let info = footprint.op.info();
        let follows_loads = footprint.is(Kinds::VMEM) && info.format != Format::Flat && target.loads_write_in_order();
        for access in footprint.accesses() {
            // A load into half a register does not read the other half.
            let only_writes = access.is_write()
                || (info.is(OpFlags::D16) && access.slot == Slots::SOURCE_1 && info.is(OpFlags::LOAD));
            self.require(wait, access.span, (follows_loads && only_writes).then_some(Counter::Load), target);
        }
    }

    /// Adds to `wait` what a memory or control instruction needs beside its operands.
    fn require_order(&self, wait: &mut Wait, function: &Function, index: usize) {
        let (inst, footprint, target) = (&function.code.insts[index], &function.footprints[index], function.target);
        let has = |fact| function.has_fact(index, fact);
        let may_access_lds = footprint.is(Kinds::LDS) || (inst.info().format == Format::Flat && !has(Facts::NOT_LDS));
        if may_access_lds && inst.info().accesses_memory() && !has(Facts::APART_FROM_LDS_LOADS) {
            self.require(wait, FILLED_LDS, None, target);
        }
        if footprint.kinds.contains(Kinds::VMEM | Kinds::STORE) {
            self.require(wait, SCALAR_LOADED_MEMORY, None, target);
        }
        let drain = match inst.op {
            Op::s_setpc_b64 if !has(Facts::TAIL_CALL) => Wait::at_function_boundary(target),
            Op::s_barrier if target.drains_before_barrier() => Wait::zero(target, &Counter::ALL),
            Op::buffer_wbinvl1 | Op::buffer_wbinvl1_vol | Op::buffer_gl0_inv | Op::buffer_gl1_inv => {
                Wait::zero(target, &[Counter::Load])
            }
            _ if has(Facts::SOFT_WAIT) => Wait::decode(inst, target).unwrap_or_default(),
            _ => return,
        };
        // A fence that orders LDS also orders the loads that fill it.
        if drain.count(Counter::Lds).is_some() {
            self.require(wait, FILLED_LDS, None, target);
        }
        for (counter, count) in drain.counts().filter(|&(counter, _)| self.activity.busy & bit(counter) != 0) {
            wait.require(counter, count);
        }
    }

    fn apply(&mut self, wait: Wait) {
        let (activity, clocks) = (self.activity, self.clocks);
        let mut registers = RegisterSet::default();
        self.pending.retain(|pending| {
            let younger = clocks[pending.counter as usize].wrapping_sub(pending.stamp);
            let is_done = wait.count(pending.counter).is_some_and(|count| {
                count == 0 || (younger >= count.into() && !activity.is_unordered(pending.counter))
            });
            if !is_done {
                registers.insert(pending.span);
            }
            !is_done
        });
        self.registers = registers;
        let idle = wait.counts().filter(|&(_, count)| count == 0).fold(0, |set, (counter, _)| set | bit(counter));
        let Activity { busy, unordered, flat } = activity;
        self.activity = Activity { busy: busy & !idle, unordered: unordered & !idle, flat: flat & !idle };
    }

    fn record(&mut self, span: Span, counter: Counter) {
        let pending = Pending { span, counter, stamp: self.clocks[counter as usize] };
        if self.registers.overlaps(span)
            && let Some(older) = self.pending.iter_mut().find(|older| older.span == span && older.counter == counter)
        {
            *older = pending;
        } else {
            self.pending.push(pending);
            self.registers.insert(span);
        }
    }

    fn issue_event(&mut self, function: &Function, index: usize, event: Event) {
        let (inst, footprint) = (&function.code.insts[index], &function.footprints[index]);
        for counter in event.counters() {
            let clock = &mut self.clocks[counter as usize];
            *clock = clock.wrapping_add(u32::from(!event.uncounted));
            self.activity.busy |= bit(counter);
            match event.also_lds {
                _ if !event.unordered => {}
                true => self.activity.flat |= bit(counter),
                false => self.activity.unordered |= bit(counter),
            }
            footprint.in_slots(Slots::WRITES).for_each(|result| self.record(result.span, counter));
        }
        if footprint.is(Kinds::VMEM) && loads_to_lds(inst) {
            self.record(FILLED_LDS, event.counter);
        } else if footprint.is(Kinds::SMEM)
            && inst.info().is(OpFlags::LOAD)
            && !function.has_fact(index, Facts::INVARIANT)
        {
            self.record(SCALAR_LOADED_MEMORY, event.counter);
        }
    }
}

impl Walk for Scoreboard {
    type Entry = Entry;

    fn enter(&mut self, entry: &Entry) {
        self.activity = entry.activity;
        self.clocks = [0; Counter::COUNT];
        self.registers = RegisterSet::default();
        self.pending.clear();
        for pending in &entry.pending {
            self.pending.push(Pending { stamp: pending.stamp.wrapping_neg(), ..*pending });
            self.registers.insert(pending.span);
        }
    }

    fn join_into(&self, entry: &mut Entry) -> bool {
        let (ours, theirs) = (self.activity, entry.activity);
        entry.activity = Activity {
            busy: ours.busy | theirs.busy,
            unordered: ours.unordered | theirs.unordered,
            flat: ours.flat | theirs.flat,
        };
        let mut changed = entry.activity != theirs;
        let known = entry.pending.len();
        for pending in &self.pending {
            let stamp = self.younger_than(pending);
            match entry.pending[..known]
                .iter_mut()
                .find(|old| old.span == pending.span && old.counter == pending.counter)
            {
                Some(old) if old.stamp <= stamp => continue,
                Some(old) => old.stamp = stamp,
                None => entry.pending.push(Pending { stamp, ..*pending }),
            }
            changed = true;
        }
        changed
    }

    #[inline]
    fn prepare(&mut self, function: &mut Function, group: Range<usize>, _: usize) {
        if self.activity.busy == 0 {
            return;
        }
        let mut wait = function.prefixes[group.start].wait;
        for index in group.clone() {
            if !self.pending.is_empty() {
                self.require_operands(&mut wait, function, index);
            }
            if !function.footprints[index].is(Kinds::VALU) {
                self.require_order(&mut wait, function, index);
            }
        }
        if !wait.is_none() {
            function.prefixes[group.start].wait = wait;
            self.apply(wait);
        }
    }

    #[inline]
    fn issue(&mut self, function: &Function, index: usize) {
        let (footprint, target) = (&function.footprints[index], function.target);
        if !footprint.is(MEMORY | Kinds::SALU) {
            return;
        }
        let inst = &function.code.insts[index];
        // Where global accesses have instructions of their own, the checker takes every flat one to reach LDS.
        let may_reach_lds = target.has_global_instructions() || !function.has_fact(index, Facts::NOT_LDS);
        if let Some(event) = Event::of(inst, target, may_reach_lds) {
            self.issue_event(function, index, event);
        } else if footprint.is(Kinds::WAIT) {
            self.apply(Wait::decode(inst, target).unwrap_or_default());
        } else if inst.info().is(OpFlags::CALL) {
            self.apply(Wait::at_function_boundary(target));
            self.activity.busy |= bit(Counter::Store);
        }
    }

    /// Waits before a loop for what its first iteration needs. Within it, the same wait would stall every
    /// iteration on the loop's own accesses.
    fn fall_into(&mut self, function: &mut Function, block: usize) {
        let (start, end) = (function.code.block(block).start, self.loop_ends[block] as usize);
        if end == 0 || self.pending.is_empty() {
            return;
        }
        let mut wait = function.entry_waits[block];
        for index in (start..end).take(LOOP_SCAN_LIMIT) {
            self.require_operands(&mut wait, function, index);
        }
        function.entry_waits[block] = wait;
        self.apply(wait);
    }
}
