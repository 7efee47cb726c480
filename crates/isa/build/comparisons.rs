//! Relates each vector comparison to its inverse and to its form that writes EXEC, by their names.

use crate::table::Row;
use std::fmt::{Result, Write};

/// Conditions of which exactly one holds, for floats and for integers.
const FLOAT_INVERSES: [(&str, &str); 7] =
    [("lt", "nlt"), ("le", "nle"), ("gt", "ngt"), ("ge", "nge"), ("eq", "neq"), ("lg", "nlg"), ("o", "u")];
const INTEGER_INVERSES: [(&str, &str); 3] = [("lt", "ge"), ("le", "gt"), ("eq", "ne")];

pub fn write(out: &mut String, rows: &[Row]) -> Result {
    writeln!(out, "impl Op {{")?;
    writeln!(out, "/// The `v_cmp_*` that is true exactly where this one is false, NaNs included.")?;
    write_relation(out, rows, "inverse_comparison", |condition, ty| {
        let pairs = if ty.starts_with('f') { &FLOAT_INVERSES[..] } else { &INTEGER_INVERSES };
        let inverse = pairs.iter().flat_map(|&(a, b)| [(a, b), (b, a)]).find(|pair| pair.0 == condition)?.1;
        Some(format!("v_cmp_{inverse}_{ty}"))
    })?;
    writeln!(out, "/// The `v_cmpx_*` that goes with this `v_cmp_*`.")?;
    write_relation(out, rows, "exec_comparison", |condition, ty| Some(format!("v_cmpx_{condition}_{ty}")))?;
    writeln!(out, "}}")
}

fn write_relation(out: &mut String, rows: &[Row], method: &str, relative: fn(&str, &str) -> Option<String>) -> Result {
    writeln!(out, "pub fn {method}(self) -> Option<Op> {{\nmatch self {{")?;
    for row in rows {
        let parts = row.name.strip_prefix("v_cmp_").and_then(|rest| rest.split_once('_'));
        let name = parts.and_then(|(condition, ty)| relative(condition, ty));
        if let Some(name) = name.filter(|name| rows.iter().any(|other| other.name == name)) {
            writeln!(out, "Op::{} => Some(Op::{name}),", row.name)?;
        }
    }
    writeln!(out, "_ => None,\n}}\n}}")
}
