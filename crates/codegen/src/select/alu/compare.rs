//! Comparisons of integers and floats, and tests of a float's class.

use wavelane_ir::{FloatPredicate, IntPredicate, Value};
use wavelane_isa::Op::{self, *};

use super::IntOp;
use super::dword::{all_scalar, settled};
use super::float::Float;
use super::wide::{constant_of, settled_words};
use crate::mir::{Inst, Operand};
use crate::select::{Boolean, Selector};

/// By [`IntPredicate`]: the scalar opcode, then the vector ones for 16, 32 and 64 bits.
const INT_COMPARES: [[Op; 4]; 10] = [
    [s_cmp_eq_u32, v_cmp_eq_u16, v_cmp_eq_u32, v_cmp_eq_u64],
    [s_cmp_lg_u32, v_cmp_ne_u16, v_cmp_ne_u32, v_cmp_ne_u64],
    [s_cmp_gt_u32, v_cmp_gt_u16, v_cmp_gt_u32, v_cmp_gt_u64],
    [s_cmp_ge_u32, v_cmp_ge_u16, v_cmp_ge_u32, v_cmp_ge_u64],
    [s_cmp_lt_u32, v_cmp_lt_u16, v_cmp_lt_u32, v_cmp_lt_u64],
    [s_cmp_le_u32, v_cmp_le_u16, v_cmp_le_u32, v_cmp_le_u64],
    [s_cmp_gt_i32, v_cmp_gt_i16, v_cmp_gt_i32, v_cmp_gt_i64],
    [s_cmp_ge_i32, v_cmp_ge_i16, v_cmp_ge_i32, v_cmp_ge_i64],
    [s_cmp_lt_i32, v_cmp_lt_i16, v_cmp_lt_i32, v_cmp_lt_i64],
    [s_cmp_le_i32, v_cmp_le_i16, v_cmp_le_i32, v_cmp_le_i64],
];

/// By [`FloatPredicate`], without the two constant ones: the vector opcodes by precision, then the scalar ones.
const FLOAT_COMPARES: [([Op; 3], [Op; 2]); 14] = [
    ([v_cmp_eq_f16, v_cmp_eq_f32, v_cmp_eq_f64], [s_cmp_eq_f16, s_cmp_eq_f32]),
    ([v_cmp_gt_f16, v_cmp_gt_f32, v_cmp_gt_f64], [s_cmp_gt_f16, s_cmp_gt_f32]),
    ([v_cmp_ge_f16, v_cmp_ge_f32, v_cmp_ge_f64], [s_cmp_ge_f16, s_cmp_ge_f32]),
    ([v_cmp_lt_f16, v_cmp_lt_f32, v_cmp_lt_f64], [s_cmp_lt_f16, s_cmp_lt_f32]),
    ([v_cmp_le_f16, v_cmp_le_f32, v_cmp_le_f64], [s_cmp_le_f16, s_cmp_le_f32]),
    ([v_cmp_lg_f16, v_cmp_lg_f32, v_cmp_lg_f64], [s_cmp_lg_f16, s_cmp_lg_f32]),
    ([v_cmp_o_f16, v_cmp_o_f32, v_cmp_o_f64], [s_cmp_o_f16, s_cmp_o_f32]),
    ([v_cmp_u_f16, v_cmp_u_f32, v_cmp_u_f64], [s_cmp_u_f16, s_cmp_u_f32]),
    ([v_cmp_nlg_f16, v_cmp_nlg_f32, v_cmp_nlg_f64], [s_cmp_nlg_f16, s_cmp_nlg_f32]),
    ([v_cmp_nle_f16, v_cmp_nle_f32, v_cmp_nle_f64], [s_cmp_nle_f16, s_cmp_nle_f32]),
    ([v_cmp_nlt_f16, v_cmp_nlt_f32, v_cmp_nlt_f64], [s_cmp_nlt_f16, s_cmp_nlt_f32]),
    ([v_cmp_nge_f16, v_cmp_nge_f32, v_cmp_nge_f64], [s_cmp_nge_f16, s_cmp_nge_f32]),
    ([v_cmp_ngt_f16, v_cmp_ngt_f32, v_cmp_ngt_f64], [s_cmp_ngt_f16, s_cmp_ngt_f32]),
    ([v_cmp_neq_f16, v_cmp_neq_f32, v_cmp_neq_f64], [s_cmp_neq_f16, s_cmp_neq_f32]),
];

fn is_equality(predicate: IntPredicate) -> bool {
    matches!(predicate, IntPredicate::Eq | IntPredicate::Ne)
}

fn as_unsigned(predicate: IntPredicate) -> IntPredicate {
    if predicate.is_signed() { IntPredicate::ALL[predicate as usize - 4] } else { predicate }
}

