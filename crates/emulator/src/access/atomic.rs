//! What each atomic operation leaves in memory.

use wavelane_isa::Op;

use crate::float::{Format, Mode, Real, max, min};

/// From the old value, the data and the second data, each zero-extended.
pub(super) type Update = fn(u64, u64, u64) -> u64;

fn on_floats<T: Real>(old: u64, data: u64, function: impl Fn(T, T, Mode) -> T) -> u64 {
    function(T::from_raw(old), T::from_raw(data), Mode(Mode::HOST)).raw()
}

fn add_pairs(old: u64, data: u64, format: Format) -> u64 {
    let sum = |shift: u32| format.nearest(format.decode((old >> shift) as u32) + format.decode((data >> shift) as u32));
    (sum(0) | sum(16) << 16).into()
}

/// The update of an atomic opcode of any memory, from a name such as `ds_max_rtn_i32` or `flat_atomic_or_b64`.
pub(super) fn update(op: Op) -> Option<Update> {
    let (_, name) = op.name().split_once('_')?;
    let (name, ty) = name.trim_start_matches("atomic_").rsplit_once('_')?;
    let name = name.trim_end_matches("_rtn").trim_end_matches("_stride64").trim_end_matches("_2addr");
    Some(match (name, ty) {
        ("swap" | "storexchg", _) => |_, data, _| data,
        ("cmpswap" | "cmpstore", "f32") => {
            |old, new, expected| if f32::from_raw(old) == f32::from_raw(expected) { new } else { old }
        }
        ("cmpswap" | "cmpstore", "f64") => {
            |old, new, expected| if f64::from_raw(old) == f64::from_raw(expected) { new } else { old }
        }
        ("cmpswap" | "cmpstore", _) => |old, new, expected| if old == expected { new } else { old },
        ("add", "f32") => |old, data, _| on_floats(old, data, crate::float::add::<f32>),
        ("add", "f64") => |old, data, _| on_floats(old, data, crate::float::add::<f64>),
        ("min", "f32") => |old, data, _| on_floats(old, data, min::<f32>),
        ("min", "f64") => |old, data, _| on_floats(old, data, min::<f64>),
        ("max", "f32") => |old, data, _| on_floats(old, data, max::<f32>),
        ("max", "f64") => |old, data, _| on_floats(old, data, max::<f64>),
        ("pk_add", "f16") => |old, data, _| add_pairs(old, data, Format::F16),
        ("pk_add", "bf16") => |old, data, _| add_pairs(old, data, Format::BF16),
        ("add", _) => |old, data, _| old.wrapping_add(data),
        ("sub", _) => |old, data, _| old.wrapping_sub(data),
        ("rsub", _) => |old, data, _| data.wrapping_sub(old),
        ("min", "i32") => |old, data, _| (old as i32).min(data as i32) as u64,
        ("max", "i32") => |old, data, _| (old as i32).max(data as i32) as u64,
        ("min", "i64") => |old, data, _| (old as i64).min(data as i64) as u64,
        ("max", "i64") => |old, data, _| (old as i64).max(data as i64) as u64,
        ("min", _) => |old, data, _| old.min(data),
        ("max", _) => |old, data, _| old.max(data),
        ("and", _) => |old, data, _| old & data,
        ("or", _) => |old, data, _| old | data,
        ("xor", _) => |old, data, _| old ^ data,
        ("mskor", _) => |old, cleared, set| old & !cleared | set,
        ("inc", _) => |old, limit, _| if old >= limit { 0 } else { old + 1 },
        ("dec", _) => |old, limit, _| if old == 0 || old > limit { limit } else { old - 1 },
        ("csub" | "sub_clamp", _) => |old, data, _| old.saturating_sub(data),
        ("cond_sub", _) => |old, data, _| old.checked_sub(data).unwrap_or(old),
        ("wrap", _) => |old, data, otherwise| old.checked_sub(data).unwrap_or(old.wrapping_add(otherwise)),
        ("condxchg32", _) => |old, data, _| {
            let replaced = (data >> 31 & 0x1_0000_0001) * 0xffff_ffff;
            old & !replaced | data & replaced & 0x7fff_ffff_7fff_ffff
        },
        _ => return None,
    })
}
