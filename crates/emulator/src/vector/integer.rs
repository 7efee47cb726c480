//! Vector integer and bitwise operations.

use wavelane_isa::{Modifiers, Op};

use super::operation::{Context, LaneNumber, Operation, Propagation, per_lane, simd};
use crate::registers::low_bits;

pub(super) fn operation(op: Op, mods: &Modifiers) -> Option<Operation> {
    let fast = if mods.clamp { None } else { wrapping(op) };
    fast.or_else(|| bitwise(op, mods))
        .or_else(|| ordering(op))
        .or_else(|| Some(clampable(op)?.with_parameter(mods.clamp.into())))
}

pub(super) fn copy() -> Operation {
    simd!(|a: u32| a).propagating(Propagation::MovesBits)
}

#[inline(always)]
fn u24(value: u32) -> u32 {
    value & 0xff_ffff
}

#[inline(always)]
fn i24(value: u32) -> i32 {
    (value << 8) as i32 >> 8
}

// The standard library's carry operations do not vectorize.
#[inline(always)]
fn add_carrying(a: u32, b: u32, carry: bool) -> (u32, bool) {
    let sum = a.wrapping_add(b).wrapping_add(carry.into());
    (sum, ((a & b | (a | b) & !sum) as i32) < 0)
}

#[inline(always)]
fn subtract_borrowing(a: u32, b: u32, borrow: bool) -> (u32, bool) {
    let (difference, carry) = add_carrying(a, !b, !borrow);
    (difference, !carry)
}

/// The common arithmetic, without `clamp`.
fn wrapping(op: Op) -> Option<Operation> {
    use Op::*;
    Some(match op {
        v_add_nc_u32 | v_add_nc_i32 => simd!(|a: u32, b: u32| a.wrapping_add(b)),
        v_sub_nc_u32 | v_sub_nc_i32 => simd!(|a: u32, b: u32| a.wrapping_sub(b)),
        v_subrev_nc_u32 => simd!(|a: u32, b: u32| b.wrapping_sub(a)),
        v_add_nc_u16 | v_add_nc_i16 => simd!(|a: u32, b: u32| a.wrapping_add(b) & 0xffff),
        v_add_co_u32 | v_add_co_ci_u32 => simd!(|a: u32, b: u32, carry: bool| add_carrying(a, b, carry)),
        v_sub_co_u32 | v_sub_co_ci_u32 => simd!(|a: u32, b: u32, borrow: bool| subtract_borrowing(a, b, borrow)),
        v_subrev_co_u32 | v_subrev_co_ci_u32 => simd!(|a: u32, b: u32, borrow: bool| subtract_borrowing(b, a, borrow)),
        v_mul_u32_u24 | v_mad_u32_u24 => simd!(|a: u32, b: u32, c: u32| u24(a).wrapping_mul(u24(b)).wrapping_add(c)),
        v_mul_i32_i24 | v_mad_i32_i24 => simd!(|a: u32, b: u32, c: i32| i24(a).wrapping_mul(i24(b)).wrapping_add(c)),
        v_mad_u64_u32 => simd!(|a: u32, b: u32, c: u64| {
            let sum = u64::from(a).wrapping_mul(b.into()).wrapping_add(c);
            (sum, sum < c)
        }),
        _ => return None,
    })
}

/// An exact result in the width of `T`: saturated if the parameter is set, otherwise wrapped.
macro_rules! fit {
    ($ty:ty, $exact:expr, $context:expr) => {{
        let exact = i128::from($exact);
        (if $context.parameter & 1 != 0 { exact.clamp(<$ty>::MIN.into(), <$ty>::MAX.into()) } else { exact }) as $ty
    }};
}
pub(super) use fit;

fn with_carry(exact: i64, context: Context) -> (u32, bool) {
    (fit!(u32, exact, context), exact >> 32 != 0)
}

fn product_plus<T: Into<i128>>(a: T, b: T, c: impl Into<i128>) -> i128 {
    a.into() * b.into() + c.into()
}

