//! Merges the active lanes' bits of a mask into another mask, as cheaply as its [`LaneMaskKind`] allows.

use crate::mir::{Function, Inst, LaneBool, LaneMaskKind, MaskOp, Operand, Run};

/// What the destination holds before a merge.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Previous {
    /// Nothing that matters: the result is clear in all inactive lanes.
    Nothing,
    /// Bits of other lanes, and none of the active lanes that have to be cleared.
    OtherLanes,
    /// Bits of any lane.
    Anything,
}

/// Sets the active lanes' bits of `into` to `lanes`. Clobbers SCC.
pub(crate) fn merge_lanes(
    function: &mut Function,
    insts: &mut Vec<Inst>,
    into: Run,
    previous: Previous,
    lanes: LaneBool,
) {
    let (target, exec, into) = (function.target, function.exec(), Operand::from(into));
    let mut logic = |op: MaskOp, result: Operand, left: Operand, right: Operand| {
        insts.push(Inst::new(op.op(target), &[result], &[left, right]))
    };
    let kind = lanes.effective_kind();
    // The bits to set, all within EXEC.
    let bits = match kind {
        LaneMaskKind::Zero => Operand::ZERO,
        LaneMaskKind::Subset => lanes.mask,
        LaneMaskKind::Exec => exec,
        LaneMaskKind::Unknown => {
            let masked = if previous == Previous::Nothing { into } else { function.mask().into() };
            logic(if lanes.negated { MaskOp::AndNot } else { MaskOp::And }, masked, exec, lanes.mask);
            masked
        }
    };
    if previous == Previous::Anything && kind != LaneMaskKind::Exec {
        logic(MaskOp::AndNot, into, into, exec);
    }
    match previous {
        Previous::Nothing if bits != into => insts.push(Inst::copy(into, bits)),
        Previous::OtherLanes | Previous::Anything if kind != LaneMaskKind::Zero => logic(MaskOp::Or, into, into, bits),
        _ => {}
    }
}
