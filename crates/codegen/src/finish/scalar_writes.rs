//! Waits for writes of scalar registers that the vector ALU has read before: see [`ScalarWriteRule`].

use super::Function;
use super::flow::{Flow, Walk};
use std::ops::Range;
use wavelane_isa::counters::AluWait;
use wavelane_isa::hazards::{Footprint, Kinds, ScalarWriteRule, Slots};

#[derive(Default)]
pub(super) struct ScalarWrites {
    flow: Flow<Registers>,
}

impl ScalarWrites {
    pub fn separate(&mut self, function: &mut Function) {
        let Some(rule) = ScalarWriteRule::of(function.target) else { return };
        let marked = if function.code.is_kernel { 0 } else { rule.marked_by_other_functions() };
        let entry = Registers { marked, ..Registers::default() };
        self.flow.run(function, &mut Tracker { rule, registers: entry }, entry);
    }
}

/// Sets of scalar registers.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
struct Registers {
    marked: u128,
    /// Marked ones with a write by either ALU that may not have landed.
    scalar_written: u128,
    vector_written: u128,
}

impl Registers {
    fn apply(&mut self, wait: AluWait) {
        if wait.contains(AluWait::SALU_SGPR) {
            self.scalar_written = 0;
        }
        self.vector_written &= !ScalarWriteRule::vector_writes_awaited_by(wait);
    }

    fn wait_before_reading(self, read: u128) -> AluWait {
        let mut wait = ScalarWriteRule::wait_for_vector_writes(self.vector_written & read);
        wait.set(AluWait::SALU_SGPR, self.scalar_written & read != 0);
        wait
    }
}

struct Tracker {
    rule: ScalarWriteRule,
    registers: Registers,
}

impl Tracker {
    fn wait_before(&self, footprint: &Footprint) -> AluWait {
        if footprint.is(Kinds::TRANSFER) {
            return self.registers.wait_before_reading(u128::MAX);
        }
        let wait = self.registers.wait_before_reading(ScalarWriteRule::registers(footprint, Slots::READS));
        wait - self.rule.implied_wait(footprint, self.registers.marked)
    }
}

impl Walk for Tracker {
    type Entry = Registers;

    fn enter(&mut self, entry: &Registers) {
        self.registers = *entry;
    }

    fn join_into(&self, entry: &mut Registers) -> bool {
        let before = *entry;
        entry.marked |= self.registers.marked;
        entry.scalar_written |= self.registers.scalar_written;
        entry.vector_written |= self.registers.vector_written;
        *entry != before
    }

    fn prepare(&mut self, function: &mut Function, group: Range<usize>, _: usize) {
        if self.registers.scalar_written | self.registers.vector_written == 0 {
            return;
        }
        let position = group.start;
        let mut wait: AluWait =
            function.footprints[group].iter().map(|footprint| self.wait_before(footprint)).collect();
        // No document gives the distance at which a rewritten mask is safe, so its wait does not sink to the read.
        let follows_terminator = position > 0
            && (function.footprints[position - 1].is(Kinds::SALU_EXEC_WRITE | Kinds::VALU_EXEC_WRITE)
                || function.branch_target(position - 1).is_some())
            && (function.footprints[position].is(Kinds::SALU_EXEC_WRITE) || function.branch_target(position).is_some());
        if self.rule == ScalarWriteRule::LaneMasks && !follows_terminator {
            wait |= self.registers.wait_before_reading(u128::MAX);
        }
        function.prefixes[position].alu_wait |= wait;
        self.registers.apply(function.prefixes[position].alu_wait);
    }

    fn issue(&mut self, function: &Function, index: usize) {
        let (inst, footprint) = (&function.code.insts[index], &function.footprints[index]);
        let registers = &mut self.registers;
        registers.apply(self.rule.implied_wait(footprint, registers.marked) | AluWait::decode(inst));
        let after = self.rule.marked_after(footprint, registers.marked);
        // A call's return address counts as written once the callee has marked it.
        let written =
            self.rule.marked_writes(footprint, if footprint.is(Kinds::TRANSFER) { after } else { registers.marked });
        if footprint.is(Kinds::VALU) {
            registers.vector_written |= written;
        } else {
            registers.scalar_written |= written;
        }
        registers.marked = after;
    }
}
