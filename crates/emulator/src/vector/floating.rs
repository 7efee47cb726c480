//! Vector floating-point arithmetic.
//!
//! The approximate instructions give the nearest result, which lies within the error that AMD states for them.

use wavelane_isa::Op;

use super::lower::float_width;
use super::operation::{Operation, per_lane, simd};
use crate::float::*;

/// The operation for the width of `$op`'s first source, with `T` as its type.
macro_rules! by_width {
    ($op:expr; $($ty:ident)*; $($closure:tt)*) => {
        by_width!(@each $op; $($ty)*; ($($closure)*))
    };
    (@each $op:expr; $($ty:ident)*; $closure:tt) => {{
        let mut found = None;
        $(if u32::from(float_width($op.info().srcs[0].ty)) == $ty::WIDTH {
            type T = $ty;
            found = Some(per_lane! $closure);
        })*
        found?
    }};
}

pub(super) fn operation(op: Op) -> Option<Operation> {
    let general = arithmetic(op).or_else(|| ordering(op)).or_else(|| functions(op))?;
    Some(rounding_to_nearest(op).map_or(general, |fast| fast.or_rounded(general)))
}

/// Vectorized forms of the most common operations.
fn rounding_to_nearest(op: Op) -> Option<Operation> {
    use Op::*;
    Some(match op {
        v_add_f32 => simd!(|a: f32, b: f32| a + b),
        v_sub_f32 => simd!(|a: f32, b: f32| a - b),
        v_subrev_f32 => simd!(|a: f32, b: f32| b - a),
        v_mul_f32 => simd!(|a: f32, b: f32| a * b),
        v_fma_f32 | v_fmac_f32 | v_fmaak_f32 | v_fmamk_f32 => simd!(|a: f32, b: f32, c: f32| a.mul_add(b, c)),
        v_add_f64 => simd!(|a: f64, b: f64| a + b),
        v_mul_f64 => simd!(|a: f64, b: f64| a * b),
        v_fma_f64 | v_fmac_f64 => simd!(|a: f64, b: f64, c: f64| a.mul_add(b, c)),
        v_min_f32 => simd!(|a: f32, b: f32, mode: Mode| min(a, b, mode)),
        v_max_f32 => simd!(|a: f32, b: f32, mode: Mode| max(a, b, mode)),
        v_rcp_f32 | v_rcp_iflag_f32 => simd!(|a: f32| (1.0 / a.flushed()).flushed()),
        v_trunc_f32 => simd!(|a: f32| a.trunc()),
        v_floor_f32 => simd!(|a: f32| a.floor()),
        v_rndne_f32 => simd!(|a: f32| a.round_ties_even()),
        _ => return None,
    })
}

/// DirectX 9's product, in which zero times anything is +0.
fn legacy_factors(a: f32, b: f32) -> (f32, f32) {
    if a == 0.0 || b == 0.0 { (0.0, 0.0) } else { (a, b) }
}

