//! Loads two 16-bit values straight into the halves of the register that they are packed into.

use wavelane_isa::{Op, Target};

use super::{Fuser, may_write_memory};
use crate::mir::{File, Inst, Operand};
use crate::select::{Piece, load_op};

/// The `v_perm_b32` selector that puts its first source's low half above its second's.
const PACK_LOW_HALVES: u32 = 0x0504_0100;

/// Whether the second load can follow the first without a wait, and keeps its half.
pub(super) fn are_loadable(target: Target) -> bool {
    target.d16_loads_preserve() && target.loads_write_in_order()
}

#[inline]
pub(super) fn is_half_load(op: Op) -> bool {
    matches!(op, Op::global_load_u16 | Op::buffer_load_u16 | Op::scratch_load_u16)
}

impl Fuser<'_> {
    pub(super) fn load_both_halves(&mut self, pack: &Inst) -> Option<()> {
        let (high, low) = match (pack.op()?, pack.srcs) {
            (Op::v_perm_b32, [high, low, selector, _]) if selector.as_u32() == Some(PACK_LOW_HALVES) => (high, low),
            (Op::v_lshl_or_b32, [high, amount, low, _]) if amount.as_u32() == Some(16) => (high, low),
            _ => return None,
        };
        let load_of = |half: Operand| {
            let (position, &load) = self.recent(may_write_memory).find(|(_, inst)| inst.defs[0] == half)?;
            let is_movable =
                load.op().is_some_and(is_half_load) && load.srcs.iter().all(|&source| self.is_stable(source));
            (is_movable && self.has_one_reader(half)).then_some((position, load))
        };
        let ((high_position, mut high), (low_position, mut low)) = (load_of(high)?, load_of(low)?);
        let both = Operand::from(self.function.variable(File::Vector, 1));
        self.count_new_dwords();
        high.opcode = load_op(high.info()?.format, Piece::HighHalf(2)).into();
        (low.defs[0], high.defs[0], high.srcs[1]) = (both, both, both);
        // Both go where the later one was, since its address is ready only there.
        let (earlier, later) = (low_position.min(high_position), low_position.max(high_position));
        self.done[earlier..later].rotate_left(1);
        (self.done[later - 1], self.done[later]) = (low, high);
        self.done.push(Inst { origin: pack.origin, ..Inst::copy(pack.defs[0], both) });
        Some(())
    }
}
