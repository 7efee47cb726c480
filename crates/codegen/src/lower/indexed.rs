//! Expands the moves that index a tuple of vector registers.

use wavelane_isa::{Inst, Op, Operand, Target};

/// The operands that `s_set_gpr_idx_on` indexes.
const INDEX_SOURCE: i32 = 1;
const INDEX_DESTINATION: i32 = 8;

/// `inst` is a `v_movrels_b32` or `v_movreld_b32` as selection makes it.
pub(super) fn indexed_move(target: Target, inst: Inst, mut emit: impl FnMut(Inst)) {
    let base =
        |tuple: Operand| tuple.as_reg().map_or(tuple, |range| range.first.offset(inst.mods.offset as u16).into());
    let (to, from, indexed) = match inst.op {
        Op::v_movrels_b32 => (inst.defs[0], base(inst.srcs[0]), INDEX_SOURCE),
        _ => (base(inst.defs[0]), inst.srcs[0], INDEX_DESTINATION),
    };
    if target.has(inst.op) {
        return emit(Inst::new(inst.op, &[to], &[from]));
    }
    let mut start = Inst::new(Op::s_set_gpr_idx_on, &[], &[inst.srcs[1]]);
    start.mods.offset = indexed;
    [start, Inst::new(Op::v_mov_b32, &[to], &[from]), Inst::new(Op::s_set_gpr_idx_off, &[], &[])]
        .into_iter()
        .for_each(emit);
}
