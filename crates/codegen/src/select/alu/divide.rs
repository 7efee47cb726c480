//! Integer division, which the hardware lacks: by a constant through a multiplication, else through a reciprocal.

use smallvec::smallvec;
use wavelane_ir::IntPredicate;
use wavelane_isa::Op;

use super::IntOp::{self, *};
use super::dword::all_scalar;
use super::float::{Float, Precision};
use super::wide::{constant_of, constant_words};
use crate::analysis::KnownBits;
use crate::mir::Operand;
use crate::select::{Dwords, Selector};

/// `(n + 0.5) * rcp(d)` is within `0.375 / d` of its true value for a numerator of this many bits, so truncating it
/// gives the quotient.
const FLOAT_DIVISION_BITS: u32 = 21;
/// How many divisions and reciprocals of a block are kept, for a remainder or another numerator to share.
const KEPT: usize = 8;

/// Both results are always computed; dead code removal drops what is not read.
#[derive(Clone)]
pub(super) struct Division {
    pub quotient: Dwords,
    pub remainder: Dwords,
}

#[derive(Default)]
pub(super) struct Divisions {
    results: Vec<(Problem, Division)>,
    reciprocals: Vec<(Dwords, Dwords)>,
}

/// The numerator, the divisor, their width and whether they are signed.
type Problem = (Dwords, Dwords, u32, bool);

impl Divisions {
    pub fn clear(&mut self) {
        self.results.clear();
        self.reciprocals.clear();
    }
}

fn find<Key: PartialEq, Found: Clone>(kept: &[(Key, Found)], key: &Key) -> Option<Found> {
    kept.iter().find(|(other, _)| other == key).map(|(_, found)| found.clone())
}

fn keep<Entry>(kept: &mut Vec<Entry>, entry: Entry) {
    kept.truncate(KEPT - 1);
    kept.insert(0, entry);
}

/// The multiplier `ceil(2^shift / divisor)`, if `n * multiplier >> shift` is the quotient for all `n` up to `limit`.
fn multiplier(divisor: u64, shift: u32, limit: u64) -> Option<u128> {
    let power = 1u128 << shift;
    let multiplier = power.div_ceil(divisor.into());
    ((multiplier * u128::from(divisor) - power) * u128::from(limit) < power).then_some(multiplier)
}

/// The multiplier of `width` bits with the smallest shift of the product's high half.
fn high_multiplier(divisor: u64, width: u32, limit: u64) -> Option<(u64, u32)> {
    (0..=divisor.ilog2()).find_map(|shift| {
        let multiplier = multiplier(divisor, width + shift, limit).filter(|multiplier| multiplier >> width == 0)?;
        Some((multiplier as u64, shift))
    })
}

