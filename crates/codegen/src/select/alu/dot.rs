//! Finds four products of bytes in a chain of additions, which one dot product instruction computes.

use wavelane_isa::{Modifiers, Op};

use super::IntOp;
use super::bytes::Byte;
use super::facts::Definition;
use crate::mir::Operand;
use crate::select::Selector;

/// A product of two bytes, each signed or not.
#[derive(Clone, Copy)]
struct Term {
    bytes: [Byte; 2],
    signed: [bool; 2],
}

impl Selector<'_> {
    /// `left + right` as a dot product. With `low_byte_only`, the rest of the result may be garbage.
    #[inline]
    pub(super) fn dot_product(&mut self, left: Operand, right: Operand, low_byte_only: bool) -> Option<Operand> {
        let split = |(left, right)| {
            [(right, left), (left, right)]
                .into_iter()
                .find_map(|(product, rest)| Some((self.byte_product(product, low_byte_only)?, rest)))
        };
        let (last, mut rest) = split((left, right))?;
        let mut terms = [last; 4];
        for (index, term) in terms.iter_mut().enumerate().skip(1) {
            (*term, rest) = match self.made_by(IntOp::Add, rest) {
                Some(operands) => split(operands)?,
                None if index == 3 => (self.byte_product(rest, low_byte_only)?, Operand::ZERO),
                None => return None,
            };
        }
        let (op, neg) = match last.signed {
            _ if terms.iter().any(|term| term.signed != last.signed) => return None,
            [false, false] => (Op::v_dot4_u32_u8, 0),
            [true, true] if self.target.has(Op::v_dot4_i32_i8) => (Op::v_dot4_i32_i8, 0),
            [first, second] => (Op::v_dot4_i32_iu8, u8::from(first) | u8::from(second) << 1),
        };
        if !self.target.has(op) {
            return None;
        }
        // In the order of their places, the bytes of a whole register need no gathering.
        let place = |byte| if let Byte::Of(_, index) = byte { index } else { 0 };
        let is_whole = |side: usize| terms.iter().fold(0, |seen, term| seen | 1 << place(term.bytes[side])) == 15;
        let leader = usize::from(!is_whole(0));
        terms.sort_by_key(|term| place(term.bytes[leader]));
        let [first, second] = [0, 1].map(|side| self.gather_bytes(terms.map(|term| term.bytes[side])));
        Some(self.emit_with(op, &[first, second, rest], Modifiers { neg, ..Modifiers::plain(op) }))
    }

    #[inline]
    fn byte_product(&self, product: Operand, low_byte_only: bool) -> Option<Term> {
        let Definition::Int(op @ (IntOp::Mul | IntOp::Mul24), left, right) = self.absorbable(product) else {
            return None;
        };
        let is_signed = |factor| {
            let known = self.known_bits(factor);
            let signed = !low_byte_only && !known.fits(8, false);
            (!signed || (op == IntOp::Mul && known.fits(8, true))).then_some(signed)
        };
        let signed = [is_signed(left)?, is_signed(right)?];
        (left.is_vector() && right.as_run().is_some())
            .then(|| Term { bytes: [left, right].map(|factor| self.byte(factor, 0)), signed })
    }
}