/// The answer, if it is the same for all numbers within these bounds.
fn decide(predicate: IntPredicate, (low, high): (i64, i64), (other_low, other_high): (i64, i64)) -> Option<bool> {
    let (always, never) = match as_unsigned(predicate) {
        IntPredicate::Eq => (low == other_high && high == other_low, high < other_low || other_high < low),
        IntPredicate::Ult => (high < other_low, low >= other_high),
        IntPredicate::Ugt => (low > other_high, high <= other_low),
        _ => return decide(predicate.inverse(), (low, high), (other_low, other_high)).map(|answer| !answer),
    };
    (always || never).then_some(always)
}

impl Selector<'_> {
    /// Compares integers of `bits` bits, with garbage above them.
    pub(super) fn compare(
        &mut self,
        predicate: IntPredicate,
        left: &[Operand],
        right: &[Operand],
        bits: u32,
    ) -> Boolean {
        if bits.is_multiple_of(32) {
            return self.compare_words(predicate, left, right);
        }
        let is_extended = |words: &[Operand], signed| {
            let top = words[words.len() - 1];
            top.as_u32().is_some() || self.known_bits(top).fits(bits % 32, signed)
        };
        let both_extended = |signed| is_extended(left, signed) && is_extended(right, signed);
        // Sign extension keeps the unsigned order too.
        let signed = predicate.is_signed() || both_extended(true);
        if bits == 16 && !both_extended(signed) && !all_scalar(&[left[0], right[0]]) {
            return self.vector_compare(Inst::new(INT_COMPARES[predicate as usize][1], &[], &[left[0], right[0]]));
        }
        let [left, right] = [left, right].map(|words| self.extend_words(words, bits, signed, words.len()));
        self.compare_words(predicate, &left, &right)
    }

    /// Compares integers that fill their dwords.
    pub(in crate::select) fn compare_words(
        &mut self,
        predicate: IntPredicate,
        left: &[Operand],
        right: &[Operand],
    ) -> Boolean {
        let top = left.len() - 1;
        if top == 0 {
            return self.compare_dwords(predicate, left[0], right[0]);
        }
        if settled(left[top]) == settled(right[top]) {
            return self.compare_words(as_unsigned(predicate), &left[..top], &right[..top]);
        }
        let is_filled = |bits: u32| right[..top].iter().all(|word| word.as_u32() == Some(bits));
        let top_decides = match as_unsigned(predicate) {
            IntPredicate::Ult | IntPredicate::Uge => is_filled(0),
            IntPredicate::Ugt | IntPredicate::Ule => is_filled(u32::MAX),
            _ => false,
        };
        if top_decides || (self.is_extension(left, true) && self.is_extension(right, true)) {
            let index = if top_decides { top } else { 0 };
            return self.compare_dwords(predicate, left[index], right[index]);
        }
        if top == 1 {
            return self.compare_pairs(predicate, left, right);
        }
        if is_equality(predicate) {
            let differences = self.logic_words(IntOp::Xor, left, right);
            let any = differences.iter().fold(Operand::ZERO, |any, &word| self.int(IntOp::Or, any, word));
            return self.compare_dwords(predicate, any, Operand::ZERO);
        }
        let lowest = self.compare_dwords(as_unsigned(predicate), left[0], right[0]);
        (1..=top).fold(lowest, |lower, index| {
            let predicate = if index == top { predicate } else { as_unsigned(predicate) };
            let equal = self.compare_dwords(IntPredicate::Eq, left[index], right[index]);
            let ordered = self.compare_dwords(predicate, left[index], right[index]);
            self.boolean_select(equal, lower, ordered)
        })
    }

    fn compare_pairs(&mut self, predicate: IntPredicate, left: &[Operand], right: &[Operand]) -> Boolean {
        if is_equality(predicate) && constant_of(right) == Some(0) && !self.is_pair(left) {
            let any = self.int(IntOp::Or, left[0], left[1]);
            return self.compare_dwords(predicate, any, Operand::ZERO);
        }
        let [left, right] = [left, right].map(|words| self.join(&settled_words(words)));
        match predicate {
            IntPredicate::Eq if all_scalar(&[left, right]) => self.scalar_test(s_cmp_eq_u64, left, right),
            IntPredicate::Ne if all_scalar(&[left, right]) => self.scalar_test(s_cmp_lg_u64, left, right),
            _ => self.vector_compare(Inst::new(INT_COMPARES[predicate as usize][3], &[], &[left, right])),
        }
    }

    pub(in crate::select) fn compare_dwords(
        &mut self,
        predicate: IntPredicate,
        left: Operand,
        right: Operand,
    ) -> Boolean {
        let (left, right) = (settled(left), settled(right));
        let [left_bounds, right_bounds] = [left, right].map(|side| self.known_bits(side).bounds(predicate.is_signed()));
        if let Some(answer) = decide(predicate, left_bounds, right_bounds) {
            return Boolean::Constant(answer);
        }
        let [scalar_op, _, vector_op, _] = INT_COMPARES[predicate as usize];
        if !all_scalar(&[left, right]) {
            return self.vector_compare(Inst::new(vector_op, &[], &[left, right]));
        }
        if is_equality(predicate)
            && right == Operand::ZERO
            && self.fact(left).absorbable
            && let Some((source, mask)) =
                self.made_with_constant(IntOp::And, left).filter(|(_, mask)| mask.is_power_of_two())
        {
            let set = self.test_bit(source, mask.ilog2());
            return if predicate == IntPredicate::Ne { set } else { !set };
        }
        self.scalar_test(scalar_op, left, right)
    }

    /// Whether a bit of a dword is set.
    pub(in crate::select) fn test_bit(&mut self, dword: Operand, bit: u32) -> Boolean {
        let dword = settled(dword);
        if dword.as_run().is_some() && !dword.is_vector() && self.known_bits(dword).possible_ones() >> bit & 1 != 0 {
            return self.scalar_test(s_bitcmp1_b32, dword, Operand::imm(bit));
        }
        let masked = self.int_with(IntOp::And, dword, 1 << bit);
        self.compare_dwords(IntPredicate::Ne, masked, Operand::ZERO)
    }

    pub(super) fn vector_compare(&mut self, inst: Inst) -> Boolean {
        let mask = self.emit_vector(inst);
        self.boolean_from_lanes(mask, &inst.srcs)
    }

    /// The mask that a vector instruction has just made from `sources`.
    pub(super) fn boolean_from_lanes(&mut self, mask: Operand, sources: &[Operand]) -> Boolean {
        let uniform = all_scalar(sources) || self.alu.operands_are_uniform;
        self.boolean_from_vector_result(mask, uniform)
    }

    pub(super) fn compare_floats(&mut self, predicate: FloatPredicate, left: Float, right: Float) -> Boolean {
        let Some((vector_ops, scalar_ops)) = FLOAT_COMPARES.get((predicate as usize).wrapping_sub(1)) else {
            return Boolean::Constant(predicate == FloatPredicate::True);
        };
        let precision = left.precision as usize;
        if let Some(&op) =
            scalar_ops.get(precision).filter(|&&op| self.target.has(op) && left.is_scalar() && right.is_scalar())
        {
            let [left, right] = [left, right].map(|side| self.float_words(side)[0]);
            return self.scalar_test(op, left, right);
        }
        let inst = self.float_inst(vector_ops[precision], &[left, right]);
        self.vector_compare(inst)
    }

    /// Whether a float is in one of `classes`, whose bits are those of `llvm.is.fpclass`.
    pub(super) fn test_class(&mut self, float: Float, classes: Operand) -> Boolean {
        let op = [v_cmp_class_f16, v_cmp_class_f32, v_cmp_class_f64][float.precision as usize];
        let inst = self.float_inst(op, &[float, Float::integer(classes)]);
        self.vector_compare(inst)
    }

    /// Compares element `index` of two integers or pointers.
    pub(super) fn compare_int_elements(&mut self, predicate: IntPredicate, operands: &[Value], index: u32) -> Boolean {
        let [left, right] = [0, 1].map(|side| self.element(operands[side], index));
        self.compare(predicate, &left, &right, self.ir.ty(operands[0]).element_bits())
    }

    pub(super) fn compare_float_elements(
        &mut self,
        predicate: FloatPredicate,
        operands: &[Value],
        index: u32,
    ) -> Boolean {
        let [left, right] = [0, 1].map(|side| self.float_element(operands[side], index));
        self.compare_floats(predicate, left, right)
    }

    /// `llvm.amdgcn.icmp` and `llvm.amdgcn.fcmp`.
    pub(super) fn select_compare_mask(&mut self, value: Value) -> Option<()> {
        let operands = self.ir.operands(value);
        let (ty, code) = (self.ir.ty(operands[0]), self.ir.int_value(operands[2])?);
        self.alu.operands_are_uniform = false;
        // An invalid predicate gives poison.
        let boolean = match (IntPredicate::from_code(code), FloatPredicate::from_code(code)) {
            _ if !ty.is_scalar() => return None,
            (Some(predicate), _) if !ty.is_float() => self.compare_int_elements(predicate, operands, 0),
            (_, Some(predicate)) if ty.is_float() => self.compare_float_elements(predicate, operands, 0),
            _ => Boolean::Constant(false),
        };
        let ballot = self.ballot(boolean);
        self.define_ballot(value, ballot);
        Some(())
    }
}
