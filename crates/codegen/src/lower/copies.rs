//! Expands a copy into moves. None of them changes SCC.

use wavelane_isa::{Constant, Inst, Op, Operand, OperandType, Reg, RegRange, Target, literal_word};

use crate::mir::File;

/// Copies registers or a constant. A constant wider than two dwords repeats its low one.
pub(crate) fn copy(target: Target, to: RegRange, from: Operand, mut emit: impl FnMut(Inst)) {
    let source = |offset: u8, count: u8| match from {
        Operand::Reg(range) => Operand::reg(range.first.offset(offset.into()), count),
        Operand::Const(constant) if to.count == 2 && count == 2 => Operand::Const(constant),
        Operand::Const(constant) if to.count == 2 => Operand::imm((constant.bits() >> (32 * offset)) as u32),
        Operand::Const(constant) if count == 2 => {
            Constant::from_u64(u64::from(constant.bits() as u32) * 0x1_0000_0001).map_or(Operand::None, Operand::Const)
        }
        other => other,
    };
    let mut moves = smallvec::SmallVec::<[Inst; 2]>::new();
    let mut offset = 0;
    while offset < to.count {
        let first = to.first.offset(offset.into());
        let wide = (offset + 2 <= to.count).then(|| wide_move(target, first, source(offset, 2))).flatten();
        let count = 1 + u8::from(wide.is_some());
        moves.push(wide.unwrap_or_else(|| {
            Inst::new(narrow_move(first, source(offset, 1)), &[first.into()], &[source(offset, 1)])
        }));
        offset += count;
    }
    // Where the two overlap, each register must be read before it is overwritten.
    if from.as_reg().is_some_and(|range| range.first < to.first) {
        moves.reverse();
    }
    moves.into_iter().for_each(&mut emit);
}

fn narrow_move(to: Reg, from: Operand) -> Op {
    match File::of(to) {
        File::Scalar if from.is_vgpr() => Op::v_readfirstlane_b32,
        File::Scalar => Op::s_mov_b32,
        File::Accumulator if from.is_agpr() => Op::v_accvgpr_mov_b32,
        File::Accumulator => Op::v_accvgpr_write_b32,
        _ if from.is_agpr() => Op::v_accvgpr_read_b32,
        _ => Op::v_mov_b32,
    }
}

fn wide_move(target: Target, to: Reg, from: Operand) -> Option<Inst> {
    let is_pair = |first: Reg| first.0.is_multiple_of(2) || first.is_any_width();
    let op = match (File::of(to), from) {
        _ if !is_pair(to) || from.as_reg().is_some_and(|range| !is_pair(range.first)) => return None,
        (File::Scalar, Operand::Reg(range)) if range.first.is_scalar() => Op::s_mov_b64,
        (File::Scalar, Operand::Const(constant))
            if constant.is_inline(OperandType::B64)
                || literal_word(constant.bits(), OperandType::B64).is_some_and(|word| word as i32 >= 0) =>
        {
            Op::s_mov_b64
        }
        (File::Vector, Operand::Reg(range)) if !range.first.is_agpr() => Op::v_mov_b64,
        (File::Vector, Operand::Const(constant)) if constant.is_inline(OperandType::B64) => Op::v_mov_b64,
        _ => return None,
    };
    target.has(op).then(|| Inst::new(op, &[Operand::reg(to, 2)], &[from]))
}
