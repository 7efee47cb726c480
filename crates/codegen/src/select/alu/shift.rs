//! Shifts and funnel shifts of integers of any width.

use smallvec::smallvec;
use wavelane_isa::Op;

use super::IntOp::{self, *};
use super::dword::{all_scalar, low_mask, settled};
use super::facts::Definition;
use super::wide::split;
use crate::analysis::KnownBits;
use crate::mir::{Inst, Operand};
use crate::select::{Dwords, Selector};

impl Selector<'_> {
    /// Shifts an integer of `bits` bits, with garbage above them, by the low dword of another.
    pub(super) fn shift(&mut self, op: IntOp, words: &[Operand], amount: Operand, bits: u32) -> Dwords {
        let amount = if bits < 5 { self.extend(amount, bits, false) } else { settled(amount) };
        if op == Shl || bits.is_multiple_of(32) {
            return self.shift_words(op, words, amount);
        }
        let signed = op == AShr;
        match (words, amount.as_u32()) {
            (&[only], _) if self.known_bits(only).fits(bits, signed) => self.shift_words(op, words, amount),
            (&[only], Some(constant)) if constant < bits => {
                let field = self.int(LShr, only, amount);
                smallvec![self.extend(field, bits - constant, signed)]
            }
            (&[only], None) if bits == 16 && only.is_vector() => {
                let op = if signed { Op::v_ashrrev_i16 } else { Op::v_lshrrev_b16 };
                smallvec![self.emit_vector(Inst::new(op, &[], &[amount, only]))]
            }
            _ => {
                let extended = self.extend_words(words, bits, signed, words.len());
                self.shift_words(op, &extended, amount)
            }
        }
    }

    /// Shifts an integer that fills its dwords. Too large an amount gives any result.
    pub(in crate::select) fn shift_words(&mut self, op: IntOp, words: &[Operand], amount: Operand) -> Dwords {
        match (words, amount.as_u32()) {
            (&[only], _) => smallvec![self.int(op, only, amount)],
            (_, Some(constant)) => self.shift_by_constant(op, words, constant),
            ([_, _], None) => self.shift_pair(op, words, amount),
            _ => self.shift_many(op, words, amount),
        }
    }

    pub(super) fn shift_by_constant(&mut self, op: IntOp, words: &[Operand], amount: u32) -> Dwords {
        if let (&[low, high], 1..32) = (words, amount) {
            for signed in [false, true] {
                if !self.is_extension(words, signed) || (signed && op == LShr) {
                    continue;
                }
                let right = IntOp::shift_right(signed);
                let shifted = self.int_with(if op == Shl { Shl } else { right }, low, amount);
                return match op != Shl || self.known_bits(low).fits(32 - amount, signed) {
                    true => self.extend_words(&[shifted], 32, signed, 2),
                    false => smallvec![shifted, self.int_with(right, low, 32 - amount)],
                };
            }
            // The vector unit's 64-bit shift takes as long as two 32-bit ones.
            let known = [low, high].map(|word| self.known_bits(word));
            let loses_a_dword = op != Shl && known[1].fits(amount, false);
            // A scalar funnel shift needs the pair anyway.
            let in_registers = words.iter().all(|word| word.as_run().is_some());
            if (self.is_pair(words) || all_scalar(words)) && in_registers && !loses_a_dword {
                let result = self.shift_pair(op, words, Operand::imm(amount));
                let edge = usize::from(op != Shl);
                self.assume(result[edge], op.known_result(known[edge], KnownBits::constant(amount)));
                if op == Shl {
                    let spilled = known[0].shifted_right(KnownBits::constant(32 - amount), false);
                    let top = known[1].shifted_left(KnownBits::constant(amount)).or(spilled);
                    let source = self.join(words);
                    self.record(result[1], Definition::WideShift(source, amount), top, true);
                }
                return result;
            }
        }
        if amount < 32 {
            return self.shift_within_words(op, words, Operand::imm(amount));
        }
        let moved = self.move_words(op, words, amount as usize / 32);
        self.shift_within_words(op, &moved, Operand::imm(amount % 32))
    }

    fn shift_pair(&mut self, op: IntOp, words: &[Operand], amount: Operand) -> Dwords {
        if op != Shl && words[1] == Operand::ZERO && self.known_bits(amount).fits(5, false) {
            return smallvec![self.int(LShr, words[0], amount), Operand::ZERO];
        }
        let (scalar_op, vector_op) = match op {
            Shl => (Op::s_lshl_b64, Op::v_lshlrev_b64),
            LShr => (Op::s_lshr_b64, Op::v_lshrrev_b64),
            _ => (Op::s_ashr_i64, Op::v_ashrrev_i64),
        };
        let (source, amount) = (self.join(words), self.shift_amount(amount, 63));
        let mut result = split(match all_scalar(&[source, amount]) {
            true => self.emit(scalar_op, &[source, amount]),
            false => self.emit(vector_op, &[amount, source]),
        });
        if op != Shl && words[1] == Operand::ZERO {
            result[1] = Operand::ZERO;
        }
        result
    }

    /// Moves whole dwords by one bit of the amount at a time, then shifts by the rest.
    fn shift_many(&mut self, op: IntOp, words: &[Operand], amount: Operand) -> Dwords {
        let mut words = Dwords::from_slice(words);
        for bit in 0..words.len().next_power_of_two().ilog2() {
            let moved = self.move_words(op, &words, 1 << bit);
            let wanted = self.test_bit(amount, 5 + bit);
            words = self.choose_words(wanted, &moved, &words);
        }
        self.shift_within_words(op, &words, amount)
    }

    fn move_words(&mut self, op: IntOp, words: &[Operand], distance: usize) -> Dwords {
        let fill = if op == AShr && distance > 0 { self.sign_of(words[words.len() - 1]) } else { Operand::ZERO };
        let source = |index: usize| if op == Shl { index.checked_sub(distance) } else { Some(index + distance) };
        (0..words.len())
            .map(|index| source(index).and_then(|source| words.get(source)).copied().unwrap_or(fill))
            .collect()
    }

    /// Shifts by five bits of `amount`.
    fn shift_within_words(&mut self, op: IntOp, words: &[Operand], amount: Operand) -> Dwords {
        let last = words.len() - 1;
        let shifted = |index: usize| match op {
            Shl if index > 0 => self.funnel(Shl, words[index], words[index - 1], amount),
            LShr | AShr if index < last => self.funnel(LShr, words[index + 1], words[index], amount),
            _ => self.int(op, words[index], amount),
        };
        (0..=last).map(shifted).collect()
    }

    /// Shifts `high:low` by five bits of `amount`, and keeps the high dword after `Shl`, the low one after `LShr`.
    pub(super) fn funnel(&mut self, op: IntOp, high: Operand, low: Operand, amount: Operand) -> Operand {
        let (high, low, amount) = (settled(high), settled(low), self.shift_amount(amount, 31));
        let Some(constant) = amount.as_u32() else { return self.funnel_by_register(op, high, low, amount) };
        if constant == 0 {
            return if op == Shl { high } else { low };
        }
        let down = if op == Shl { 32 - constant } else { constant };
        if self.is_extension(&[low, high], true) {
            return self.int_with(AShr, low, down);
        }
        let upper = self.known_bits(high).shifted_left(KnownBits::constant(32 - down));
        let lower = self.known_bits(low).shifted_right(KnownBits::constant(down), false);
        let result = if [upper, lower].iter().any(|part| part.as_constant().is_some()) {
            let (upper, lower) = (self.int_with(Shl, high, 32 - down), self.int_with(LShr, low, down));
            return self.int(Or, upper, lower);
        } else {
            self.funnel_by_register(LShr, high, low, Operand::imm(down))
        };
        self.assume(result, upper.or(lower))
    }

    fn funnel_by_register(&mut self, op: IntOp, high: Operand, low: Operand, amount: Operand) -> Operand {
        if all_scalar(&[high, low, amount]) {
            let (pair, amount) = (self.join(&[low, high]), self.int_with(And, amount, 31));
            let shifted = self.emit(if op == Shl { Op::s_lshl_b64 } else { Op::s_lshr_b64 }, &[pair, amount]);
            return shifted.dword((op == Shl).into());
        }
        let sources = match op {
            Shl if high == low => [high, low, self.int(Sub, Operand::ZERO, amount)],
            // One step right and then 31 - amount more never shifts by 32.
            Shl => {
                let stepped = self.funnel(LShr, high, low, Operand::imm(1));
                [self.int_with(LShr, high, 1), stepped, self.int_with(Xor, amount, u32::MAX)]
            }
            _ => [high, low, amount],
        };
        self.emit(Op::v_alignbit_b32, &sources)
    }

    /// `llvm.fshl` and `llvm.fshr`.
    pub(super) fn funnel_shift(&mut self, op: IntOp, [high, low, amount]: [&[Operand]; 3], bits: u32) -> Dwords {
        if bits == 32 {
            return smallvec![self.funnel(op, high[0], low[0], amount[0])];
        }
        let amount = if bits.is_power_of_two() {
            self.int_with(And, amount[0], low_mask(bits.ilog2()))
        } else {
            let amount = self.extend_words(amount, bits, false, amount.len());
            self.small_remainder(&amount, bits)
        };
        if let (64, Some(constant)) = (bits, amount.as_u32()) {
            let down = if op == Shl { 64 - constant } else { constant };
            let words = [low[0], low[1], high[0], high[1], Operand::ZERO];
            let words = &words[down as usize / 32..];
            return (0..2).map(|index| self.funnel(LShr, words[index + 1], words[index], Operand::imm(down))).collect();
        }
        // The far operand goes one step and then `bits - 1 - amount` more, so that no shift is by the whole width.
        let low = self.extend_words(low, bits, false, low.len());
        let (near, far, far_op) = if op == Shl { (high, &low[..], LShr) } else { (&low[..], high, Shl) };
        let rest = self.int(Sub, Operand::imm(bits - 1), amount);
        let (near, stepped) = (self.shift_words(op, near, amount), self.shift_words(far_op, far, Operand::imm(1)));
        let far = self.shift_words(far_op, &stepped, rest);
        self.logic_words(Or, &near, &far)
    }
}