/// The sum of the absolute differences of four bytes; if `masked`, without those where `b` is zero.
fn byte_differences(a: u32, b: u32, masked: bool) -> u32 {
    let pairs = a.to_le_bytes().into_iter().zip(b.to_le_bytes());
    pairs.filter(|&(_, b)| !masked || b != 0).map(|(a, b)| u32::from(a.abs_diff(b))).sum()
}

/// [`byte_differences`] at four byte offsets, each added to 16 bits of `c`.
fn quad_differences(a: u64, b: u32, c: u64, masked: bool, context: Context) -> u64 {
    let part = |at: u32| byte_differences((a >> (8 * at)) as u32, b, masked) + u32::from((c >> (16 * at)) as u16);
    (0..4).fold(0, |parts, at| parts | u64::from(fit!(u16, part(at), context)) << (16 * at))
}

/// Arithmetic that saturates if its parameter is set.
fn clampable(op: Op) -> Option<Operation> {
    use Op::*;
    Some(match op {
        v_add_nc_u32 | v_add_co_u32 | v_add_co_ci_u32 => {
            per_lane!(|a: u64, b: u64, carry: bool, x: Context| with_carry((a + b + u64::from(carry)) as i64, x))
        }
        v_sub_nc_u32 | v_sub_co_u32 | v_sub_co_ci_u32 => {
            per_lane!(|a: i64, b: i64, borrow: bool, x: Context| with_carry(a - b - i64::from(borrow), x))
        }
        v_subrev_nc_u32 | v_subrev_co_u32 | v_subrev_co_ci_u32 => {
            per_lane!(|a: i64, b: i64, borrow: bool, x: Context| with_carry(b - a - i64::from(borrow), x))
        }
        v_add_nc_i32 => per_lane!(|a: i32, b: i32, x: Context| fit!(i32, product_plus(a, 1, b), x)),
        v_sub_nc_i32 => per_lane!(|a: i32, b: i32, x: Context| fit!(i32, product_plus(b, -1, a), x)),
        v_add_nc_u16 => per_lane!(|a: u16, b: u16, x: Context| fit!(u16, product_plus(a, 1, b), x)),
        v_add_nc_i16 => per_lane!(|a: i16, b: i16, x: Context| fit!(i16, product_plus(a, 1, b), x)),
        v_sub_nc_u16 => per_lane!(|a: u16, b: u16, x: Context| fit!(u16, i32::from(a) - i32::from(b), x)),
        v_subrev_nc_u16 => per_lane!(|a: u16, b: u16, x: Context| fit!(u16, i32::from(b) - i32::from(a), x)),
        v_sub_nc_i16 => per_lane!(|a: i16, b: i16, x: Context| fit!(i16, product_plus(b, -1, a), x)),
        v_mul_lo_u16 | v_mad_u16 | v_mad_legacy_u16 => {
            per_lane!(|a: u16, b: u16, c: u16, x: Context| fit!(u16, product_plus(a, b, c), x))
        }
        v_mad_i16 | v_mad_legacy_i16 => {
            per_lane!(|a: i16, b: i16, c: i16, x: Context| fit!(i16, product_plus(a, b, c), x))
        }
        v_mad_u32_u16 => per_lane!(|a: u16, b: u16, c: u32, x: Context| fit!(u32, product_plus(a, b, c), x)),
        v_mad_i32_i16 => per_lane!(|a: i16, b: i16, c: i32, x: Context| fit!(i32, product_plus(a, b, c), x)),
        v_mul_u32_u24 | v_mad_u32_u24 => {
            per_lane!(|a: u32, b: u32, c: u32, x: Context| fit!(u32, product_plus(u24(a), u24(b), c), x))
        }
        v_mul_i32_i24 | v_mad_i32_i24 => {
            per_lane!(|a: u32, b: u32, c: i32, x: Context| fit!(i32, product_plus(i24(a), i24(b), c), x))
        }
        v_mad_u64_u32 => per_lane!(|a: u32, b: u32, c: u64, x: Context| {
            (fit!(u64, product_plus(a, b, c), x), product_plus(a, b, c) >> 64 != 0)
        }),
        v_mad_i64_i32 => per_lane!(|a: i32, b: i32, c: i64, x: Context| {
            (fit!(i64, product_plus(a, b, c), x), product_plus(a, b, c) < 0)
        }),

        v_sad_u8 => per_lane!(|a: u32, b: u32, c: u32, x: Context| fit!(
            u32,
            product_plus(byte_differences(a, b, false), 1, c),
            x
        )),
        v_msad_u8 => per_lane!(|a: u32, b: u32, c: u32, x: Context| fit!(
            u32,
            product_plus(byte_differences(a, b, true), 1, c),
            x
        )),
        v_sad_hi_u8 => {
            per_lane!(|a: u32, b: u32, c: u32, x: Context| fit!(
                u32,
                product_plus(byte_differences(a, b, false), 1 << 16, c),
                x
            ))
        }
        v_sad_u16 => per_lane!(|a: u32, b: u32, c: u32, x: Context| {
            fit!(u32, product_plus((a & 0xffff).abs_diff(b & 0xffff) + (a >> 16).abs_diff(b >> 16), 1, c), x)
        }),
        v_sad_u32 => per_lane!(|a: u32, b: u32, c: u32, x: Context| fit!(u32, product_plus(a.abs_diff(b), 1, c), x)),
        v_qsad_pk_u16_u8 => per_lane!(|a: u64, b: u32, c: u64, x: Context| quad_differences(a, b, c, false, x)),
        v_mqsad_pk_u16_u8 => per_lane!(|a: u64, b: u32, c: u64, x: Context| quad_differences(a, b, c, true, x)),
        _ => return None,
    })
}

