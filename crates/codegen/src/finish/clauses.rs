//! Runs of memory instructions: breaks those that could not be replayed, and marks those worth keeping together.

use super::{Facts, Function};
use std::ops::Range;
use wavelane_isa::hazards::{Footprint, Kinds, RegisterSet};
use wavelane_isa::{Format, Inst, OpFlags, Target};

pub(super) fn mark_or_break(function: &mut Function) {
    if function.target.may_replay_memory() {
        break_unreplayable_runs(function);
    }
    if function.target.max_clause_length() > 0 {
        (0..function.block_count()).for_each(|block| mark_clauses(function, function.code.block(block)));
    }
}

/// The registers of consecutive scalar, or consecutive vector, memory instructions.
#[derive(Default)]
struct Run {
    read: RegisterSet,
    written: RegisterSet,
    has_results: bool,
}

impl Run {
    fn add(&mut self, footprint: &Footprint) {
        for access in footprint.accesses() {
            self.has_results |= access.is_write();
            if access.is_write() { &mut self.written } else { &mut self.read }.insert(access.span);
        }
    }
}

/// After a page fault the whole run is executed again, so it must leave its own inputs alone. Any branch ends a run,
/// so layout order is the only order.
fn break_unreplayable_runs(function: &mut Function) {
    let mut run = Run::default();
    let mut run_kind = Kinds::empty();
    for (footprint, prefix) in function.footprints.iter().zip(function.prefixes.iter_mut()) {
        let kind = footprint.kinds & (Kinds::SMEM | Kinds::VMEM);
        if kind.is_empty() {
            if footprint.wait_states > 0 || !prefix.is_empty() {
                run_kind = kind;
            }
            continue;
        }
        if kind == run_kind && prefix.is_empty() {
            let had_results = run.has_results;
            run.add(footprint);
            if !had_results || !(footprint.is(Kinds::STORE) || run.read.intersects(&run.written)) {
                continue;
            }
            prefix.nops = 1;
        }
        (run, run_kind) = (Run::default(), kind);
        run.add(footprint);
    }
}

fn can_be_in_clause(inst: &Inst, target: Target) -> bool {
    inst.info().is(OpFlags::LOAD) || (inst.info().is(OpFlags::STORE) && target.clauses_help_stores())
}

/// Whether the two do the same kind of access from one base register, and so are likely to share cache lines.
fn are_neighbours(first: &Inst, second: &Inst) -> bool {
    let kind = |inst: &Inst| (inst.info().format, inst.info().flags & (OpFlags::LOAD | OpFlags::STORE));
    let base = |inst: &Inst| match inst.info().format {
        Format::Global | Format::Buffer | Format::Scratch if inst.srcs[2].is_some() => inst.srcs[2],
        _ => inst.srcs[0],
    };
    kind(first) == kind(second) && base(first) == base(second)
}

fn mark_clauses(function: &mut Function, block: Range<usize>) {
    let mut first = block.start;
    while first < block.end {
        let is_candidate = |index: usize| {
            function.footprints[index].is(Kinds::SMEM | Kinds::VMEM)
                && can_be_in_clause(&function.code.insts[index], function.target)
                && !function.has_fact(index, Facts::VERBATIM)
        };
        let mut length = 1;
        if is_candidate(first) {
            let insts = &function.code.insts;
            let joins = |&index: &usize| {
                is_candidate(index)
                    && function.prefixes[index].is_empty()
                    && are_neighbours(&insts[first], &insts[index])
            };
            length +=
                (first + 1..block.end).take(function.target.max_clause_length() as usize - 1).take_while(joins).count();
        }
        if length > 1 {
            function.prefixes[first].clause = length as u8;
        }
        first += length;
    }
}
