//! The floating-point operations whose results differ from the host's, or depend on the mode register.

use super::format::power_of_two;
use super::{Mode, Real, Round};

/// The first 1201 bits of the fraction of 2/π.
const TWO_OVER_PI: [u64; 19] = [
    0xa2f9836e4e441529,
    0xfc2757d1f534ddc0,
    0xdb6295993c439041,
    0xfe5163abdebbc561,
    0xb7246e3a424dd2e0,
    0x06492eea09d1921c,
    0xfe1deb1cb129a73e,
    0xe88235f52ebb4484,
    0xe99c7026b45f7e41,
    0x3991d639835339f4,
    0x9c845f8bbdf9283b,
    0x1ff897ffde05980f,
    0xef2f118b5a0a6d1f,
    0x6d367ecf27cb09b7,
    0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b,
    0x3d0739f78a5292ea,
    0x6bfb5fb11f8d5d08,
    0x56033046fc7b0000,
];

pub(crate) fn fma<T: Real>(a: T, b: T, c: T, mode: Mode) -> T {
    match (mode.rounding(T::WIDTH), T::WIDTH) {
        (Round::NearestTiesToEven, 32) => {
            T::nearest((a.widen() as f32).mul_add(b.widen() as f32, c.widen() as f32).into())
        }
        // In f64, a sum of f16 products is never inexact where that could decide a tie.
        (Round::NearestTiesToEven, _) => T::rounded(a.widen().mul_add(b.widen(), c.widen()), mode),
        (round, _) => T::fused(a, b, c, 0, round),
    }
}

pub(crate) fn add<T: Real>(a: T, b: T, mode: Mode) -> T {
    fma(a, T::nearest(1.0), b, mode)
}

pub(crate) fn subtract<T: Real>(a: T, b: T, mode: Mode) -> T {
    fma(b, T::nearest(-1.0), a, mode)
}

pub(crate) fn multiply<T: Real>(a: T, b: T, mode: Mode) -> T {
    // A zero with the product's sign changes nothing in any rounding direction.
    fma(a, b, T::from_raw((a.raw() ^ b.raw()) & T::SIGN), mode)
}

/// The unfused multiply-add, which has no denormals.
pub(crate) fn mad<T: Real>(a: T, b: T, c: T, mode: Mode) -> T {
    add(multiply(a.flushed(), b.flushed(), mode).flushed(), c.flushed(), mode).flushed()
}

pub(crate) fn ldexp<T: Real>(value: T, exponent: i32, round: Round) -> T {
    if (T::WIDTH < 64 || round == Round::NearestTiesToEven) && exponent.unsigned_abs() < 800 {
        return T::narrow(value.widen() * power_of_two(exponent), round);
    }
    T::fused(value, T::nearest(1.0), T::from_raw(value.raw() & T::SIGN), exponent.clamp(-4000, 4000), round)
}

/// A key that orders floats as numbers, with -0 below +0.
#[inline(always)]
fn order<T: Real>(value: T) -> i64 {
    if value.is_negative() { !(value.magnitude() as i64) } else { value.magnitude() as i64 }
}

/// `preferred` unless there is a NaN: then the other operand, except that in IEEE mode a signaling NaN wins.
#[inline(always)]
fn number_or_nan<T: Real>(a: T, b: T, preferred: T, mode: Mode) -> T {
    let signals = mode.has(Mode::IEEE);
    if signals & a.is_signaling() {
        a.quieted()
    } else if signals & b.is_signaling() {
        b.quieted()
    } else if a.is_not_a_number() {
        if b.is_not_a_number() { a.quieted() } else { b }
    } else if b.is_not_a_number() {
        a
    } else {
        preferred
    }
}

#[inline(always)]
pub(crate) fn min<T: Real>(a: T, b: T, mode: Mode) -> T {
    number_or_nan(a, b, if order(a) < order(b) { a } else { b }, mode)
}

#[inline(always)]
pub(crate) fn max<T: Real>(a: T, b: T, mode: Mode) -> T {
    number_or_nan(a, b, if order(a) > order(b) { a } else { b }, mode)
}

fn propagated_nan<T: Real>(a: T, b: T) -> Option<T> {
    let signaling = [a, b].into_iter().find(|x| x.is_signaling());
    signaling.or([a, b].into_iter().find(|x| x.is_not_a_number())).map(T::quieted)
}