fn median<T: Ord + Copy>(a: T, b: T, c: T) -> T {
    a.min(b).max(a.max(b).min(c))
}

/// Minimum, maximum and median. A 16-bit source arrives zero-extended.
fn ordering(op: Op) -> Option<Operation> {
    use Op::*;
    Some(match op {
        v_min_u32 | v_min_u16 => simd!(|a: u32, b: u32| a.min(b)),
        v_max_u32 | v_max_u16 => simd!(|a: u32, b: u32| a.max(b)),
        v_min_i32 => simd!(|a: i32, b: i32| a.min(b)),
        v_max_i32 => simd!(|a: i32, b: i32| a.max(b)),
        v_min_i16 => per_lane!(|a: i16, b: i16| a.min(b)),
        v_max_i16 => per_lane!(|a: i16, b: i16| a.max(b)),
        v_min3_u32 | v_min3_u16 => per_lane!(|a: u32, b: u32, c: u32| a.min(b).min(c)),
        v_max3_u32 | v_max3_u16 => per_lane!(|a: u32, b: u32, c: u32| a.max(b).max(c)),
        v_med3_u32 | v_med3_u16 => per_lane!(|a: u32, b: u32, c: u32| median(a, b, c)),
        v_min3_i32 => per_lane!(|a: i32, b: i32, c: i32| a.min(b).min(c)),
        v_max3_i32 => per_lane!(|a: i32, b: i32, c: i32| a.max(b).max(c)),
        v_med3_i32 => per_lane!(|a: i32, b: i32, c: i32| median(a, b, c)),
        v_min3_i16 => per_lane!(|a: i16, b: i16, c: i16| a.min(b).min(c)),
        v_max3_i16 => per_lane!(|a: i16, b: i16, c: i16| a.max(b).max(c)),
        v_med3_i16 => per_lane!(|a: i16, b: i16, c: i16| median(a, b, c)),
        v_minmax_u32 => per_lane!(|a: u32, b: u32, c: u32| a.min(b).max(c)),
        v_maxmin_u32 => per_lane!(|a: u32, b: u32, c: u32| a.max(b).min(c)),
        v_minmax_i32 => per_lane!(|a: i32, b: i32, c: i32| a.min(b).max(c)),
        v_maxmin_i32 => per_lane!(|a: i32, b: i32, c: i32| a.max(b).min(c)),
        _ => return None,
    })
}

