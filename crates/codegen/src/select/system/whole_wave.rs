//! Code that runs in all lanes, whatever EXEC was: what feeds `strict.wwm`, and reductions.
//!
//! It is selected like any other code, between two writes of EXEC. Afterwards every vector register that it defines
//! moves to [`File::WholeWave`], so that no inactive lane's own value can share one.

use std::ops::Range;

use rustc_hash::FxHashSet;
use wavelane_ir::{Error, Intrinsic, Opcode, Type, Value};

use crate::mir::{DwordFlags, File, Inst, LaneBool, LaneMaskKind, Marks, MaskOp, Operand, Run};
use crate::module::Traits;
use crate::select::{Boolean, Dwords, Part, Selector};

#[derive(Default)]
pub(super) struct WholeWave {
    /// The instructions that all lanes compute.
    values: FxHashSet<Value>,
    /// What those read from elsewhere.
    sources: FxHashSet<Value>,
    /// The virtual registers made while all lanes were on.
    dwords: Vec<Range<usize>>,
    /// The lanes that were active before.
    saved: Operand,
    /// Where in the block all lanes were enabled, and up to where `protect_sources` has looked.
    start: usize,
    protected: usize,
}

impl Selector<'_> {
    pub(super) fn find_whole_wave_values(&mut self) {
        if !self.plan.traits.contains(Traits::WHOLE_WAVE) {
            return;
        }
        let (ir, state) = (self.ir, &mut self.system.whole_wave);
        let mut pending = Vec::new();
        for &value in self.layout.blocks().flat_map(|(_, block)| ir.instructions(block)) {
            match ir.intrinsic(value) {
                Some(Intrinsic::SetInactive) => pending.push(value),
                Some(Intrinsic::StrictWwm) => pending.push(ir.operand(value, 0)),
                _ => {}
            }
        }
        while let Some(value) = pending.pop() {
            let computes_every_lane = match ir.opcode(value) {
                Opcode::Intrinsic(Intrinsic::ReadLane) => true,
                Opcode::Intrinsic(intrinsic) => {
                    !ir.has_side_effects(value)
                        && !intrinsic.reads_memory()
                        && !intrinsic.is_always_uniform()
                        && intrinsic.reduction().is_none()
                        && intrinsic != Intrinsic::StrictWwm
                }
                Opcode::Phi | Opcode::Load | Opcode::Alloca => false,
                opcode => opcode.is_instruction() && !ir.has_side_effects(value),
            };
            if !computes_every_lane {
                state.sources.insert(value);
            } else if state.values.insert(value) {
                // The first operand of `set.inactive` is only for the active lanes.
                pending.extend(&ir.operands(value)[usize::from(ir.intrinsic(value) == Some(Intrinsic::SetInactive))..]);
            }
        }
    }

    /// Selects `value` by way of `select`, in all lanes if it must be.
    #[inline]
    pub(in crate::select) fn in_its_lanes(
        &mut self,
        value: Value,
        select: impl FnOnce(&mut Self) -> Result<bool, Error>,
    ) -> Result<bool, Error> {
        let is_whole = !self.system.whole_wave.values.is_empty() && self.system.whole_wave.values.contains(&value);
        if is_whole {
            self.enable_all_lanes();
        }
        let selected = select(self)?;
        if is_whole {
            self.restore_lanes();
        }
        if selected
            && (is_whole
                || (!self.system.whole_wave.sources.is_empty() && self.system.whole_wave.sources.contains(&value)))
        {
            self.adapt_to_both_masks(value, is_whole);
        }
        Ok(selected)
    }

    /// Makes `value` readable under either EXEC.
    fn adapt_to_both_masks(&mut self, value: Value, is_whole: bool) {
        let mut parts = self.parts(value);
        for part in &mut parts {
            *part = match *part {
                Part::Dword(dword) if dword.is_vector() && self.is_uniform(value) && !is_whole => {
                    Part::Dword(self.move_to(File::Scalar, dword, 1))
                }
                Part::Dword(_) => continue,
                Part::Boolean(_) => match self.boolean_of(*part) {
                    Boolean::Lane(lanes, node) if lanes.kind == LaneMaskKind::Subset => {
                        self.boolean_part(Boolean::Lane(LaneBool { kind: LaneMaskKind::Unknown, ..lanes }, node))
                    }
                    _ => continue,
                },
            };
        }
        self.define_parts(value, parts);
    }

    /// Whether `dword` will be overwritten even in the lanes that have left a loop.
    pub(in crate::select) fn is_whole_wave(&self, dword: Operand) -> bool {
        let ranges = &self.system.whole_wave.dwords;
        dword.as_run().is_some_and(|run| {
            ranges
                .get(ranges.partition_point(|range| range.end <= run.first()))
                .is_some_and(|range| range.contains(&run.first()))
        })
    }

    /// Returns the lanes that were active.
    pub(super) fn enable_all_lanes(&mut self) -> Operand {
        let (exec, saved) = (self.function.exec(), self.system.whole_wave.saved);
        if self.insts.last().is_some_and(|last| (last.defs[0], last.srcs[0]) == (exec, saved)) {
            self.insts.pop();
        } else {
            (self.system.whole_wave.start, self.system.whole_wave.protected) = (self.insts.len(), self.insts.len());
            self.system.whole_wave.saved = self
                .emit_inst(Inst::new(MaskOp::SaveOr.op(self.target), &[], &[Operand::int(-1)]).marked(Marks::BARRIER))
                [0];
        }
        self.forget_copies();
        let next = self.function.dwords.len();
        self.system.whole_wave.dwords.push(next..next);
        self.system.whole_wave.saved
    }

    pub(super) fn restore_lanes(&mut self) {
        if let Some(range) = self.system.whole_wave.dwords.last_mut() {
            range.end = self.function.dwords.len();
        }
        self.protect_sources();
        let restore = Inst::new(MaskOp::Move.op(self.target), &[self.function.exec()], &[self.system.whole_wave.saved]);
        self.push(restore.marked(Marks::BARRIER));
        self.forget_copies();
    }

    /// Reloading a per-lane register while all lanes are on would overwrite other lanes' values. So such registers are
    /// read through copies that are made beforehand and never spilled.
    fn protect_sources(&mut self) {
        let mut copies = Vec::new();
        for index in self.system.whole_wave.protected..self.insts.len() {
            for (position, source) in self.insts[index].srcs.into_iter().enumerate() {
                if let Some(run) =
                    source.as_run().filter(|run| run.file() == File::Vector && !self.is_whole_wave(source))
                {
                    let copy = self.function.tuple_with(File::Vector, run.count(), DwordFlags::PINNED);
                    copies.push(Inst { origin: self.origin, ..Inst::copy(copy, run) });
                    self.insts[index].srcs[position] = copy.into();
                }
            }
        }
        let state = &mut self.system.whole_wave;
        self.insts.splice(state.start..state.start, copies.iter().copied());
        (state.start, state.protected) = (state.start + copies.len(), self.insts.len());
    }

    /// With all lanes on: `active` in the lanes that were active, and `inactive` in the others.
    pub(super) fn fill_inactive(&mut self, active: &[Operand], inactive: &[Operand]) -> Dwords {
        let was_active = self.boolean_from_mask(self.system.whole_wave.saved, false);
        self.select_dwords(was_active, active, inactive, false)
    }

    /// Selects `strict.wwm`, which hands the active lanes their part of a whole-wave value.
    pub(super) fn leave_whole_wave(&mut self, call: Value) {
        let mut parts = self.parts(self.ir.operand(call, 0));
        for part in parts.iter_mut().filter(|_| self.ir.ty(call) != Type::I1) {
            if let Part::Dword(dword) = part
                && self.is_whole_wave(*dword)
            {
                *dword = self.copy_of(*dword);
            }
        }
        self.define_parts(call, parts);
    }

    /// A new register of the same unit with the same dword.
    pub(in crate::select) fn copy_of(&mut self, dword: Operand) -> Operand {
        let copy = self.function.tuple(if dword.is_vector() { File::Vector } else { File::Scalar }, 1);
        self.copy_into(copy, dword);
        copy.into()
    }

    pub(super) fn assign_whole_wave_file(&mut self) {
        let ranges = std::mem::take(&mut self.system.whole_wave.dwords);
        if ranges.is_empty() || self.function.overflowed {
            return;
        }
        let dwords = &mut self.function.dwords;
        for dword in ranges.into_iter().flatten() {
            if dwords[dword].file == File::Vector {
                dwords[dword].file = File::WholeWave;
            }
        }
        for inst in self.function.blocks.iter_mut().flat_map(|block| &mut block.insts).chain(&mut self.insts) {
            for operand in inst.defs.iter_mut().chain(&mut inst.srcs) {
                if let Operand::Run(run) = operand {
                    *run = Run::new(dwords[run.first()].file, run.first(), run.count());
                }
            }
        }
    }
}