pub(crate) fn minimum<T: Real>(a: T, b: T) -> T {
    propagated_nan(a, b).unwrap_or(if order(a) < order(b) { a } else { b })
}

pub(crate) fn maximum<T: Real>(a: T, b: T) -> T {
    propagated_nan(a, b).unwrap_or(if order(a) > order(b) { a } else { b })
}

pub(crate) fn median<T: Real>(a: T, b: T, c: T, mode: Mode) -> T {
    if a.is_not_a_number() || b.is_not_a_number() || c.is_not_a_number() {
        return min(min(a, b, mode), c, mode);
    }
    max(min(a, b, mode), min(max(a, b, mode), c, mode), mode)
}

/// The `clamp` modifier.
pub(crate) fn saturate<T: Real>(value: T, mode: Mode) -> T {
    match value.widen() {
        x if x.is_nan() && !mode.has(Mode::DX10_CLAMP) => value,
        x if x > 0.0 => T::nearest(x.min(1.0)),
        _ => T::from_raw(0),
    }
}

/// The `omod` modifier, which the hardware ignores in IEEE mode and when it keeps denormal results.
pub(crate) fn output_modifier<T: Real>(value: T, exponent: i32, mode: Mode) -> T {
    if mode.has(Mode::IEEE) || !mode.flushes_results(T::WIDTH) {
        return value;
    }
    let scaled = ldexp(value, exponent, mode.rounding(T::WIDTH));
    if scaled.exponent() == 0 { T::from_raw(0) } else { scaled }
}

/// The bit of `v_cmp_class`'s mask that describes `value`.
pub(crate) fn class<T: Real>(value: T) -> u32 {
    if value.is_not_a_number() {
        return u32::from(!value.is_signaling());
    }
    let size = match value.magnitude() {
        0 => 0,
        magnitude if magnitude == T::INFINITY_BITS => 3,
        _ => 1 + u32::from(value.exponent() != 0),
    };
    if value.is_negative() { 5 - size } else { 6 + size }
}

/// A mantissa in [0.5, 1) and its exponent; zeros, infinities and NaNs stay, with exponent 0.
pub(crate) fn frexp<T: Real>(value: T) -> (T, i32) {
    let wide = value.widen();
    if wide == 0.0 || !wide.is_finite() {
        return (value, 0);
    }
    let (normal, shift) = if wide.is_normal() { (wide, 0) } else { (wide * power_of_two(64), 64) };
    let mantissa = f64::from_bits(normal.to_bits() & !f64::INFINITY_BITS | 1022 << 52);
    (T::nearest(mantissa), normal.exponent() - 1022 - shift)
}

/// The fractional part, which never rounds up to 1.
pub(crate) fn fract<T: Real>(value: T, mode: Mode) -> T {
    let result = subtract(value, T::nearest(value.widen().floor()), mode);
    if result.widen() == 1.0 { T::from_raw(result.raw() - 1) } else { result }
}

/// The sine of `turns` whole turns plus `quarters` quarter turns, exact at every quarter.
pub(crate) fn sine_of_turns(turns: f64, quarters: i32) -> f64 {
    if turns == 0.0 && quarters == 0 {
        return turns;
    }
    let reduced = turns - turns.round();
    let nearest_quarter = (4.0 * reduced).round();
    let angle = (reduced - nearest_quarter / 4.0) * std::f64::consts::TAU;
    match (nearest_quarter as i32 + quarters) & 3 {
        0 => angle.sin(),
        1 => angle.cos(),
        2 => 0.0 - angle.sin(),
        _ => -angle.cos(),
    }
}

/// The 53 bits of 2/π that matter for reducing `value`, or the `segment`th 53 after them.
pub(crate) fn trig_preop(value: f64, segment: u32) -> f64 {
    let shift = (segment & 31) as i32 * 53 + (value.exponent() - 1077).max(0);
    let word = |index: i32| u128::from(TWO_OVER_PI.get(index as usize).copied().unwrap_or(0));
    let bits = (word(shift / 64) << 64 | word(shift / 64 + 1)) << (shift % 64) >> (128 - 53);
    ldexp(bits as f64, -53 - shift + if value.exponent() >= 1968 { 128 } else { 0 }, Round::TowardZero)
}
