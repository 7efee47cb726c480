//! Comparisons, scalar and vector. The condition is a parameter, so one loop serves each type.

use wavelane_isa::Op;

use super::operation::{Context, Flag, Operation, Propagation, per_lane, simd};
use crate::float::{F16, Real, class};

/// The relations for which a condition holds.
const LESS: u32 = 1;
const EQUAL: u32 = 2;
const GREATER: u32 = 4;
const UNORDERED: u32 = 8;

/// Indexed by their relations.
const CONDITIONS: [&str; 16] =
    ["f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "t"];

#[inline(always)]
fn holds<T: PartialOrd>(a: T, b: T, context: Context) -> Flag {
    let accepts = |relation: u32| Flag::of_bit(context.parameter, relation.ilog2());
    let (less, equal, greater, unordered) = (accepts(LESS), accepts(EQUAL), accepts(GREATER), accepts(UNORDERED));
    let at_least = if a > b { greater } else { unordered };
    let not_less = if a == b { equal } else { at_least };
    if a < b { less } else { not_less }
}

/// The operation of `v_cmp_*`, `v_cmpx_*`, `s_cmp_*` or `s_cmpk_*`.
pub(crate) fn comparison(op: Op) -> Option<Operation> {
    let (_, name) = op.name()[1..].strip_prefix("_cmp")?.split_once('_')?;
    let (condition, ty) = name.split_once('_')?;
    let condition = match condition {
        "class" => return class_test(ty),
        "ne" => "lg",
        "tru" => "t",
        other => other,
    };
    let relations = CONDITIONS.iter().position(|&known| known == condition)? as u32;
    let tests_equality = [EQUAL, LESS | GREATER].contains(&(relations & !UNORDERED));
    let operation = match ty {
        "i32" => simd!(|a: i32, b: i32, context: Context| holds(a, b, context)),
        "u32" | "u16" => simd!(|a: u32, b: u32, context: Context| holds(a, b, context)),
        "i16" => simd!(|a: i16, b: i16, context: Context| holds(i32::from(a), i32::from(b), context)),
        "i64" => simd!(|a: i64, b: i64, context: Context| holds(a, b, context)),
        "u64" => simd!(|a: u64, b: u64, context: Context| holds(a, b, context)),
        "f16" => per_lane!(|a: F16, b: F16, context: Context| holds(a.widen(), b.widen(), context)),
        "f32" => simd!(|a: f32, b: f32, context: Context| holds(a, b, context)),
        "f64" => simd!(|a: f64, b: f64, context: Context| holds(a, b, context)),
        _ => return None,
    };
    let propagation = if tests_equality { Propagation::Equality } else { Propagation::ByTrial };
    Some(operation.with_parameter(relations).propagating(propagation))
}

fn class_test(ty: &str) -> Option<Operation> {
    let operation = match ty {
        "f16" => per_lane!(|a: F16, classes: u32| classes >> class(a) & 1 != 0),
        "f32" => per_lane!(|a: f32, classes: u32| classes >> class(a) & 1 != 0),
        "f64" => per_lane!(|a: f64, classes: u32| classes >> class(a) & 1 != 0),
        _ => return None,
    };
    Some(operation.keeping_denormals())
}
