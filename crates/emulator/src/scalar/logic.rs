//! Scalar moves and bitwise operations, the `saveexec` family included.
//!
//! These do the lane-mask bookkeeping, where bits of inactive lanes are often undefined, so they follow undefined
//! bits exactly and at no extra cost.

use wavelane_isa::{Implicit, Inst, Op};

use crate::fault::Fallible;
use crate::prepare::Preparer;
use crate::registers::{Pair, ScalarDestination, ScalarFile, ScalarSource, Word, low_bits, slot};

pub(crate) struct Logic {
    sources: [ScalarSource; 2],
    /// What to XOR into each source and into the result.
    inversions: [u64; 3],
    is_xor: bool,
    result: ScalarDestination,
    /// `saveexec` puts its second source here; `wrexec` the result.
    copy: ScalarDestination,
    copies_result: bool,
    scc: u8,
}

impl Logic {
    #[inline(always)]
    pub fn execute(&self, scalars: &mut ScalarFile) {
        let (first, second) = (scalars.read(self.sources[0]), scalars.read(self.sources[1]));
        let (a, b) = (first.bits ^ self.inversions[0], second.bits ^ self.inversions[1]);
        let (bits, decided) = match self.is_xor {
            true => (a ^ b, 0),
            false => (a & b, !(a | first.undefined) | !(b | second.undefined)),
        };
        let result =
            Pair { bits: bits ^ self.inversions[2], undefined: (first.undefined | second.undefined) & !decided };
        scalars.write(self.copy, if self.copies_result { result } else { second });
        scalars.write(self.result, result);
        scalars[self.scc] = is_nonzero(result);
    }
}

/// 1 or 0, undefined unless the defined bits settle it.
#[inline(always)]
pub(crate) fn is_nonzero(value: Pair) -> Word {
    Word {
        bits: (value.bits != 0).into(),
        undefined: (value.undefined != 0 && value.bits & !value.undefined == 0).into(),
    }
}

pub(super) fn prepare(preparer: &Preparer, inst: &Inst) -> Fallible<Option<Logic>> {
    let info = inst.info();
    let Some(name) = inst.op.name().strip_suffix("_b32").or(inst.op.name().strip_suffix("_b64")).or(movk(inst.op))
    else {
        return Ok(None);
    };
    let exec_function = name.strip_suffix("_saveexec").or(name.strip_suffix("_wrexec"));
    // Everything but XOR is an AND with inversions.
    let (is_xor, inverted) = match exec_function.unwrap_or(name) {
        "s_and" => (false, [false, false, false]),
        "s_nand" => (false, [false, false, true]),
        "s_and_not0" => (false, [true, false, false]),
        "s_and_not1" => (false, [false, true, false]),
        "s_or" => (false, [true, true, true]),
        "s_nor" => (false, [true, true, false]),
        "s_or_not0" => (false, [false, true, true]),
        "s_or_not1" => (false, [true, false, true]),
        "s_xor" | "s_mov" => (true, [false, false, false]),
        "s_xnor" | "s_not" => (true, [false, false, true]),
        _ => return Ok(None),
    };
    let wide = info.defs[0].ty.is_64_bit();
    let mut sources = [preparer.scalar_source(inst, 0)?, preparer.scalar_source(inst, 1)?];
    let (mut result, mut copy) = (preparer.scalar_destination(inst.defs[0]), ScalarDestination::NOWHERE);
    if exec_function.is_some() {
        sources[1] = ScalarSource::registers(slot::EXEC, wide);
        (result, copy) = (ScalarDestination::registers(slot::EXEC, wide), result);
    } else if inst.op == Op::s_movk_i32 {
        sources[0] = ScalarSource::constant((inst.mods.offset as i16 as u32).into());
    } else if sources[0] == sources[1] && (is_xor || inverted[0] != inverted[1]) {
        // A register against itself gives a constant, whatever it holds.
        sources = [ScalarSource::constant(0); 2];
    }
    Ok(Some(Logic {
        sources,
        inversions: inverted.map(|inverted| low_bits(u32::from(inverted) * if wide { 64 } else { 32 })),
        is_xor,
        result,
        copy,
        copies_result: name.ends_with("_wrexec"),
        scc: if info.writes.contains(Implicit::SCC) { slot::SCC } else { slot::SINK },
    }))
}

fn movk(op: Op) -> Option<&'static str> {
    (op == Op::s_movk_i32).then_some("s_mov")
}