fn arithmetic(op: Op) -> Option<Operation> {
    use Op::*;
    Some(match op {
        v_add_f16 | v_add_f32 | v_add_f64 => by_width!(op; F16 f32 f64; |a: T, b: T, mode: Mode| add(a, b, mode)),
        v_sub_f16 | v_sub_f32 => by_width!(op; F16 f32; |a: T, b: T, mode: Mode| subtract(a, b, mode)),
        v_subrev_f16 | v_subrev_f32 => by_width!(op; F16 f32; |a: T, b: T, mode: Mode| subtract(b, a, mode)),
        v_mul_f16 | v_mul_f32 | v_mul_f64 => by_width!(op; F16 f32 f64; |a: T, b: T, mode: Mode| multiply(a, b, mode)),
        v_fma_f16 | v_fma_legacy_f16 | v_fmac_f16 | v_fmaak_f16 | v_fmamk_f16 | v_fma_f32 | v_fmac_f32
        | v_fmaak_f32 | v_fmamk_f32 | v_fma_f64 | v_fmac_f64 => {
            by_width!(op; F16 f32 f64; |a: T, b: T, c: T, mode: Mode| fma(a, b, c, mode))
        }
        v_mad_f16 | v_mad_legacy_f16 | v_mac_f16 | v_madak_f16 | v_madmk_f16 | v_mad_f32 | v_mac_f32 | v_madak_f32
        | v_madmk_f32 => by_width!(op; F16 f32; |a: T, b: T, c: T, mode: Mode| mad(a, b, c, mode)),
        v_mul_dx9_zero_f32 => per_lane!(|a: f32, b: f32, mode: Mode| {
            let (a, b) = legacy_factors(a, b);
            multiply(a, b, mode)
        }),
        v_fma_dx9_zero_f32 | v_fmac_dx9_zero_f32 => per_lane!(|a: f32, b: f32, c: f32, mode: Mode| {
            if a == 0.0 || b == 0.0 { c } else { fma(a, b, c, mode) }
        }),
        v_mad_legacy_f32 => per_lane!(|a: f32, b: f32, c: f32, mode: Mode| {
            let (a, b) = legacy_factors(a.flushed(), b.flushed());
            mad(a, b, c, mode)
        }),
        v_mullit_f32 => per_lane!(|a: f32, b: f32, c: f32, mode: Mode| {
            if b > f32::MIN && c > 0.0 { multiply(a, b, mode) } else { f32::MIN }
        }),
        v_ldexp_f16 => per_lane!(|a: F16, b: i16, mode: Mode| ldexp(a, b.into(), mode.rounding(16))),
        v_ldexp_f32 | v_ldexp_f64 => {
            by_width!(op; f32 f64; |a: T, b: i32, mode: Mode| ldexp(a, b, mode.rounding(T::WIDTH)))
        }

        v_div_scale_f32 | v_div_scale_f64 => by_width!(op; f32 f64; |a: T, b: T, c: T| div_scale(a, b, c)),
        v_div_fmas_f32 | v_div_fmas_f64 => {
            by_width!(op; f32 f64; |a: T, b: T, c: T, rescale: bool, mode: Mode| div_fmas(a, b, c, rescale, mode))
                .keeping_denormals()
        }
        v_div_fixup_f16 | v_div_fixup_legacy_f16 | v_div_fixup_f32 | v_div_fixup_f64 => {
            by_width!(op; F16 f32 f64; |a: T, b: T, c: T| div_fixup(a, b, c))
        }
        _ => return None,
    })
}

fn ordering(op: Op) -> Option<Operation> {
    use Op::*;
    Some(match op {
        v_min_f16 | v_min_f32 | v_min_f64 => by_width!(op; F16 f32 f64; |a: T, b: T, mode: Mode| min(a, b, mode)),
        v_max_f16 | v_max_f32 | v_max_f64 => by_width!(op; F16 f32 f64; |a: T, b: T, mode: Mode| max(a, b, mode)),
        v_min3_f16 | v_min3_f32 => by_width!(op; F16 f32; |a: T, b: T, c: T, mode: Mode| min(min(a, b, mode), c, mode)),
        v_max3_f16 | v_max3_f32 => by_width!(op; F16 f32; |a: T, b: T, c: T, mode: Mode| max(max(a, b, mode), c, mode)),
        v_minmax_f16 | v_minmax_f32 => {
            by_width!(op; F16 f32; |a: T, b: T, c: T, mode: Mode| max(min(a, b, mode), c, mode))
        }
        v_maxmin_f16 | v_maxmin_f32 => {
            by_width!(op; F16 f32; |a: T, b: T, c: T, mode: Mode| min(max(a, b, mode), c, mode))
        }
        v_med3_f16 | v_med3_f32 => by_width!(op; F16 f32; |a: T, b: T, c: T, mode: Mode| median(a, b, c, mode)),
        v_minimum_f16 | v_minimum_f32 | v_minimum_f64 => by_width!(op; F16 f32 f64; |a: T, b: T| minimum(a, b)),
        v_maximum_f16 | v_maximum_f32 | v_maximum_f64 => by_width!(op; F16 f32 f64; |a: T, b: T| maximum(a, b)),
        v_minimum3_f16 | v_minimum3_f32 => by_width!(op; F16 f32; |a: T, b: T, c: T| minimum(minimum(a, b), c)),
        v_maximum3_f16 | v_maximum3_f32 => by_width!(op; F16 f32; |a: T, b: T, c: T| maximum(maximum(a, b), c)),
        v_minimummaximum_f16 | v_minimummaximum_f32 => {
            by_width!(op; F16 f32; |a: T, b: T, c: T| maximum(minimum(a, b), c))
        }
        v_maximumminimum_f16 | v_maximumminimum_f32 => {
            by_width!(op; F16 f32; |a: T, b: T, c: T| minimum(maximum(a, b), c))
        }
        _ => return None,
    })
}

#[inline]
fn exactly<T: Real>(value: T, function: impl Fn(f64) -> f64) -> T {
    if value.is_not_a_number() { value.quieted() } else { T::nearest(function(value.widen())) }
}

