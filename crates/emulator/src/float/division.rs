//! The three helpers of the division sequence.
//!
//! AMD's pseudocode for them has slips that would make llc's sequence divide wrongly. This follows its cases and
//! takes the scale factors from the requirement that the sequence round correctly, which the tests check.

use super::{Mode, Real, Round, fma, ldexp};

/// The power of two by which operands are scaled.
fn scale<T: Real>() -> i32 {
    2 * T::WIDTH as i32
}

/// Scales `value`, which is the numerator or the denominator, away from the ends of the range.
/// The flag says that only one of the two is scaled, so the quotient must be scaled back.
pub(crate) fn div_scale<T: Real>(value: T, denominator: T, numerator: T) -> (T, bool) {
    let scaled = |applies: bool, by: i32| if applies { ldexp(value, by, Round::NearestTiesToEven) } else { value };
    let is_tiny = |x: f64| x.abs() < f64::from_bits(((1024 - T::BIAS) as u64) << 52);
    let (is_denominator, up) = (value.widen() == denominator.widen(), scale::<T>());
    let (reciprocal, quotient) = (1.0 / denominator.widen(), numerator.widen() / denominator.widen());
    let tiny_numerator = if T::WIDTH == 64 { 53 } else { 23 };
    if numerator.magnitude() == 0 || denominator.magnitude() == 0 {
        (T::from_raw(T::SIGN | T::INFINITY_BITS | T::QUIET_BIT), false)
    } else if numerator.exponent() - denominator.exponent() >= (T::BIAS + 1) / 4 * 3 {
        (scaled(is_denominator, up), true)
    } else if denominator.exponent() == 0 {
        (scaled(true, up), false)
    } else if is_tiny(reciprocal) {
        (scaled(is_denominator || !is_tiny(quotient), -up), is_tiny(quotient))
    } else if is_tiny(quotient) {
        (scaled(value.widen() == numerator.widen(), up), true)
    } else {
        (scaled(numerator.exponent() <= tiny_numerator, up), false)
    }
}

/// The last correction of the quotient `c`, which also undoes the scaling.
pub(crate) fn div_fmas<T: Real>(a: T, b: T, c: T, rescale: bool, mode: Mode) -> T {
    if !rescale {
        return fma(a, b, c, mode);
    }
    let by = if c.exponent() > T::BIAS { scale::<T>() } else { -scale::<T>() };
    T::fused(a, b, c, by, mode.rounding(T::WIDTH))
}

/// Gives the quotient its sign, and replaces it in the special cases.
pub(crate) fn div_fixup<T: Real>(quotient: T, denominator: T, numerator: T) -> T {
    let signed = |magnitude: u64| T::from_raw((numerator.raw() ^ denominator.raw()) & T::SIGN | magnitude);
    let (top, bottom, infinity) = (numerator.magnitude(), denominator.magnitude(), T::INFINITY_BITS);
    let underflows = numerator.exponent() - denominator.exponent() < -(T::BIAS + T::MANTISSA_BITS as i32);
    if numerator.is_not_a_number() {
        numerator.quieted()
    } else if denominator.is_not_a_number() {
        denominator.quieted()
    } else if top == bottom && (top == 0 || top == infinity) {
        T::from_raw(T::SIGN | infinity | T::QUIET_BIT)
    } else if bottom == 0 || top == infinity {
        signed(infinity)
    } else if bottom == infinity || top == 0 || (underflows && T::WIDTH > 16) {
        signed(0)
    } else {
        signed(quotient.magnitude().min(infinity))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The sequence that llc emits.
    fn divide<T: Real>(numerator: T, denominator: T) -> T {
        let mode = Mode(Mode::HOST);
        let (bottom, _) = div_scale(denominator, denominator, numerator);
        let (top, rescale) = div_scale(numerator, denominator, numerator);
        let residual = |x: T, of: T| fma(T::from_raw(bottom.raw() ^ T::SIGN), x, of, mode);
        let estimate = T::nearest(1.0 / bottom.widen()).flushed();
        let reciprocal = fma(residual(estimate, T::nearest(1.0)), estimate, estimate, mode);
        let mut quotient = T::nearest(top.widen() * reciprocal.widen());
        if T::WIDTH == 32 {
            quotient = fma(residual(quotient, top), reciprocal, quotient, mode);
        }
        div_fixup(div_fmas(residual(quotient, top), reciprocal, quotient, rescale, mode), denominator, numerator)
    }

    fn rounds_correctly<T: Real>() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..30_000 {
            let [a, b] = [(); 2].map(|()| {
                let near_an_end = random.u64(..3 << T::MANTISSA_BITS) >> random.u32(..T::MANTISSA_BITS);
                T::from_raw(
                    [random.u64(..), random.u64(..), near_an_end, T::INFINITY_BITS - near_an_end][random.usize(..4)],
                )
            });
            let (actual, expected) = (divide(a, b), T::nearest(a.widen() / b.widen()));
            let both_nan = actual.is_not_a_number() && expected.is_not_a_number();
            assert!(both_nan || actual.raw() == expected.raw(), "{:e} / {:e}", a.widen(), b.widen());
        }
    }

    #[test]
    fn the_division_sequence_rounds_correctly() {
        rounds_correctly::<f32>();
        rounds_correctly::<f64>();
    }
}
