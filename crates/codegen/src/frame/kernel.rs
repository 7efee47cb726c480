//! A kernel's prologue: points the scratch descriptor, flat scratch and the stack pointer at this wave's memory.

use wavelane_isa::{Inst, Op, Operand, Reg, RegRange};

use super::{Frame, SCRATCH_DESCRIPTOR, STACK_POINTER, put};
use crate::finish::{Code, Note};
use crate::module::KernelEntry;

/// The operands of `s_setreg_b32` for the two whole halves of FLAT_SCRATCH.
const FLAT_SCRATCH_FIELDS: [i32; 2] = [20 | 31 << 11, 21 | 31 << 11];
/// Without apertures, FLAT_SCRATCH holds an offset in units of this power of two.
const OFFSET_UNIT_LOG2: u32 = 8;

impl Frame<'_> {
    pub(super) fn start_kernel(&self, kernel: &KernelEntry, code: &mut Code) {
        if let Some(wave_offset) = kernel.state.scratch_wave_offset.filter(|_| self.resources.sets_up_scratch) {
            add_to_pair(code, SCRATCH_DESCRIPTOR.first, SCRATCH_DESCRIPTOR.first, wave_offset);
            if let Some(init) = kernel.state.flat_scratch_init {
                self.set_flat_scratch(init, wave_offset, code);
            }
        }
        if self.function.grows_stack() {
            put(code, Op::s_mov_b32, STACK_POINTER, &[self.scaled_size()]);
        }
    }

    fn set_flat_scratch(&self, init: RegRange, wave_offset: Reg, code: &mut Code) {
        let (low, high) = (init.first, init.first.offset(1));
        if self.target.is_rdna() {
            add_to_pair(code, low, low, wave_offset);
            for (half, field) in [low, high].into_iter().zip(FLAT_SCRATCH_FIELDS) {
                code.push(Inst::new(Op::s_setreg_b32, &[], &[half.into()]).with_offset(field), Note::default());
            }
        } else if self.target.has_aperture_registers() {
            add_to_pair(code, Reg::FLAT_SCRATCH_LO, low, wave_offset);
        } else {
            put(code, Op::s_mov_b32, Reg::FLAT_SCRATCH_LO, &[high.into()]);
            put(code, Op::s_add_i32, low, &[low.into(), wave_offset.into()]);
            put(code, Op::s_lshr_b32, Reg::FLAT_SCRATCH_HI, &[low.into(), Operand::imm(OFFSET_UNIT_LOG2)]);
        }
    }
}

fn add_to_pair(code: &mut Code, sum: Reg, pair: Reg, addend: Reg) {
    put(code, Op::s_add_u32, sum, &[pair.into(), addend.into()]);
    put(code, Op::s_addc_u32, sum.offset(1), &[pair.offset(1).into(), Operand::imm(0)]);
}
