//! Conversions to and from floats.

use wavelane_isa::{Modifiers, Op, Target};

use super::operation::{Context, Operation, per_lane, simd};
use crate::float::{F16, Format, Mode, Real, Round};

/// The 8-bit formats, indexed by [`byte_format`].
pub(super) const BYTE_FORMATS: [Format; 4] = [Format::FP8, Format::BF8, Format::FP8_FNUZ, Format::BF8_FNUZ];

/// The position in [`BYTE_FORMATS`] of what the target means by `fp8` or `bf8`.
pub(super) fn byte_format(is_bf8: bool, target: Target) -> usize {
    usize::from(is_bf8) + 2 * usize::from(target.has_fnuz_byte_floats())
}

pub(super) fn operation(op: Op, mods: &Modifiers, target: Target) -> Option<Operation> {
    single(op).or_else(|| packing(op)).or_else(|| of_byte_floats(op, mods, target))
}

fn single(op: Op) -> Option<Operation> {
    use Op::*;
    Some(match op {
        v_cvt_f32_i32 => {
            simd!(|a: i32| a as f32).or_rounded(per_lane!(|a: i32, mode: Mode| f32::rounded(a.into(), mode)))
        }
        v_cvt_f32_u32 => {
            simd!(|a: u32| a as f32).or_rounded(per_lane!(|a: u32, mode: Mode| f32::rounded(a.into(), mode)))
        }
        v_cvt_f64_i32 => per_lane!(|a: i32| f64::from(a)),
        v_cvt_f64_u32 => per_lane!(|a: u32| f64::from(a)),
        v_cvt_f16_i16 => per_lane!(|a: i16, mode: Mode| F16::rounded(a.into(), mode)),
        v_cvt_f16_u16 => per_lane!(|a: u16, mode: Mode| F16::rounded(a.into(), mode)),
        v_cvt_f32_ubyte0 => simd!(|a: i32| (a & 0xff) as f32),
        v_cvt_f32_ubyte1 => per_lane!(|a: u32| f32::from((a >> 8) as u8)),
        v_cvt_f32_ubyte2 => per_lane!(|a: u32| f32::from((a >> 16) as u8)),
        v_cvt_f32_ubyte3 => per_lane!(|a: u32| f32::from((a >> 24) as u8)),
        v_cvt_off_f32_i4 => per_lane!(|a: i32| (a << 28 >> 28) as f32 / 16.0),

        // Rust's casts truncate, saturate and turn NaN into zero, as the hardware does.
        v_cvt_i32_f32 => simd!(|a: f32| a as i32),
        v_cvt_u32_f32 => simd!(|a: f32| a as u32),
        v_cvt_i32_f64 => per_lane!(|a: f64| a as i32),
        v_cvt_u32_f64 => per_lane!(|a: f64| a as u32),
        v_cvt_i16_f16 => per_lane!(|a: F16| a.widen() as i16),
        v_cvt_u16_f16 => per_lane!(|a: F16| a.widen() as u16),
        v_cvt_floor_i32_f32 => per_lane!(|a: f32| a.floor() as i32),
        v_cvt_nearest_i32_f32 => per_lane!(|a: f32| (a + 0.5).floor() as i32),
        v_cvt_norm_i16_f16 => per_lane!(|a: F16| signed_normalized(a)),
        v_cvt_norm_u16_f16 => per_lane!(|a: F16| unsigned_normalized(a)),

        v_cvt_f64_f32 => simd!(|a: f32| f64::from(a)),
        v_cvt_f32_f64 => simd!(|a: f64| a as f32).or_rounded(per_lane!(|a: f64, mode: Mode| f32::rounded(a, mode))),
        v_cvt_f32_f16 => per_lane!(|a: F16| a.widen() as f32),
        v_cvt_f16_f32 => per_lane!(|a: f32, mode: Mode| F16::rounded(a.into(), mode)),
        v_cvt_f32_bf16 => per_lane!(|a: u32| a << 16),
        v_cvt_sr_f16_f32 => per_lane!(|a: f32, random: u32| Format::F16.stochastic(a.into(), random, false)),
        v_cvt_sr_bf16_f32 => per_lane!(|a: f32, random: u32| Format::BF16.stochastic(a.into(), random, false)),
        _ => return None,
    })
}

fn signed_normalized(value: impl Real) -> u16 {
    (value.widen().clamp(-1.0, 1.0) * 32767.0).round_ties_even() as i16 as u16
}

