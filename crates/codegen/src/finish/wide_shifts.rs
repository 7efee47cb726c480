//! Moves the count of a 64-bit shift out of a register from which gfx90a may misread it.

use super::Code;
use wavelane_isa::hazards::exposed_shift_count;
use wavelane_isa::{Inst, Op, Operand, Reg, RegRange, Target};

pub(super) fn move_exposed_counts(code: &mut Code, target: Target) {
    if !target.has_wide_shift_bug() || !code.insts.iter().any(|inst| exposed_shift_count(inst, target).is_some()) {
        return;
    }
    // Every register below one that the function names is allocated.
    let operands = code.insts.iter().flat_map(|inst| inst.defs.iter().chain(&inst.srcs));
    let end =
        operands.filter(|operand| operand.is_vgpr()).filter_map(|operand| Some(operand.as_reg()?.indices().end)).max();
    let is_exposed = |inst: &Inst| exposed_shift_count(inst, target).filter(|count| Some(count.index() + 1) == end);

    let (insts, notes) = (std::mem::take(&mut code.insts), std::mem::take(&mut code.notes));
    let mut starts = std::mem::take(&mut code.block_starts).into_iter().peekable();
    for (index, (inst, note)) in insts.into_iter().zip(notes).enumerate() {
        while starts.next_if_eq(&(index as u32)).is_some() {
            code.start_block();
        }
        match is_exposed(&inst) {
            Some(count) => shift_from_elsewhere(inst, count, target).into_iter().for_each(|inst| code.push(inst, note)),
            None => code.push(inst, note),
        }
    }
    starts.for_each(|_| code.start_block());
}

/// Exchanges the count's pair with a low one that the shift does not use, for as long as the shift takes.
fn shift_from_elsewhere(mut shift: Inst, count: Reg, target: Target) -> [Inst; 5] {
    let pair = RegRange::new(Reg(count.0 - 1), 2);
    let is_unused = |other: &RegRange| !shift.reads(target, *other) && !shift.writes(target, *other);
    let mut low_pairs = [0, 2, 4].into_iter().map(|number| RegRange::new(Reg::vgpr(number), 2));
    let spare = low_pairs.find(is_unused).expect("a shift has two operands beside its count");
    for operand in shift.defs.iter_mut().chain(&mut shift.srcs) {
        if let Operand::Reg(range) = operand
            && range.overlaps(pair)
        {
            range.first = spare.first.offset(range.first.0 - pair.first.0);
        }
    }
    let [low, high] = [0, 1].map(|half| {
        let (a, b) = (Operand::from(pair.first.offset(half)), Operand::from(spare.first.offset(half)));
        Inst::new(Op::v_swap_b32, &[a, b], &[b, a])
    });
    [low, high, shift, low, high]
}
