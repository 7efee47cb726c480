//! Ballots: a lane boolean as a uniform integer, in which inactive lanes never count.
//!
//! A comparison of a ballot with zero is an ordinary uniform boolean. Where the ballot is a vector comparison's own
//! result, a branch on it is `v_cmp` and `s_cbranch_vccnz`; where it is mask logic, that logic has already set SCC.

use wavelane_ir::{IntPredicate, Intrinsic, Opcode, Value};

use super::boolean::Test;
use super::{Boolean, Selector};
use crate::mir::{File, LaneMaskKind, MaskOp, Operand};

/// A bit for each active lane in which a boolean is true, as wide as the wave.
#[derive(Clone, Copy)]
pub(super) struct Ballot(pub Operand);

impl Selector<'_> {
    pub(super) fn ballot(&mut self, boolean: Boolean) -> Ballot {
        let (lanes, exec) = (self.lanes(boolean), self.function.exec());
        Ballot(match lanes.effective_kind() {
            LaneMaskKind::Zero => Operand::ZERO,
            LaneMaskKind::Subset => lanes.mask,
            LaneMaskKind::Exec => {
                let copy = self.function.mask();
                self.copy_into(copy, exec);
                copy.into()
            }
            LaneMaskKind::Unknown => self
                .emit((if lanes.negated { MaskOp::AndNot } else { MaskOp::And }).op(self.target), &[exec, lanes.mask]),
        })
    }

    /// Defines an `i32` or `i64` as a ballot, truncated or zero-extended.
    pub(super) fn define_ballot(&mut self, value: Value, ballot: Ballot) {
        let high = if self.target.is_wave64() { ballot.0.dword(1) } else { Operand::ZERO };
        self.define_dwords(value, &[ballot.0.dword(0), high][..self.ir.ty(value).bits() as usize / 32]);
    }

    /// Selects `ballot`, `inverse.ballot`, and a ballot's comparison with zero.
    #[inline]
    pub(super) fn select_ballot(&mut self, value: Value) -> bool {
        match (self.ir.opcode(value), self.ir.operands(value)) {
            (Opcode::Intrinsic(Intrinsic::Ballot), &[condition]) => {
                let condition = self.boolean(condition);
                let ballot = self.ballot(condition);
                self.define_ballot(value, ballot);
            }
            (Opcode::Intrinsic(Intrinsic::InverseBallot), &[bits]) => {
                let mut dwords = self.dwords(bits);
                dwords.resize(self.target.mask_dwords().into(), Operand::ZERO);
                let mask = self.join_in(File::Scalar, &dwords);
                let lanes = self.boolean_from_mask(mask.into(), false);
                self.define_boolean(value, lanes);
            }
            (Opcode::ICmp(predicate @ (IntPredicate::Eq | IntPredicate::Ne)), &[left, right]) => {
                let Some(ballot) = self.whole_ballot(left).filter(|_| self.ir.is_zero(right)) else { return false };
                let any = self.any_lane(ballot);
                self.define_boolean(value, if predicate == IntPredicate::Ne { any } else { !any });
            }
            _ => return false,
        }
        true
    }

    /// The ballot that `value` is, if it has a bit for every lane.
    fn whole_ballot(&mut self, value: Value) -> Option<Ballot> {
        let (Opcode::Intrinsic(Intrinsic::Ballot | Intrinsic::ICmpMask | Intrinsic::FCmpMask), _) =
            self.producer(value)?
        else {
            return None;
        };
        let dwords = self.dwords(value);
        Some(Ballot(self.join(dwords.get(..self.target.mask_dwords().into())?)))
    }

    fn any_lane(&mut self, Ballot(bits): Ballot) -> Boolean {
        if bits == Operand::ZERO {
            return Boolean::Constant(false);
        }
        let definition = self.insts.iter().rev().take(16).find(|inst| inst.defs.contains(&bits));
        let test = match definition.and_then(|inst| inst.info()) {
            Some(info) if info.unit() == wavelane_isa::Unit::Valu => Test::Vector(bits),
            _ => Test::Scalar(MaskOp::IsNotEqual.op(self.target), [bits, Operand::ZERO]),
        };
        self.boolean_from_test(test)
    }
}
