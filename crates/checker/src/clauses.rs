//! Checks the rules about instructions that directly follow each other.

use crate::Category;
use crate::function::Function;
use crate::report::Report;
use wavelane_isa::hazards::{Footprint, Kinds, Slots, Span, releases_vgprs};
use wavelane_isa::{Inst, Op};

pub(crate) fn check(function: &Function, report: &mut Report) {
    let mut run_start = 0;
    for index in function.reachable() {
        let inst = &function.insts[index];
        if function.target.may_replay_memory() {
            run_start = check_replay(function, run_start, index, report);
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

/// How far back in a run LLVM looks. Its longer runs, which real GPUs execute, do overwrite earlier inputs.
const REPLAY_WINDOW: usize = 5;

/// Consecutive scalar, or consecutive vector, memory instructions all run again after a page fault.
/// `start` is the first instruction that can belong to the run of the one at `index`; the result is the next such.
fn check_replay(function: &Function, start: usize, index: usize, report: &mut Report) -> usize {
    let footprints = &function.footprints;
    let kind = memory_kind(&footprints[index]);
    if kind.is_empty() || memory_kind(&footprints[start]) != kind {
        return index;
    }
    let earlier = start.max(index.saturating_sub(REPLAY_WINDOW))..index;
    let Some(load) = earlier.clone().rfind(|&member| footprints[member].touches(Slots::WRITES, Span::ALL)) else {
        return start;
    };
    let overwrites = |writer: usize, reader: usize| {
        footprints[writer].in_slots(Slots::WRITES).any(|result| footprints[reader].touches(Slots::READS, result.span))
    };
    let members = earlier.start..=index;
    let mut pairs = members.clone().flat_map(|writer| members.clone().map(move |reader| (writer, reader)));
    let (first, problem) = match pairs.find(|&(writer, reader)| overwrites(writer, reader)) {
        Some((writer, reader)) => {
            (writer.min(reader).min(index - 1), "a run of memory instructions overwrites its own input")
        }
        None if footprints[index].is(Kinds::STORE) => (load, "a store follows a load in a run of memory instructions"),
        None => return start,
    };
    let remedy = report.insert([Inst::with_simm16(Op::s_nop, 0)]);
    report.add(Category::Clause, Some(first), index, format!("{problem}, and xnack may replay it"), remedy);
    index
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
