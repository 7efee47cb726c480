//! Dot products of the elements packed in two registers.

use wavelane_isa::{Modifiers, Op};

use super::convert::BYTE_FORMATS;
use super::integer::fit;
use super::operation::{Context, Operation, per_lane};
use crate::float::Format;

/// The parameter of an integer product: `clamp` in bit 0, then these, then the element width.
const SIGNED_SHIFT: u32 = 1;
const WIDTH_SHIFT: u32 = 3;

fn integer_product(a: u32, b: u32, context: Context) -> i64 {
    let width = context.parameter >> WIDTH_SHIFT;
    let element = |value: u32, operand: u32, at: u32| {
        let top = value << (32 - width * (at + 1));
        match context.parameter >> (SIGNED_SHIFT + operand) & 1 {
            0 => i64::from(top >> (32 - width)),
            _ => i64::from(top as i32 >> (32 - width)),
        }
    };
    (0..32 / width).map(|at| element(a, 0, at) * element(b, 1, at)).sum()
}

/// Adds the products to `sum` one after another, in single precision.
fn float_product(a: u32, b: u32, formats: [Format; 2], sum: f32) -> f32 {
    (0..32).step_by(formats[0].width() as usize).fold(sum, |sum, shift| {
        (formats[0].decode(a >> shift) as f32).mul_add(formats[1].decode(b >> shift) as f32, sum)
    })
}

fn narrow_product(a: u32, b: u32, c: u32, format: Format) -> u32 {
    format.nearest(float_product(a, b, [format; 2], format.decode(c) as f32).into())
}

pub(super) fn operation(op: Op, mods: &Modifiers) -> Option<Operation> {
    use Op::*;
    let integer = |width: u32, signed_sources: Option<u8>| {
        let operation = match signed_sources {
            Some(_) => {
                per_lane!(|a: u32, b: u32, c: i32, x: Context| fit!(i32, integer_product(a, b, x) + i64::from(c), x))
            }
            None => {
                per_lane!(|a: u32, b: u32, c: u32, x: Context| fit!(u32, integer_product(a, b, x) + i64::from(c), x))
            }
        };
        let signs = u32::from(signed_sources.unwrap_or(0) & 3);
        operation.with_parameter(u32::from(mods.clamp) | signs << SIGNED_SHIFT | width << WIDTH_SHIFT)
    };
    let of_bytes = |first: u32, second: u32| {
        per_lane!(|a: u32, b: u32, c: f32, x: Context| {
            float_product(a, b, [x.parameter & 1, x.parameter >> 1].map(|format| BYTE_FORMATS[format as usize]), c)
        })
        .with_parameter(first | second << 1)
    };
    Some(match op {
        v_dot2_u32_u16 => integer(16, None),
        v_dot4_u32_u8 => integer(8, None),
        v_dot8_u32_u4 => integer(4, None),
        v_dot2_i32_i16 | v_dot2c_i32_i16 => integer(16, Some(3)),
        v_dot4_i32_i8 | v_dot4c_i32_i8 => integer(8, Some(3)),
        v_dot8_i32_i4 | v_dot8c_i32_i4 => integer(4, Some(3)),
        v_dot4_i32_iu8 => integer(8, Some(mods.neg)),
        v_dot8_i32_iu4 => integer(4, Some(mods.neg)),
        v_dot2_f32_f16 | v_dot2acc_f32_f16 => {
            per_lane!(|a: u32, b: u32, c: f32| float_product(a, b, [Format::F16; 2], c))
        }
        v_dot2_f32_bf16 | v_dot2c_f32_bf16 => {
            per_lane!(|a: u32, b: u32, c: f32| float_product(a, b, [Format::BF16; 2], c))
        }
        v_dot2_f16_f16 => per_lane!(|a: u32, b: u32, c: u32| narrow_product(a, b, c, Format::F16)),
        v_dot2_bf16_bf16 => per_lane!(|a: u32, b: u32, c: u32| narrow_product(a, b, c, Format::BF16)),
        v_dot4_f32_fp8_fp8 => of_bytes(0, 0),
        v_dot4_f32_fp8_bf8 => of_bytes(0, 1),
        v_dot4_f32_bf8_fp8 => of_bytes(1, 0),
        v_dot4_f32_bf8_bf8 => of_bytes(1, 1),
        _ => return None,
    })
}