#[inline(always)]
fn join(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

fn permute_bytes(bytes: u64, selectors: u32) -> u32 {
    u32::from_le_bytes(selectors.to_le_bytes().map(|selector| match selector {
        0..8 => (bytes >> (8 * selector)) as u8,
        8..12 => ((bytes >> (16 * (selector - 8) + 15)) as u8 & 1) * 0xff,
        12 => 0,
        _ => 0xff,
    }))
}

#[inline(always)]
fn truth_table(a: u32, b: u32, c: u32, table: u32) -> u32 {
    let choose = |condition: u32, set: u32, clear: u32| condition & set | !condition & clear;
    let by_c = |row: u32| choose(c, (table >> (row + 1) & 1).wrapping_neg(), (table >> row & 1).wrapping_neg());
    choose(a, choose(b, by_c(6), by_c(4)), choose(b, by_c(2), by_c(0)))
}

pub(super) fn next_random(state: u32) -> u32 {
    state << 1 ^ ((state >> 31) * 197)
}

fn two_bytes(low: i32, high: i32, min: i32) -> u16 {
    u16::from_le_bytes([low, high].map(|value| value.clamp(min, min + 255) as u8))
}

/// Moves, logic, shifts and the arithmetic that never saturates. A 16-bit source arrives zero-extended.
fn bitwise(op: Op, mods: &Modifiers) -> Option<Operation> {
    use Op::*;
    Some(match op {
        v_mov_b32 | v_mov_b16 | v_accvgpr_mov_b32 | v_accvgpr_read_b32 | v_accvgpr_write_b32 | v_cvt_u32_u16 => copy(),
        v_mov_b64 => simd!(|a: u64| a).propagating(Propagation::MovesBits),
        v_cndmask_b32 | v_cndmask_b16 => simd!(|a: u32, b: u32, chosen: bool| if chosen { b } else { a }),
        v_and_b32 | v_and_b16 => simd!(|a: u32, b: u32| a & b),
        v_or_b32 | v_or_b16 | v_or3_b32 => simd!(|a: u32, b: u32, c: u32| a | b | c),
        v_xor_b32 | v_xor_b16 | v_xor3_b32 => simd!(|a: u32, b: u32, c: u32| a ^ b ^ c),
        v_xnor_b32 | v_not_b32 => simd!(|a: u32, b: u32| !(a ^ b)),
        v_not_b16 => per_lane!(|a: u16| !a),
        v_and_or_b32 => simd!(|a: u32, b: u32, c: u32| a & b | c),
        v_bfi_b32 => simd!(|a: u32, b: u32, c: u32| a & b | !a & c),
        v_bitop3_b32 | v_bitop3_b16 => simd!(|a: u32, b: u32, c: u32, x: Context| truth_table(a, b, c, x.parameter))
            .with_parameter(mods.offset as u32),

        v_add3_u32 => simd!(|a: u32, b: u32, c: u32| a.wrapping_add(b).wrapping_add(c)),
        v_xad_u32 => simd!(|a: u32, b: u32, c: u32| (a ^ b).wrapping_add(c)),
        v_add_lshl_u32 => simd!(|a: u32, b: u32, c: u32| a.wrapping_add(b).wrapping_shl(c)),
        v_lshl_add_u32 => simd!(|a: u32, b: u32, c: u32| a.wrapping_shl(b).wrapping_add(c)),
        v_lshl_or_b32 => simd!(|a: u32, b: u32, c: u32| a.wrapping_shl(b) | c),
        v_lshl_add_u64 => simd!(|a: u64, b: u32, c: u64| (a << (b & 7)).wrapping_add(c)),
        v_mul_lo_u32 => simd!(|a: u32, b: u32| a.wrapping_mul(b)),
        v_mul_hi_u32 => simd!(|a: u32, b: u32| (u64::from(a).wrapping_mul(b.into()) >> 32) as u32),
        v_mul_hi_i32 => simd!(|a: i32, b: i32| (i64::from(a).wrapping_mul(b.into()) >> 32) as i32),
        v_mul_hi_u32_u24 => per_lane!(|a: u32, b: u32| (product_plus(u24(a), u24(b), 0) >> 32) as u32),
        v_mul_hi_i32_i24 => per_lane!(|a: u32, b: u32| (product_plus(i24(a), i24(b), 0) >> 32) as i32),

        v_lshlrev_b32 => simd!(|count: u32, a: u32| a.wrapping_shl(count)),
        v_lshrrev_b32 => simd!(|count: u32, a: u32| a.wrapping_shr(count)),
        v_ashrrev_i32 => simd!(|count: u32, a: i32| a.wrapping_shr(count)),
        v_lshlrev_b64 => simd!(|count: u32, a: u64| a.wrapping_shl(count)),
        v_lshrrev_b64 => simd!(|count: u32, a: u64| a.wrapping_shr(count)),
        v_ashrrev_i64 => simd!(|count: u32, a: i64| a.wrapping_shr(count)),
        v_lshlrev_b16 => simd!(|count: u32, a: u32| a << (count & 15) & 0xffff),
        v_lshrrev_b16 => simd!(|count: u32, a: u32| a >> (count & 15)),
        v_ashrrev_i16 => per_lane!(|count: u32, a: i16| a.wrapping_shr(count)),
        v_alignbit_b32 => simd!(|a: u32, b: u32, c: u32| b >> (c & 31) | a << 1 << (!c & 31)),
        v_alignbyte_b32 => per_lane!(|a: u32, b: u32, c: u32| (join(a, b) >> (8 * (c & 3))) as u32),
        v_perm_b32 => per_lane!(|a: u32, b: u32, c: u32| permute_bytes(join(a, b), c)),

        v_bfe_u32 => simd!(|a: u32, offset: u32, width: u32| a.wrapping_shr(offset) & !u32::MAX.wrapping_shl(width)),
        v_bfe_i32 => simd!(|a: i32, offset: u32, width: u32| {
            (a.wrapping_shr(offset) << 1 << (!width & 31)) >> 1 >> (!width & 31)
        }),
        v_bfm_b32 => per_lane!(|width: u32, offset: u32| (low_bits(width & 31) as u32).wrapping_shl(offset)),
        v_bfrev_b32 => simd!(|a: u32| a.reverse_bits()),
        v_bcnt_u32_b32 => simd!(|a: u32, b: u32| a.count_ones().wrapping_add(b)),
        v_clz_i32_u32 => simd!(|a: u32| if a == 0 { u32::MAX } else { a.leading_zeros() }),
        v_ctz_i32_b32 => simd!(|a: u32| if a == 0 { u32::MAX } else { a.trailing_zeros() }),
        v_cls_i32 => per_lane!(|a: i32| if a == a >> 31 { u32::MAX } else { (a ^ a >> 31).leading_zeros() }),
        v_mbcnt_lo_u32_b32 => {
            per_lane!(|a: u32, b: u32, lane: LaneNumber| { (a & low_bits(lane.0) as u32).count_ones().wrapping_add(b) })
        }
        v_mbcnt_hi_u32_b32 => per_lane!(|a: u32, b: u32, lane: LaneNumber| {
            (a & (low_bits(lane.0) >> 32) as u32).count_ones().wrapping_add(b)
        }),

        v_cvt_i32_i16 => per_lane!(|a: i16| i32::from(a)),
        v_cvt_pk_u16_u32 => per_lane!(|a: u32, b: u32| a.min(0xffff) | b.min(0xffff) << 16),
        v_cvt_pk_i16_i32 => {
            per_lane!(|a: i32, b: i32| a.clamp(-0x8000, 0x7fff) & 0xffff | b.clamp(-0x8000, 0x7fff) << 16)
        }
        v_sat_pk_u8_i16 => per_lane!(|a: i32| two_bytes((a as i16).into(), a >> 16, 0)),
        v_ashr_pk_u8_i32 => per_lane!(|a: i32, b: i32, c: u32| two_bytes(a.wrapping_shr(c), b.wrapping_shr(c), 0)),
        v_ashr_pk_i8_i32 => per_lane!(|a: i32, b: i32, c: u32| two_bytes(a.wrapping_shr(c), b.wrapping_shr(c), -128)),
        v_lerp_u8 => per_lane!(|a: u32, b: u32, c: u32| {
            let average = |shift: u32| ((a >> shift & 0xff) + (b >> shift & 0xff) + (c >> shift & 1)) >> 1 << shift;
            average(0) | average(8) | average(16) | average(24)
        }),
        v_prng_b32 => per_lane!(|a: u32| next_random(a)),
        _ => return None,
    })
}