fn unsigned_normalized(value: impl Real) -> u16 {
    (value.widen() * 65535.0).round_ties_even() as u16
}

fn pack<T>(low: T, high: T, convert: impl Fn(T) -> u16) -> u32 {
    u32::from(convert(low)) | u32::from(convert(high)) << 16
}

fn with_byte(old: u32, position: u32, byte: u32) -> u32 {
    let shift = 8 * (position & 3);
    old & !(0xff << shift) | byte << shift
}

fn flushed_by(value: F16, mode: Mode) -> u16 {
    if mode.flushes_results(16) { value.flushed().0 } else { value.0 }
}

fn packing(op: Op) -> Option<Operation> {
    use Op::*;
    Some(match op {
        v_pack_b32_f16 => simd!(|a: u32, b: u32| a | b << 16),
        v_cvt_pk_rtz_f16_f32 => {
            per_lane!(|a: f32, b: f32, mode: Mode| pack(a, b, |x| flushed_by(
                F16::narrow(x.into(), Round::TowardZero),
                mode
            )))
        }
        v_cvt_pk_f16_f32 => {
            per_lane!(|a: f32, b: f32, mode: Mode| pack(a, b, |x| flushed_by(F16::rounded(x.into(), mode), mode)))
        }
        v_cvt_pk_bf16_f32 => per_lane!(|a: f32, b: f32| pack(a, b, |x| Format::BF16.nearest(x.into()) as u16)),
        v_cvt_pk_i16_f32 => per_lane!(|a: f32, b: f32| pack(a, b, |x| x as i16 as u16)),
        v_cvt_pk_u16_f32 => per_lane!(|a: f32, b: f32| pack(a, b, |x| x as u16)),
        v_cvt_pk_norm_i16_f32 => per_lane!(|a: f32, b: f32| pack(a, b, signed_normalized)),
        v_cvt_pk_norm_u16_f32 => per_lane!(|a: f32, b: f32| pack(a, b, unsigned_normalized)),
        v_cvt_pk_norm_i16_f16 => per_lane!(|a: F16, b: F16| pack(a, b, signed_normalized)),
        v_cvt_pk_norm_u16_f16 => per_lane!(|a: F16, b: F16| pack(a, b, unsigned_normalized)),
        v_cvt_pk_u8_f32 | v_cvt_pkaccum_u8_f32 => {
            per_lane!(|a: f32, position: u32, old: u32| with_byte(old, position, (a.round_ties_even() as u8).into()))
        }
        _ => return None,
    })
}

/// The parameter holds the format in its low two bits, and above them the byte to read or write.
fn of_byte_floats(op: Op, mods: &Modifiers, target: Target) -> Option<Operation> {
    use Op::*;
    fn format(context: Context) -> Format {
        BYTE_FORMATS[context.parameter as usize & 3]
    }
    fn saturates(context: Context) -> bool {
        context.mode.has(Mode::SATURATE_OVERFLOW)
    }
    let (operation, byte) = match op {
        // A source's byte number is stored with its two bits exchanged.
        v_cvt_f32_fp8 | v_cvt_f32_bf8 => (
            per_lane!(|a: u32, x: Context| format(x).decode(a >> (8 * (x.parameter >> 2))) as f32),
            (mods.op_sel & 1) << 1 | mods.op_sel >> 1 & 1,
        ),
        v_cvt_pk_f32_fp8 | v_cvt_pk_f32_bf8 => (
            per_lane!(
                |a: u32, x: Context| (format(x).decode(a) as f32).raw() | (format(x).decode(a >> 8) as f32).raw() << 32
            ),
            0,
        ),
        v_cvt_pk_fp8_f32 | v_cvt_pk_bf8_f32 => {
            let operation = per_lane!(|a: f32, b: f32, x: Context| {
                let encode = |value: f32| format(x).encode(value.into(), Round::NearestTiesToEven, saturates(x));
                encode(a) | encode(b) << 8
            });
            (operation, 0)
        }
        v_cvt_sr_fp8_f32 | v_cvt_sr_bf8_f32 => {
            let operation = per_lane!(|a: f32, random: u32, old: u32, x: Context| {
                with_byte(old, x.parameter >> 2, format(x).stochastic(a.into(), random, saturates(x)))
            });
            (operation, mods.op_sel >> 2 & 3)
        }
        _ => return None,
    };
    Some(operation.with_parameter(byte_format(op.name().contains("bf8"), target) as u32 | u32::from(byte) << 2))
}
