//! Upper bounds of unsigned integers, worked out on demand.

use wavelane_ir::{EntityRef, Function, Intrinsic, Opcode, Value};

use crate::Context;

/// How far operands are followed from one question.
const MAX_DEPTH: u32 = 10;
const MAX_WORK_GROUP_SIZE: u32 = 1024;

/// What is known of a value of at most 32 bits.
#[derive(Clone, Copy)]
pub struct Bound {
    pub largest: u32,
    /// The bits that may be set.
    pub bits: u32,
}

impl Bound {
    const UNKNOWN: Self = Self { largest: u32::MAX, bits: u32::MAX };

    fn of_bits(bits: u32) -> Self {
        Self { largest: bits, bits }
    }

    /// A multiple of `2^zeros` that is at most `largest`, or anything such if that does not fit.
    fn at_most(largest: u64, zeros: u32) -> Self {
        let largest = u32::try_from(largest).unwrap_or(u32::MAX);
        let bits = u32::MAX.unbounded_shr(largest.leading_zeros()) & u32::MAX.unbounded_shl(zeros);
        Self { largest: largest.min(bits), bits }
    }

    fn and(self, other: Self) -> Self {
        let bits = self.bits & other.bits;
        Self { largest: self.largest.min(other.largest).min(bits), bits }
    }

    fn or(self, other: Self) -> Self {
        Self { largest: self.largest.max(other.largest), bits: self.bits | other.bits }
    }

    pub fn is_non_negative(self) -> bool {
        self.largest <= i32::MAX as u32
    }
}

pub struct Bounds<'a> {
    context: &'a Context<'a>,
    known: Vec<Option<Bound>>,
}

impl<'a> Bounds<'a> {
    pub fn new(context: &'a Context<'a>, function: &Function) -> Self {
        Self { context, known: vec![None; function.value_count()] }
    }

    pub fn of(&mut self, function: &Function, value: Value) -> Bound {
        self.find(function, value, MAX_DEPTH)
    }

    fn find(&mut self, function: &Function, value: Value, depth: u32) -> Bound {
        let ty = function.ty(value);
        if let Some(bound) = self.known[value.index()] {
            return bound;
        }
        if !ty.is_int() || ty.bits() > 32 {
            return Bound::UNKNOWN;
        }
        let whole = Bound::of_bits(u32::MAX >> (32 - ty.bits()));
        if depth == 0 {
            return whole;
        }
        // A cycle of phis finds this.
        self.known[value.index()] = Some(whole);
        let stated = function.range(value).filter(|range| range.start < range.end);
        let bound = self.derive(function, value, depth - 1).and(whole);
        let bound = stated.map_or(bound, |range| bound.and(Bound::at_most(range.end - 1, 0)));
        self.known[value.index()] = Some(bound);
        bound
    }

    fn derive(&mut self, function: &Function, value: Value, depth: u32) -> Bound {
        let (opcode, operands) = (function.opcode(value), function.operands(value));
        let constant = operands.get(1).and_then(|&right| function.int_value(right)).map(|bits| bits as u32);
        let mut operand = |index: usize| self.find(function, operands[index], depth);
        match (opcode, constant) {
            (Opcode::Int, _) => Bound::of_bits(function.int_value(value).unwrap_or(u64::MAX) as u32),
            (Opcode::ZExt | Opcode::Trunc, _) => operand(0),
            (Opcode::And, _) => operand(0).and(operand(1)),
            (Opcode::Or | Opcode::Xor, _) => Bound::of_bits(operand(0).bits | operand(1).bits),
            (Opcode::Add | Opcode::Mul, _) => {
                let (left, right) = (operand(0), operand(1));
                let [left_zeros, right_zeros] = [left.bits, right.bits].map(u32::trailing_zeros);
                let [left_largest, right_largest] = [left.largest, right.largest].map(u64::from);
                match opcode {
                    Opcode::Mul => Bound::at_most(left_largest * right_largest, left_zeros + right_zeros),
                    _ if left.bits & right.bits == 0 => {
                        Bound { largest: left.largest + right.largest, bits: left.bits | right.bits }
                    }
                    _ => Bound::at_most(left_largest + right_largest, left_zeros.min(right_zeros)),
                }
            }
            (Opcode::Shl, Some(shift @ ..32)) => {
                let source = operand(0);
                Bound::at_most(u64::from(source.largest) << shift, 0).and(Bound::of_bits(source.bits << shift))
            }
            (Opcode::LShr, Some(shift @ ..32)) => {
                let source = operand(0);
                Bound { largest: source.largest >> shift, bits: source.bits >> shift }
            }
            (Opcode::UDiv, Some(divisor @ 1..)) => Bound::at_most((operand(0).largest / divisor).into(), 0),
            (Opcode::URem, Some(divisor @ 1..)) => Bound::at_most((divisor - 1).into(), 0),
            (Opcode::Select, _) => operand(1).or(operand(2)),
            (Opcode::Phi, _) if operands.len() == 2 => match function.operands(operands[1]).contains(&value)
                || function.operands(operands[0]).contains(&value)
            {
                true => Bound::at_most(u64::MAX, counter_zeros(function, value).unwrap_or(0)),
                false => operand(0).or(operand(1)),
            },
            (Opcode::Intrinsic(Intrinsic::UMin), _) => {
                Bound::at_most(operand(0).largest.min(operand(1).largest).into(), 0)
            }
            (Opcode::Intrinsic(Intrinsic::WorkitemIdX), _) => self.workitem_id(0),
            (Opcode::Intrinsic(Intrinsic::WorkitemIdY), _) => self.workitem_id(1),
            (Opcode::Intrinsic(Intrinsic::WorkitemIdZ), _) => self.workitem_id(2),
            _ => Bound::UNKNOWN,
        }
    }

    fn workitem_id(&self, dimension: usize) -> Bound {
        let declaration = self.context.declaration;
        let flat = declaration.attributes.flat_work_group_size.map_or(MAX_WORK_GROUP_SIZE, |(_, largest)| largest);
        let size = declaration.required_work_group_size.map_or(flat, |size| size[dimension]);
        Bound::at_most(size.saturating_sub(1).into(), 0)
    }
}

/// The low zeros of a phi that starts at a constant and goes up by a constant.
fn counter_zeros(function: &Function, phi: Value) -> Option<u32> {
    let zeros = |&input: &Value| match (function.opcode(input), function.operands(input)) {
        (Opcode::Add, &[counter, step]) if counter == phi => function.int_value(step),
        _ => function.int_value(input),
    };
    function.operands(phi).iter().try_fold(0, |bits, input| Some(bits | zeros(input)?)).map(u64::trailing_zeros)
}