/// The f32 approximations have no denormals, whatever the mode.
#[inline]
fn approximately<T: Real>(value: T, function: impl Fn(f64) -> f64) -> T {
    let result = if T::WIDTH == 32 { exactly(value.flushed(), function).flushed() } else { exactly(value, function) };
    let is_invalid = result.is_not_a_number() && !value.is_not_a_number();
    if is_invalid { T::from_raw(T::SIGN | T::INFINITY_BITS | T::QUIET_BIT) } else { result }
}

/// The face of a cube that a direction meets, the two coordinates on it, and twice the major axis.
fn cube(x: f32, y: f32, z: f32) -> [f32; 4] {
    if z.abs() >= x.abs() && z.abs() >= y.abs() {
        if z < 0.0 { [5.0, -x, -y, 2.0 * z] } else { [4.0, x, -y, 2.0 * z] }
    } else if y.abs() >= x.abs() {
        if y < 0.0 { [3.0, x, -z, 2.0 * y] } else { [2.0, x, z, 2.0 * y] }
    } else if x < 0.0 {
        [1.0, z, -y, 2.0 * x]
    } else {
        [0.0, -z, -y, 2.0 * x]
    }
}

fn functions(op: Op) -> Option<Operation> {
    use Op::*;
    Some(match op {
        v_trunc_f16 | v_trunc_f32 | v_trunc_f64 => by_width!(op; F16 f32 f64; |a: T| exactly(a, f64::trunc)),
        v_floor_f16 | v_floor_f32 | v_floor_f64 => by_width!(op; F16 f32 f64; |a: T| exactly(a, f64::floor)),
        v_ceil_f16 | v_ceil_f32 | v_ceil_f64 => by_width!(op; F16 f32 f64; |a: T| exactly(a, f64::ceil)),
        v_rndne_f16 | v_rndne_f32 | v_rndne_f64 => by_width!(op; F16 f32 f64; |a: T| exactly(a, f64::round_ties_even)),
        v_fract_f16 | v_fract_f32 | v_fract_f64 => by_width!(op; F16 f32 f64; |a: T, mode: Mode| fract(a, mode)),
        v_frexp_mant_f16 | v_frexp_mant_f32 | v_frexp_mant_f64 => by_width!(op; F16 f32 f64; |a: T| frexp(a).0),
        v_frexp_exp_i16_f16 => per_lane!(|a: F16| frexp(a).1 as i16),
        v_frexp_exp_i32_f32 | v_frexp_exp_i32_f64 => by_width!(op; f32 f64; |a: T| frexp(a).1),

        v_rcp_f16 | v_rcp_f32 | v_rcp_iflag_f32 | v_rcp_f64 => {
            by_width!(op; F16 f32 f64; |a: T| approximately(a, f64::recip))
        }
        v_sqrt_f16 | v_sqrt_f32 | v_sqrt_f64 => by_width!(op; F16 f32 f64; |a: T| approximately(a, f64::sqrt)),
        v_rsq_f16 | v_rsq_f32 | v_rsq_f64 => by_width!(op; F16 f32 f64; |a: T| approximately(a, |x| x.sqrt().recip())),
        v_exp_f16 | v_exp_f32 | v_exp_legacy_f32 => by_width!(op; F16 f32; |a: T| approximately(a, f64::exp2)),
        v_log_f16 | v_log_f32 | v_log_legacy_f32 => by_width!(op; F16 f32; |a: T| approximately(a, f64::log2)),
        v_sin_f16 | v_sin_f32 => by_width!(op; F16 f32; |a: T| exactly(a, |x| sine_of_turns(x, 0))),
        v_cos_f16 | v_cos_f32 => by_width!(op; F16 f32; |a: T| exactly(a, |x| sine_of_turns(x, 1))),
        v_trig_preop_f64 => per_lane!(|a: f64, segment: u32| trig_preop(a, segment)),

        v_cubeid_f32 => per_lane!(|x: f32, y: f32, z: f32| cube(x, y, z)[0]),
        v_cubesc_f32 => per_lane!(|x: f32, y: f32, z: f32| cube(x, y, z)[1]),
        v_cubetc_f32 => per_lane!(|x: f32, y: f32, z: f32| cube(x, y, z)[2]),
        v_cubema_f32 => per_lane!(|x: f32, y: f32, z: f32| cube(x, y, z)[3]),
        _ => return None,
    })
}
