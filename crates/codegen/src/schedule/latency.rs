//! How many other instructions the scheduler tries to put between a result and its first reader.

use wavelane_isa::{OpFlags, Target, Unit};

use crate::mir::{File, Inst};

/// In issue slots. A wave64 instruction before RDNA takes four cycles to issue, which hides most of its latency.
pub(super) fn latency(inst: &Inst, target: Target) -> u16 {
    let Some(op) = inst.op() else { return 0 };
    let by_family = |rdna: u16, earlier: u16| if target.is_rdna() { rdna } else { earlier };
    let info = op.info();
    match info.unit() {
        Unit::Vmem => by_family(160, 80),
        Unit::Lds => by_family(24, 16),
        Unit::Smem => by_family(24, 12),
        Unit::Salu | Unit::Control => by_family(2, 1),
        Unit::Valu if info.is(OpFlags::MFMA | OpFlags::WMMA) => 8,
        Unit::Valu if info.is(OpFlags::TRANSCENDENTAL) => by_family(7, 2),
        Unit::Valu if inst.defs.iter().any(|def| def.file() == Some(File::Scalar)) => 3,
        Unit::Valu => by_family(3, 1),
    }
}
