//! Packed instructions, which compute two elements of a vector at once.

use smallvec::SmallVec;
use wavelane_ir::{Flags, Intrinsic, Type, Value};
use wavelane_isa::{Op, OperandType};

use super::IntOp;
use super::dword::{all_scalar, settled};
use super::float::Float;
use super::float_arithmetic::{Arithmetic, Term};
use super::wide::split;
use crate::mir::{Inst, Operand};
use crate::select::{Dwords, Selector};

/// A source of a packed instruction. Each pair is for the low and the high result.
#[derive(Clone, Copy)]
struct PackedSource {
    operand: Operand,
    high: [bool; 2],
    negated: [bool; 2],
}

fn packed_inst(op: Op, sources: &[PackedSource]) -> Inst {
    let mut inst = Inst::new(op, &[], &[]);
    inst.mods.op_sel_hi = 0;
    for (index, source) in sources.iter().enumerate() {
        inst.srcs[index] = source.operand;
        inst.mods.op_sel |= u8::from(source.high[0]) << index;
        inst.mods.op_sel_hi |= u8::from(source.high[1]) << index;
        inst.mods.neg |= u8::from(source.negated[0]) << index;
        inst.mods.abs |= u8::from(source.negated[1]) << index;
    }
    inst
}

impl Selector<'_> {
    /// A dword of two 16-bit elements, read from where they were before any shuffle or negation.
    fn packed_halves(&self, dword: Operand, is_float: bool, negate: bool) -> PackedSource {
        let (mut dword, mut negated) = (settled(dword), [negate; 2]);
        if let Some((source, signs)) =
            self.made_with_constant(IntOp::Xor, dword).filter(|(_, signs)| is_float && signs & 0x7fff_7fff == 0)
        {
            (dword, negated) = (source, [15, 31].map(|bit| negate != (signs >> bit & 1 != 0)));
        }
        if let Some(bits) = dword.as_u32().filter(|bits| bits >> 16 == bits & 0xffff) {
            let operand = Operand::imm(if is_float { bits & 0xffff } else { bits as i16 as u32 });
            return PackedSource { operand, high: [false; 2], negated };
        }
        match [false, true].map(|high| self.half(dword, high)) {
            [(operand, low), (other, high)] if operand == other => PackedSource { operand, high: [low, high], negated },
            _ => PackedSource { operand: dword, high: [false, true], negated },
        }
    }

    fn has_packed_halves(&self, ty: Type, op: Op) -> bool {
        ty.is_vector() && ty.element_count() > 1 && matches!(ty.element(), Type::I16 | Type::F16) && self.target.has(op)
    }

    /// Applies `op` to each dword of vectors of 16-bit elements.
    fn map_packed_halves(&mut self, op: Op, terms: &[Term], clamp: bool) -> Dwords {
        let is_float = op.info().defs[0].ty.is_float();
        let count = self.ir.ty(terms[0].value).element_count().div_ceil(2) as usize;
        let compute = |index| {
            let source = |term: &Term| {
                let dword = self.dword(term.value, index);
                self.packed_halves(dword, is_float, term.negated)
            };
            let sources: SmallVec<[PackedSource; 3]> = terms.iter().map(source).collect();
            let mut inst = packed_inst(op, &sources);
            inst.mods.clamp = clamp;
            let result = self.emit_inst(inst)[0];
            self.update_fact(result, |fact| fact.quiet_bits = if is_float { PACKED_QUIET } else { 0 });
            result
        };
        (0..count).map(compute).collect()
    }

    pub(super) fn select_packed_int(&mut self, value: Value, op: IntOp, [left, right]: [Value; 2]) -> Option<()> {
        let packed = match op {
            IntOp::Add => Op::v_pk_add_u16,
            IntOp::Sub => Op::v_pk_sub_u16,
            IntOp::Mul => Op::v_pk_mul_lo_u16,
            IntOp::Shl => Op::v_pk_lshlrev_b16,
            IntOp::LShr => Op::v_pk_lshrrev_b16,
            IntOp::AShr => Op::v_pk_ashrrev_i16,
            IntOp::UMin => Op::v_pk_min_u16,
            IntOp::UMax => Op::v_pk_max_u16,
            IntOp::SMin => Op::v_pk_min_i16,
            IntOp::SMax => Op::v_pk_max_i16,
            _ => return None,
        };
        self.select_packed_pair(value, packed, if op.is_shift() { [right, left] } else { [left, right] }, false)
    }

    pub(super) fn select_packed_saturating(
        &mut self,
        value: Value,
        op: IntOp,
        signed: bool,
        operands: [Value; 2],
    ) -> Option<()> {
        let by_sign = match op {
            IntOp::Add => [Op::v_pk_add_u16, Op::v_pk_add_i16],
            IntOp::Sub => [Op::v_pk_sub_u16, Op::v_pk_sub_i16],
            _ => return None,
        };
        self.select_packed_pair(value, by_sign[usize::from(signed)], operands, true)
    }

    fn select_packed_pair(&mut self, value: Value, op: Op, operands: [Value; 2], clamp: bool) -> Option<()> {
        if !self.has_packed_halves(self.ir.ty(value), op) || operands.iter().all(|&side| all_scalar(&self.dwords(side)))
        {
            return None;
        }
        let result = self.map_packed_halves(op, &operands.map(Term::from), clamp);
        self.define_dwords(value, &result);
        Some(())
    }

    pub(super) fn select_packed_extreme(
        &mut self,
        value: Value,
        intrinsic: Intrinsic,
        operands: [Value; 2],
    ) -> Option<()> {
        let op = match intrinsic {
            Intrinsic::MinNum | Intrinsic::MinimumNum => Op::v_pk_min_f16,
            Intrinsic::MaxNum | Intrinsic::MaximumNum => Op::v_pk_max_f16,
            Intrinsic::Minimum => Op::v_pk_minimum_f16,
            _ => Op::v_pk_maximum_f16,
        };
        if !self.has_packed_halves(self.ir.ty(value), op) {
            return None;
        }
        let must_quiet = self.is_ieee_mode() && !self.math_flags(value).contains(Flags::NNAN);
        let [mut result, others] = operands.map(|side| self.dwords(side));
        for (dword, other) in result.iter_mut().zip(others) {
            let sources = [*dword, other].map(|dword| {
                let is_number = |bits: u32| [bits, bits >> 16].iter().all(|half| half & 0x7fff <= 0x7c00);
                let source = self.packed_halves(dword, true, false);
                if !must_quiet
                    || dword.as_u32().is_some_and(is_number)
                    || self.fact(source.operand).quiet_bits == PACKED_QUIET
                {
                    return source;
                }
                let quiet = self.emit_inst(packed_inst(Op::v_pk_max_f16, &[source, source]))[0];
                self.packed_halves(quiet, true, false)
            });
            *dword = self.emit_inst(packed_inst(op, &sources))[0];
            self.update_fact(*dword, |fact| fact.quiet_bits = PACKED_QUIET);
        }
        self.define_dwords(value, &result);
        Some(())
    }

    pub(super) fn select_packed_float(&mut self, value: Value, operation: Arithmetic, terms: &[Term]) -> Option<()> {
        let [half_op, single_op] = match operation {
            Arithmetic::Add => [Op::v_pk_add_f16, Op::v_pk_add_f32],
            Arithmetic::Multiply => [Op::v_pk_mul_f16, Op::v_pk_mul_f32],
            Arithmetic::Fused => [Op::v_pk_fma_f16, Op::v_pk_fma_f32],
            Arithmetic::Unfused => return None,
        };
        let ty = self.ir.ty(value);
        let result = if self.has_packed_halves(ty, half_op) {
            self.map_packed_halves(half_op, terms, false)
        } else if ty.element() == Type::F32 && self.target.has(single_op) {
            let mut result = Dwords::new();
            for first in (0..ty.element_count()).step_by(2) {
                let indices = first..ty.element_count().min(first + 2);
                match (indices.len() == 2).then(|| self.packed_singles(single_op, terms, first)).flatten() {
                    Some(pair) => result.extend(split(pair)),
                    None => {
                        result.extend(indices.map(|index| self.arithmetic_element(operation, terms, index).words[0]))
                    }
                }
            }
            result
        } else {
            return None;
        };
        self.define_dwords(value, &result);
        Some(())
    }

    /// Computes elements `first` and `first + 1` at once, unless gathering their sources would cost more.
    fn packed_singles(&mut self, op: Op, terms: &[Term], first: u32) -> Option<Operand> {
        let mut sources: SmallVec<[PackedSource; 3]> = SmallVec::new();
        for term in terms {
            let elements = [first, first + 1].map(|index| {
                let element = Float { neg: term.negated, ..self.float_element(term.value, index) };
                Some(self.peel(element)).filter(|peeled| !peeled.abs).unwrap_or(element)
            });
            let words = elements.map(|element| element.words[0]);
            let (operand, high) = match words.map(|word| self.pair_holding(word)) {
                [Some((pair, low)), Some((other, high))] if pair == other => (pair, [low, high]),
                _ if words[0].as_u32().is_some_and(|bits| {
                    words[1] == words[0] && wavelane_isa::is_inline(bits.into(), OperandType::F32)
                }) =>
                {
                    (words[0], [false; 2])
                }
                _ if words[0] == words[1] => (self.join(&[words[0], Operand::Undef]), [false; 2]),
                _ if words.iter().any(|word| word.as_u32().is_some()) => return None,
                // The allocator can place two results side by side.
                _ if words
                    .iter()
                    .all(|word| word.as_run().is_some_and(|run| self.function.tuple_of(run.first()) == run)) =>
                {
                    (self.join(&words), [false, true])
                }
                _ => return None,
            };
            sources.push(PackedSource { operand, high, negated: elements.map(|element| element.neg) });
        }
        let pair = self.emit_inst(packed_inst(op, &sources))[0];
        split(pair).into_iter().for_each(|word| self.mark_quiet(Float::integer(word)));
        Some(pair)
    }

    /// The aligned pair of its tuple that holds a dword, and whether it is the high one.
    fn pair_holding(&self, dword: Operand) -> Option<(Operand, bool)> {
        let run = dword.as_run()?;
        let tuple = self.function.tuple_of(run.first());
        let offset = (run.first() - tuple.first()) as u8;
        ((offset | 1) < tuple.count()).then(|| (tuple.slice(offset & !1, 2).into(), offset & 1 != 0))
    }
}

/// The `quiet_bits` of two `half` results.
const PACKED_QUIET: u8 = 16 + 1;
