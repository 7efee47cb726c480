//! A function's scratch frame, once its registers are assigned.

use wavelane_isa::{Inst, Op, Operand, RegRange};

use crate::finish::{Code, Note};
use crate::mir::Function;
use crate::regalloc::Allocation;

pub(crate) struct Frame;

impl Frame {
    pub fn new(_function: &Function, _allocation: &Allocation) -> Self {
        Frame
    }

    pub fn prologue(&self, _code: &mut Code) {}

    /// Comes just before the return.
    pub fn epilogue(&self, _code: &mut Code) {}

    /// Stores VGPRs at byte `offset` of the frame, or loads them. SCC may be live.
    pub fn transfer(&self, range: RegRange, offset: u32, is_store: bool, note: Note, code: &mut Code) {
        const LOADS: [Op; 4] =
            [Op::scratch_load_b32, Op::scratch_load_b64, Op::scratch_load_b96, Op::scratch_load_b128];
        const STORES: [Op; 4] =
            [Op::scratch_store_b32, Op::scratch_store_b64, Op::scratch_store_b96, Op::scratch_store_b128];
        let mut done = 0;
        while done < range.count {
            let first = range.first.offset(done.into());
            let count = if first.0.is_multiple_of(2) { (range.count - done).min(4) } else { 1 };
            let (data, width) = (Operand::reg(first, count), usize::from(count) - 1);
            let inst = if is_store {
                Inst::new(STORES[width], &[], &[Operand::None, data])
            } else {
                Inst::new(LOADS[width], &[data], &[])
            };
            code.push(inst.with_offset(offset as i32 + 4 * i32::from(done)), note);
            done += count;
        }
    }
}
