//! Inserts the stores and reloads of evicted dwords.

use rustc_hash::FxHashMap;

use super::super::liveness::{FIRST_INSTRUCTION, Liveness};
use super::choose::Evictions;
use crate::mir::{DwordFlags, Function, Inst, Marks, Opcode, Operand, Run};

struct Rewriter<'a> {
    function: &'a mut Function,
    evictions: &'a Evictions,
    slots: &'a [u32],
    /// The dword that holds an evicted one in the current block.
    copies: FxHashMap<usize, usize>,
    insts: Vec<Inst>,
    origin: u32,
}

pub(super) fn run(function: &mut Function, live: &Liveness, evictions: &Evictions, slots: &[u32]) {
    let mut rewriter = Rewriter {
        function,
        evictions,
        slots,
        copies: FxHashMap::default(),
        insts: Vec::new(),
        origin: Inst::NO_ORIGIN,
    };
    for (block, &start) in live.block_starts[..live.block_starts.len() - 1].iter().enumerate() {
        let mut original = std::mem::take(&mut rewriter.function.blocks[block].insts);
        if !rewriter.copies.is_empty() {
            rewriter.copies = FxHashMap::default();
        }
        for (inst, point) in original.drain(..).zip(start + FIRST_INSTRUCTION..) {
            if inst
                .used_runs()
                .chain(inst.defined_runs())
                .flat_map(Run::dwords)
                .any(|dword| evictions.is_evicted(dword))
            {
                rewriter.rewrite(inst, point);
            } else {
                rewriter.insts.push(inst);
            }
        }
        rewriter.function.blocks[block].insts = std::mem::replace(&mut rewriter.insts, original);
    }
}

impl Rewriter<'_> {
    fn rewrite(&mut self, original: Inst, point: u32) {
        self.origin = original.origin;
        let mut inst = original;
        let is_gone = |run: Run| run.dwords().any(|dword| self.evictions.is_gone_at(dword, point));
        for index in 0..inst.srcs.len() {
            let Some(run) = original.srcs[index].as_run().filter(|&run| is_gone(run)) else { continue };
            inst.srcs[index] = match original.srcs[..index].iter().position(|&earlier| earlier == run.into()) {
                Some(earlier) => inst.srcs[earlier],
                None => self.reload(run, point, original.defs[0] == run.into()).into(),
            };
        }
        // An evicted variable has no register of its own, so the result goes to a new tuple first.
        for index in 0..inst.defs.len() {
            let Some(run) = original.defs[index].as_run().filter(|&run| is_gone(run) && self.is_variable(run)) else {
                continue;
            };
            inst.defs[index] = match original.srcs.iter().position(|&source| source == run.into()) {
                Some(tied) => inst.srcs[tied],
                None => self.function.tuple(run.file(), run.count()).into(),
            };
        }
        self.insts.push(inst);
        for (run, written) in original.defined_runs().zip(inst.defined_runs()) {
            self.store(run, written, &original);
        }
    }

    fn is_variable(&self, run: Run) -> bool {
        self.function.flags(run).contains(DwordFlags::VARIABLE)
    }

    /// The dword that holds `dword` for the instruction at `point`, if any does.
    fn holder(&self, dword: usize, point: u32) -> Option<usize> {
        match self.evictions.is_gone_at(dword, point) {
            true => self.copies.get(&dword).copied().filter(|_| !self.evictions.must_reload(dword, point)),
            false => Some(dword),
        }
    }

    /// A run with the contents of `run`. If it is `overwritten`, no other use shares it.
    fn reload(&mut self, run: Run, point: u32, overwritten: bool) -> Run {
        let holders: smallvec::SmallVec<[Option<usize>; 4]> =
            run.dwords().map(|dword| self.holder(dword, point)).collect();
        if let Some(first) = holders[0].filter(|_| !overwritten) {
            let data = self.function.dwords[first];
            let is_run = data.offset + run.count() <= data.tuple_size
                && holders.iter().copied().eq((first..first + holders.len()).map(Some));
            if is_run && data.offset.is_multiple_of(self.function.alignment(run.file(), run.count())) {
                return Run::new(run.file(), first, run.count());
            }
        }
        let tuple = self.function.tuple_with(
            run.file(),
            run.count(),
            if overwritten { DwordFlags::VARIABLE } else { DwordFlags::empty() },
        );
        for ((dword, holder), offset) in run.dwords().zip(holders).zip(0..) {
            let to = tuple.dword(offset);
            match (holder, self.evictions.constant(dword)) {
                (Some(holder), _) => self.push(Inst::copy(to, Run::new(run.file(), holder, 1))),
                (None, Some(constant)) => self.push(Inst::copy(to, Operand::imm(constant))),
                (None, None) => {
                    self.push(Inst::new(Opcode::Reload, &[to.into()], &[]).with_offset(self.slots[dword] as i32))
                }
            }
            if self.evictions.is_gone_at(dword, point) {
                self.copies.insert(dword, to.first());
            }
        }
        tuple
    }

    /// Brings `run` up to date after an instruction has put its value in `written`.
    fn store(&mut self, run: Run, written: Run, original: &Inst) {
        for (dword, offset) in run.dwords().zip(0..) {
            let from = written.dword(offset);
            if self.evictions.is_evicted(dword) {
                self.copies.insert(dword, from.first());
            } else if written != run {
                self.push(Inst::copy(run.dword(offset), from));
            }
            let source = original.srcs[0]
                .as_run()
                .filter(|source| original.opcode == Opcode::Copy && source.file() == run.file());
            let shares_slot =
                |source: usize| self.evictions.is_stored(source) && self.slots[source] == self.slots[dword];
            let is_in_slot = source.is_some_and(|source| shares_slot(source.first() + usize::from(offset)));
            if self.evictions.is_stored(dword) && original.opcode != Opcode::Define && !is_in_slot {
                self.push(Inst::new(Opcode::Spill, &[], &[from.into()]).with_offset(self.slots[dword] as i32));
            }
        }
    }

    /// Appends an instruction on one dword, as part of the previous one if it continues that.
    fn push(&mut self, inst: Inst) {
        let side = |inst: &Inst| if inst.opcode == Opcode::Spill { inst.srcs[0] } else { inst.defs[0] }.as_run();
        if let Some(last) =
            self.insts.last_mut().filter(|last| last.opcode == inst.opcode && inst.opcode != Opcode::Copy)
            && let (Some(run), Some(next)) = (side(last), side(&inst))
            && next.first() == run.dwords().end
            && self.function.dwords[next.first()].offset > 0
            && inst.mods.offset == last.mods.offset + i32::from(run.count())
        {
            let longer = Run::new(run.file(), run.first(), run.count() + 1).into();
            *(if inst.opcode == Opcode::Spill { &mut last.srcs[0] } else { &mut last.defs[0] }) = longer;
        } else {
            self.insts.push(Inst { origin: self.origin, marks: Marks::empty(), ..inst });
        }
    }
}