impl Selector<'_> {
    /// Divides integers of `bits` bits; `None` above 64.
    pub(super) fn divide(
        &mut self,
        numerator: &[Operand],
        divisor: &[Operand],
        bits: u32,
        signed: bool,
    ) -> Option<Division> {
        if bits > 64 {
            return None;
        }
        let key = (Dwords::from_slice(numerator), Dwords::from_slice(divisor), bits, signed);
        if let Some(division) = find(&self.alu.divisions.results, &key) {
            return Some(division);
        }
        let [numerator, divisor] =
            [numerator, divisor].map(|words| self.extend_words(words, bits, signed, words.len()));
        let division = match signed {
            true => self.divide_signed(&numerator, &divisor),
            false => self.divide_unsigned(&numerator, &divisor, u64::MAX),
        };
        keep(&mut self.alu.divisions.results, (key, division.clone()));
        Some(division)
    }

    /// A division by a constant that leaves no remainder: a shift, and a product with the inverse of the odd factor.
    pub(super) fn divide_exactly(
        &mut self,
        numerator: &[Operand],
        divisor: &[Operand],
        bits: u32,
        signed: bool,
    ) -> Option<Dwords> {
        let divisor =
            constant_of(&self.extend_words(divisor, bits, signed, 2)).filter(|&divisor| divisor != 0 && bits <= 64)?;
        let zeros = divisor.trailing_zeros();
        let odd = if signed { (divisor as i64 >> zeros) as u64 } else { divisor >> zeros };
        // Each step doubles the number of correct bits, from three.
        let inverse = (0..5).fold(odd, |inverse, _| inverse.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(inverse))));
        let shifted = self.shift(IntOp::shift_right(signed), numerator, Operand::imm(zeros), bits);
        Some(self.multiply_words(&shifted, &constant_words(inverse, shifted.len())))
    }

    /// The remainder of an integer of any length by a constant below 2^15, one dword at a time from the top.
    pub(super) fn small_remainder(&mut self, numerator: &[Operand], divisor: u32) -> Operand {
        let weight = ((1u64 << 32) % u64::from(divisor)) as u32;
        let reduce = |selector: &mut Self, dword| {
            selector.divide_unsigned(&[dword], &[Operand::imm(divisor)], u64::MAX).remainder[0]
        };
        numerator.iter().rev().fold(Operand::ZERO, |above, &word| {
            let (carried, own) = (self.int_with(Mul, above, weight), reduce(self, word));
            let sum = self.int(Add, carried, own);
            if carried == Operand::ZERO { sum } else { reduce(self, sum) }
        })
    }

    fn divide_signed(&mut self, numerator: &[Operand], divisor: &[Operand]) -> Division {
        let count = numerator.len();
        let signs = [numerator, divisor].map(|words| self.sign_of(words[count - 1]));
        let magnitude = self.magnitude(divisor);
        if let Some(constant @ 2..) = constant_of(&magnitude).filter(|_| signs[0] != Operand::ZERO)
            && let Some(quotient) = self.signed_quotient_by_constant(numerator, constant)
        {
            let remainder = self.remainder(numerator, &quotient, &magnitude);
            if let [only] = remainder[..] {
                self.assume(only, KnownBits::in_range(1 - constant as i64, constant as i64 - 1));
            }
            let quotient = if signs[1] == Operand::ZERO { quotient } else { self.negate_words(&quotient) };
            return Division { quotient, remainder };
        }
        let numerator = self.magnitude(numerator);
        let unsigned = self.divide_unsigned(&numerator, &magnitude, 1 << (32 * count - 1));
        let differ = self.int(Xor, signs[0], signs[1]);
        Division {
            quotient: self.negate_words_if(&unsigned.quotient, differ),
            remainder: self.negate_words_if(&unsigned.remainder, signs[0]),
        }
    }

    fn signed_quotient_by_constant(&mut self, numerator: &[Operand], divisor: u64) -> Option<Dwords> {
        let count = numerator.len();
        let top = numerator[count - 1];
        if divisor.is_power_of_two() {
            let signs: Dwords = smallvec![self.sign_of(top); count];
            let bias = match (divisor, count) {
                (2, 1) => smallvec![self.int_with(LShr, top, 31)],
                _ => self.logic_words(And, &signs, &constant_words(divisor - 1, count)),
            };
            let biased = self.add_words(numerator, &bias);
            return Some(self.shift_words(AShr, &biased, Operand::imm(divisor.ilog2())));
        }
        let (min, max) = self.known_bits(top).bounds(true);
        let (multiplier, shift) = high_multiplier(divisor, 32, max.max(-min) as u64).filter(|_| count == 1)?;
        let mut high = self.int_with(SMulHigh, top, multiplier as u32);
        if multiplier >> 31 != 0 {
            high = self.int(Add, high, top);
        }
        let (floor, negative) = (self.int_with(AShr, high, shift), self.int_with(LShr, top, 31));
        Some(smallvec![self.int(Add, floor, negative)])
    }

    /// The numerator is at most `limit`.
    fn divide_unsigned(&mut self, numerator: &[Operand], divisor: &[Operand], limit: u64) -> Division {
        let maximum = |words: &[Operand]| {
            words.iter().rev().fold(0, |high: u64, &word| high << 32 | u64::from(self.known_bits(word).unsigned_max()))
        };
        let (limit, divisor_limit) = (limit.min(maximum(numerator)), maximum(divisor));
        if numerator.len() == 2 && (limit | divisor_limit) >> 32 == 0 {
            let mut division = self.divide_unsigned(&numerator[..1], &divisor[..1], limit);
            division.quotient.push(Operand::ZERO);
            division.remainder.push(Operand::ZERO);
            return division;
        }
        let first_new = self.function.dwords.len();
        let mut division = match constant_of(divisor) {
            Some(0) => Division { quotient: Dwords::from_slice(divisor), remainder: Dwords::from_slice(divisor) },
            Some(constant) => {
                let quotient = self.quotient_by_constant(numerator, constant, limit);
                let remainder = match constant.is_power_of_two() {
                    true => self.logic_words(And, numerator, &constant_words(constant - 1, numerator.len())),
                    false => self.remainder(numerator, &quotient, divisor),
                };
                Division { quotient, remainder }
            }
            None if numerator.len() == 1 && limit >> FLOAT_DIVISION_BITS == 0 => {
                let quotient = [self.small_quotient(numerator[0], divisor[0], limit as u32)];
                Division {
                    remainder: self.remainder(numerator, &quotient, divisor),
                    quotient: Dwords::from_slice(&quotient),
                }
            }
            None => self.divide_by_reciprocal(numerator, divisor),
        };
        // Dividing by zero is undefined behaviour, so these bounds hold.
        let bounds = [limit / constant_of(divisor).unwrap_or(1).max(1), limit.min(divisor_limit.saturating_sub(1))];
        for (words, bound) in [&mut division.quotient, &mut division.remainder].into_iter().zip(bounds) {
            let top = if bound >> 32 == 0 { 0 } else { 1 };
            words[top + 1..].fill(Operand::ZERO);
            if words[top].as_run().is_some_and(|run| run.first() >= first_new) {
                let known = self.known_bits(words[top]).and(KnownBits::at_most((bound >> (32 * top)) as u32));
                self.assume(words[top], known);
            }
        }
        division
    }

    fn remainder(&mut self, numerator: &[Operand], quotient: &[Operand], divisor: &[Operand]) -> Dwords {
        if let (&[numerator], &[quotient], Some(constant)) = (numerator, quotient, constant_of(divisor))
            && quotient.is_vector()
            && !constant.is_power_of_two()
        {
            // A product with the negated divisor fuses with the addition.
            let product = self.int_with(Mul, quotient, (constant as u32).wrapping_neg());
            return smallvec![self.int(Add, product, numerator)];
        }
        let product = self.multiply_words(quotient, divisor);
        self.sum_words(Sub, numerator, &product)
    }

    fn quotient_by_constant(&mut self, numerator: &[Operand], divisor: u64, limit: u64) -> Dwords {
        let (count, width) = (numerator.len(), 32 * numerator.len() as u32);
        let shift_right =
            |selector: &mut Self, words: &[Operand], amount| selector.shift_words(LShr, words, Operand::imm(amount));
        if divisor.is_power_of_two() {
            return shift_right(self, numerator, divisor.ilog2());
        }
        let in_low_half = |shift| {
            let multiplier = multiplier(divisor, shift, limit)?;
            (multiplier >> 24 == 0 && (multiplier * u128::from(limit)) >> 32 == 0).then_some((multiplier as u32, shift))
        };
        if count == 1
            && numerator[0].is_vector()
            && limit >> 24 == 0
            && let Some((multiplier, shift)) = (0..32).find_map(in_low_half)
        {
            let product = self.int_with(Mul, numerator[0], multiplier);
            return shift_right(self, &[product], shift);
        }
        if let Some((multiplier, shift)) = high_multiplier(divisor, width, limit) {
            let high = self.multiply_high_words(numerator, &constant_words(multiplier, count));
            return shift_right(self, &high, shift);
        }
        if let zeros @ 1.. = divisor.trailing_zeros() {
            let shifted = shift_right(self, numerator, zeros);
            return self.quotient_by_constant(&shifted, divisor >> zeros, limit >> zeros);
        }
        // The multiplier needs one bit more than the width. That bit adds the numerator, here without overflow.
        let shift = divisor.ilog2();
        let excess = (2u128 << shift) - u128::from(divisor);
        let multiplier = ((excess << width) / u128::from(divisor)) as u64 + 1;
        let high = self.multiply_high_words(numerator, &constant_words(multiplier, count));
        let difference = self.sum_words(Sub, numerator, &high);
        let half = shift_right(self, &difference, 1);
        let sum = self.add_words(&half, &high);
        shift_right(self, &sum, shift)
    }

    fn small_quotient(&mut self, numerator: Operand, divisor: Operand, limit: u32) -> Operand {
        let [top, bottom] = [numerator, divisor].map(|dword| self.dword_to_float(dword, false, Precision::Single));
        let (reciprocal, centred) = (self.float_op(Op::v_rcp_iflag_f32, &[bottom]), self.fadd(top, top.constant(0.5)));
        let estimate = self.fmul(centred, reciprocal);
        let quotient = self.float_to_dword(estimate, false);
        let quotient = if all_scalar(&[numerator, divisor]) { self.in_scalar_register(quotient) } else { quotient };
        self.assume(quotient, KnownBits::at_most(limit))
    }

    /// The reciprocal never errs upward, and leaves the quotient at most two short.
    fn divide_by_reciprocal(&mut self, numerator: &[Operand], divisor: &[Operand]) -> Division {
        let key = Dwords::from_slice(divisor);
        let reciprocal = find(&self.alu.divisions.reciprocals, &key).unwrap_or_else(|| {
            let reciprocal = self.reciprocal(divisor);
            keep(&mut self.alu.divisions.reciprocals, (key, reciprocal.clone()));
            reciprocal
        });
        let mut quotient = self.multiply_high_words(numerator, &reciprocal);
        let mut remainder = self.remainder(numerator, &quotient, divisor);
        for _ in 0..2 {
            let reduced = self.sum_words(Sub, &remainder, divisor);
            let incremented = self.add_words(&quotient, &constant_words(1, quotient.len()));
            let short = self.compare_words(IntPredicate::Uge, &remainder, divisor);
            quotient = match quotient[..] {
                [only] if only.is_vector() => {
                    let flag = self.flag(short);
                    smallvec![self.int(Add, only, flag)]
                }
                _ => self.choose_words(short, &incremented, &quotient),
            };
            remainder = match (&remainder[..], &reduced[..]) {
                (&[whole], &[reduced]) => smallvec![self.int(UMin, whole, reduced)],
                _ => self.choose_words(short, &reduced, &remainder),
            };
        }
        Division { quotient, remainder }
    }

    /// Slightly less than `2^width / divisor`: a float estimate, and a Newton step for each dword.
    fn reciprocal(&mut self, divisor: &[Operand]) -> Dwords {
        let power = |exponent| Float::from_f64(2f64.powi(exponent), Precision::Single);
        let low = self.dword_to_float(divisor[0], false, Precision::Single);
        let mut estimate: Dwords = if let [_, high] = *divisor {
            let high = self.dword_to_float(high, false, Precision::Single);
            let whole = self.fma(high, power(32), low);
            let inverse = self.float_op(Op::v_rcp_f32, &[whole]);
            let scaled = self.fmul(inverse, Float::single(0x5f7f_fffc));
            let upper = self.fmul(scaled, power(-32));
            let upper = self.float_op(Op::v_trunc_f32, &[upper]);
            let lower = self.fma(upper, -power(32), scaled);
            [lower, upper].into_iter().map(|part| self.float_to_dword(part, false)).collect()
        } else {
            let inverse = self.float_op(Op::v_rcp_iflag_f32, &[low]);
            let scaled = self.fmul(inverse, Float::single(0x4f7f_fffe));
            smallvec![self.float_to_dword(scaled, false)]
        };
        if all_scalar(divisor) {
            estimate.iter_mut().for_each(|word| *word = self.in_scalar_register(*word));
        }
        let negated = self.negate_words(divisor);
        for _ in divisor {
            let error = self.multiply_words(&negated, &estimate);
            let correction = self.multiply_high_words(&estimate, &error);
            estimate = self.add_words(&estimate, &correction);
        }
        estimate
    }
}
