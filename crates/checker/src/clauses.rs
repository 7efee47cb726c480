//! Checks the rules about instructions that directly follow each other.

use crate::Category;
use crate::function::Function;
use crate::report::Report;
use wavelane_isa::hazards::{Footprint, Kinds, RegisterSet, Slots, releases_vgprs};
use wavelane_isa::{Inst, Op};

pub(crate) fn check(function: &Function, report: &mut Report) {
    let mut run = Run::default();
    for index in function.reachable() {
        let inst = &function.insts[index];
        if function.target.may_replay_memory() {
            run.extend(function, index, report);
        }
        if inst.op == Op::s_clause {
            check_hard_clause(function, index, report);
        }
        let follows_nop = || index > 0 && function.insts[index - 1].op == Op::s_nop && function.label(index).is_none();
        if releases_vgprs(inst, function.target) && !follows_nop() {
            let problem = "the message that releases the VGPRs does not follow an `s_nop`".to_owned();
            report.add(Category::Hazard, None, index, problem, report.insert([Inst::with_simm16(Op::s_nop, 0)]));
        }
    }
}

fn memory_kind(footprint: &Footprint) -> Kinds {
    footprint.kinds & (Kinds::SMEM | Kinds::VMEM)
}

/// Consecutive scalar, or consecutive vector, memory instructions: after a page fault they all run again.
#[derive(Default)]
struct Run {
    members: std::ops::Range<usize>,
    read: RegisterSet,
    written: RegisterSet,
}

impl Run {
    fn extend(&mut self, function: &Function, index: usize, report: &mut Report) {
        let footprint = &function.footprints[index];
        if memory_kind(footprint).is_empty() {
            return;
        }
        if self.members.end != index || memory_kind(&function.footprints[self.members.start]) != memory_kind(footprint)
        {
            *self = Run { members: index..index, ..Run::default() };
        }
        let follows_load = !self.written.is_empty();
        self.add(footprint);
        let overwrites_input = self.read.intersects(&self.written);
        if !follows_load || !(overwrites_input || footprint.is(Kinds::STORE)) {
            return;
        }
        let is_culprit = |&member: &usize| {
            let mut results = function.footprints[member].in_slots(Slots::WRITES);
            results.any(|result| !overwrites_input || self.read.overlaps(result.span))
        };
        let first = (self.members.start..index).rev().find(is_culprit).unwrap_or(index - 1);
        let problem = match overwrites_input {
            true => "a run of memory instructions overwrites its own input, and xnack may replay it",
            false => "a store follows a load in a run of memory instructions, and xnack may replay it",
        };
        report.add(
            Category::Clause,
            Some(first),
            index,
            problem.to_owned(),
            report.insert([Inst::with_simm16(Op::s_nop, 0)]),
        );
        *self = Run { members: index..index, ..Run::default() };
        self.add(footprint);
    }

    fn add(&mut self, footprint: &Footprint) {
        footprint.in_slots(Slots::READS).for_each(|source| self.read.insert(source.span));
        footprint.in_slots(Slots::WRITES).for_each(|result| self.written.insert(result.span));
        self.members.end += 1;
    }
}

fn check_hard_clause(function: &Function, index: usize, report: &mut Report) {
    let length = usize::from(function.insts[index].mods.simm16() & 63) + 1;
    let limit = function.target.max_clause_length() as usize;
    if length > limit {
        return report.add(
            Category::Clause,
            None,
            index,
            format!("a clause has {length} instructions"),
            format!("keep to {limit}"),
        );
    }
    let unit = |member: usize| function.insts[member].info().unit();
    let is_stranger = |&member: &usize| {
        let is_padding = matches!(function.insts[member].op, Op::s_nop | Op::s_delay_alu);
        !is_padding && (unit(member) != unit(index + 1) || function.footprints[member].is(Kinds::SALU))
    };
    if let Some(stranger) = (index + 1..function.insts.len()).take(length).find(is_stranger) {
        let problem = "a clause holds more than one kind of instruction".to_owned();
        report.add(
            Category::Clause,
            Some(index),
            stranger,
            problem,
            "end the clause before the last instruction".to_owned(),
        );
    }
}
