//! The four float formats. Arithmetic is done in `f64`, which is wide enough that rounding its sum, product, quotient
//! or root again to a narrower format gives the correctly rounded result.

use rustc_apfloat::ieee::{BFloat, Double, Half};
use rustc_apfloat::{Float, FloatConvert, Round};
use wavelane_ir::{DenormalMode, Type};

use crate::bits::Cell;

/// A float type, and what the function does with its denormals.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    pub ty: Type,
    pub flushes: bool,
}

impl Format {
    pub const F16: Self = Self::exact(Type::F16);
    pub const BF16: Self = Self::exact(Type::BF16);
    pub const F32: Self = Self::exact(Type::F32);

    pub const fn exact(ty: Type) -> Self {
        Self { ty: ty.element(), flushes: false }
    }

    pub fn new(ty: Type, mode: DenormalMode) -> Self {
        Self { ty: ty.element(), flushes: mode.output.flushes() }
    }

    pub fn sign_bit(self) -> u64 {
        1 << (self.ty.bits() - 1)
    }

    pub fn fraction_bits(self) -> u32 {
        match self.ty {
            Type::F16 => 10,
            Type::BF16 => 7,
            Type::F32 => 23,
            _ => 52,
        }
    }

    fn infinity(self) -> u64 {
        self.sign_bit() - (1 << self.fraction_bits())
    }

    /// The bits that every quiet NaN has.
    fn quiet_nan(self) -> u64 {
        self.infinity() | 1 << (self.fraction_bits() - 1)
    }

    /// The biased exponent field.
    pub fn exponent(self, bits: u64) -> i32 {
        ((bits & self.infinity()) >> self.fraction_bits()) as i32
    }

    /// Whether the defined bits settle the number: all are defined, or they make it a quiet NaN.
    pub fn is_settled(self, cell: Cell) -> bool {
        cell.is_defined() || cell.value & !cell.undefined & self.quiet_nan() == self.quiet_nan()
    }

    /// The bit of `llvm.is.fpclass`'s mask for this encoding.
    pub fn class(self, bits: u64) -> u64 {
        let magnitude = bits & (self.sign_bit() - 1);
        let distance_from_zero = match magnitude {
            0 => 0,
            _ if magnitude >= self.quiet_nan() => return 2,
            _ if magnitude > self.infinity() => return 1,
            _ if magnitude == self.infinity() => 3,
            _ if self.exponent(bits) == 0 => 1,
            _ => 2,
        };
        if bits & self.sign_bit() == 0 { 64 << distance_from_zero } else { 32 >> distance_from_zero }
    }

    pub fn is_signaling(self, bits: u64) -> bool {
        self.class(bits) == 1
    }

    fn flushed(self, bits: u64) -> u64 {
        if self.flushes && self.exponent(bits) == 0 { bits & self.sign_bit() } else { bits }
    }

    pub fn decode(self, bits: u64) -> f64 {
        let bits = self.flushed(bits);
        match self.ty {
            Type::F16 => {
                let double: Double = Half::from_bits((bits & 0xffff).into()).convert(&mut false).value;
                f64::from_bits(double.to_bits() as u64)
            }
            Type::BF16 => f32::from_bits((bits as u32) << 16).into(),
            Type::F32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    /// Rounds to nearest, ties to even. A NaN's sign and payload are undefined.
    pub fn encode(self, number: f64) -> Cell {
        if number.is_nan() {
            return Cell { value: self.quiet_nan(), undefined: !self.quiet_nan() };
        }
        Cell::defined(self.flushed(match self.ty {
            Type::F16 => narrow::<Half>(number, Round::NearestTiesToEven),
            Type::BF16 => narrow::<BFloat>(number, Round::NearestTiesToEven),
            Type::F32 => (number as f32).to_bits().into(),
            _ => number.to_bits(),
        }))
    }

    /// Applies `operation` to decoded operands.
    pub fn apply<const COUNT: usize>(self, cells: [Cell; COUNT], operation: impl FnOnce([f64; COUNT]) -> f64) -> Cell {
        let result = self.encode(operation(cells.map(|cell| self.decode(cell.value))));
        result.poisoned_if(!cells.iter().all(|&cell| self.is_settled(cell)))
    }

    /// `a * b + c`, such that [`Self::encode`] rounds it only once.
    pub fn fused_multiply_add(self, [a, b, c]: [f64; 3]) -> f64 {
        let (product, sum) = (a * b, a.mul_add(b, c));
        if self.ty == Type::F64 || !sum.is_finite() {
            return sum;
        }
        // The product is exact, so two-sum gives the sum's error; an inexact sum is then rounded to odd.
        let part = sum - product;
        let error = (product - (sum - part)) + (c - part);
        match error {
            _ if error == 0.0 || sum.to_bits() & 1 == 1 => sum,
            0.0.. => sum.next_up(),
            _ => sum.next_down(),
        }
    }
}

fn narrow<F: Float>(number: f64, round: Round) -> u64
where
    Double: FloatConvert<F>,
{
    Double::from_bits(number.to_bits().into()).convert_r(round, &mut false).value.to_bits() as u64
}

pub fn half_toward_zero(number: f64) -> u64 {
    narrow::<Half>(number, Round::TowardZero)
}

/// `number * 2^exponent`, rounded once.
pub fn scale(number: f64, exponent: i64) -> f64 {
    let scaled = Double::from_bits(number.to_bits().into()).scalbn(exponent.clamp(-4096, 4096) as i32);
    f64::from_bits(scaled.to_bits() as u64)
}

/// A fraction from 0.5 to 1, and its power of two; zero, infinity and NaN are themselves, with power 0.
pub fn split(number: f64) -> (f64, i32) {
    if number == 0.0 || !number.is_finite() {
        return (number, 0);
    }
    let mut exponent = 0;
    let fraction = Double::from_bits(number.to_bits().into()).frexp(&mut exponent);
    (f64::from_bits(fraction.to_bits() as u64), exponent)
}

/// The lesser number, with -0 below +0; a NaN counts as missing.
pub fn lesser(a: f64, b: f64) -> f64 {
    if a.is_nan() || (!b.is_nan() && b.total_cmp(&a).is_lt()) { b } else { a }
}

/// The greater number, with +0 above -0; a NaN counts as missing.
pub fn greater(a: f64, b: f64) -> f64 {
    -lesser(-a, -b)
}
