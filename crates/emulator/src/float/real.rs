//! What f16, f32 and f64 have in common, so that each operation is written once.

use rustc_apfloat::ieee::{Double, Quad};
use rustc_apfloat::{Float, FloatConvert, Status};

use super::{Format, Mode, Round};

/// The bits of a half-precision float.
#[derive(Clone, Copy, Debug)]
pub(crate) struct F16(pub u16);

pub(crate) trait Real: Copy {
    const WIDTH: u32;
    const MANTISSA_BITS: u32;
    const SIGN: u64 = 1 << (Self::WIDTH - 1);
    const INFINITY_BITS: u64 = Self::SIGN - (1 << Self::MANTISSA_BITS);
    const QUIET_BIT: u64 = 1 << (Self::MANTISSA_BITS - 1);
    const BIAS: i32 = (1 << (Self::WIDTH - Self::MANTISSA_BITS - 2)) - 1;

    fn raw(self) -> u64;
    fn from_raw(bits: u64) -> Self;
    fn widen(self) -> f64;
    fn narrow(value: f64, round: Round) -> Self;

    #[inline]
    fn nearest(value: f64) -> Self {
        Self::narrow(value, Round::NearestTiesToEven)
    }

    /// Rounds as the mode register says.
    #[inline]
    fn rounded(value: f64, mode: Mode) -> Self {
        Self::narrow(value, mode.rounding(Self::WIDTH))
    }

    #[inline(always)]
    fn magnitude(self) -> u64 {
        self.raw() & !Self::SIGN
    }

    #[inline(always)]
    fn is_negative(self) -> bool {
        self.raw() & Self::SIGN != 0
    }

    #[inline(always)]
    fn is_not_a_number(self) -> bool {
        self.magnitude() > Self::INFINITY_BITS
    }

    #[inline(always)]
    fn is_signaling(self) -> bool {
        self.is_not_a_number() & (self.raw() & Self::QUIET_BIT == 0)
    }

    #[inline(always)]
    fn quieted(self) -> Self {
        Self::from_raw(self.raw() | Self::QUIET_BIT)
    }

    /// The stored exponent field.
    #[inline(always)]
    fn exponent(self) -> i32 {
        (self.magnitude() >> Self::MANTISSA_BITS) as i32
    }

    /// A denormal becomes a zero of its sign.
    #[inline(always)]
    fn flushed(self) -> Self {
        if self.exponent() == 0 { Self::from_raw(self.raw() & Self::SIGN) } else { self }
    }

    /// `(a * b + c) * 2^scale`, rounded once.
    fn fused(a: Self, b: Self, c: Self, scale: i32, round: Round) -> Self {
        let quad = |x: Self| -> Quad { Double::from_bits(x.widen().to_bits().into()).convert(&mut false).value };
        // Rounding twice in one direction is harmless. For nearest, the first roundings go to odd, which is too.
        let nearest = round == Round::NearestTiesToEven;
        let early = if nearest { Round::TowardZero } else { round };
        let sticky = |status: Status| u128::from(nearest && status.contains(Status::INEXACT));
        let sum = quad(a).mul_add_r(quad(b), quad(c), early);
        let scaled = Quad::from_bits(sum.value.to_bits() | sticky(sum.status)).scalbn(scale);
        let is_last = Self::WIDTH == 64;
        let double = FloatConvert::<Double>::convert_r(scaled, if is_last { round } else { early }, &mut false);
        let bits = double.value.to_bits() | if is_last { 0 } else { sticky(double.status) };
        Self::narrow(f64::from_bits(bits as u64), round)
    }
}

impl Real for F16 {
    const WIDTH: u32 = 16;
    const MANTISSA_BITS: u32 = 10;

    #[inline(always)]
    fn raw(self) -> u64 {
        self.0.into()
    }

    #[inline(always)]
    fn from_raw(bits: u64) -> Self {
        Self(bits as u16)
    }

    fn widen(self) -> f64 {
        Format::F16.decode(self.0.into())
    }

    fn narrow(value: f64, round: Round) -> Self {
        Self(Format::F16.encode(value, round, false) as u16)
    }

    fn rounded(value: f64, mode: Mode) -> Self {
        Self(Format::F16.encode(value, mode.rounding(16), mode.has(Mode::SATURATE_OVERFLOW)) as u16)
    }
}

impl Real for f32 {
    const WIDTH: u32 = 32;
    const MANTISSA_BITS: u32 = 23;

    #[inline(always)]
    fn raw(self) -> u64 {
        self.to_bits().into()
    }

    #[inline(always)]
    fn from_raw(bits: u64) -> Self {
        Self::from_bits(bits as u32)
    }

    #[inline(always)]
    fn widen(self) -> f64 {
        self.into()
    }

    #[inline]
    fn narrow(value: f64, round: Round) -> Self {
        match round {
            Round::NearestTiesToEven => value as f32,
            _ => Self::from_bits(Format::F32.encode(value, round, false)),
        }
    }
}

impl Real for f64 {
    const WIDTH: u32 = 64;
    const MANTISSA_BITS: u32 = 52;

    #[inline(always)]
    fn raw(self) -> u64 {
        self.to_bits()
    }

    #[inline(always)]
    fn from_raw(bits: u64) -> Self {
        Self::from_bits(bits)
    }

    #[inline(always)]
    fn widen(self) -> f64 {
        self
    }

    #[inline(always)]
    fn narrow(value: f64, _: Round) -> Self {
        value
    }
}
