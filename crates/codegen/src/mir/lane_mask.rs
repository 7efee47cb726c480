//! Lane masks, and what is known about their bits in relation to EXEC.

use wavelane_isa::{Op, Target};

use super::{Inst, Opcode, Operand};

/// How a mask `m` relates to one particular value `E` of EXEC.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum LaneMaskKind {
    Unknown,
    /// `m & E == 0`.
    Zero,
    /// No bit outside `E`. Vector comparisons give this.
    Subset,
    /// Every bit of `E`.
    Exec,
}

impl LaneMaskKind {
    const ALL: [Self; 4] = [Self::Unknown, Self::Zero, Self::Subset, Self::Exec];

    /// The kind of `!m`.
    pub fn inverted(self) -> Self {
        match self {
            Self::Zero => Self::Exec,
            Self::Exec => Self::Zero,
            Self::Unknown | Self::Subset => Self::Unknown,
        }
    }

    /// The kind of the same mask once lanes may have left EXEC.
    pub fn narrowed(self) -> Self {
        if self == Self::Subset { Self::Unknown } else { self }
    }
}

/// One boolean per active lane: its bit of `mask`, inverted if `negated`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct LaneBool {
    pub mask: Operand,
    /// Describes `mask` itself, whatever `negated` says.
    pub kind: LaneMaskKind,
    pub negated: bool,
}

impl LaneBool {
    pub const FALSE: LaneBool = LaneBool { mask: Operand::ZERO, kind: LaneMaskKind::Zero, negated: false };
    pub const TRUE: LaneBool = LaneBool { negated: true, ..LaneBool::FALSE };

    pub fn new(mask: impl Into<Operand>, kind: LaneMaskKind) -> LaneBool {
        LaneBool { mask: mask.into(), kind, negated: false }
    }

    pub fn negated_if(self, negate: bool) -> LaneBool {
        LaneBool { negated: self.negated != negate, ..self }
    }

    /// The kind of the mask that this stands for, with the negation applied.
    pub fn effective_kind(self) -> LaneMaskKind {
        if self.negated { self.kind.inverted() } else { self.kind }
    }

    /// The value that all active lanes are known to have.
    pub fn constant(self) -> Option<bool> {
        match self.effective_kind() {
            LaneMaskKind::Zero => Some(false),
            LaneMaskKind::Exec => Some(true),
            LaneMaskKind::Unknown | LaneMaskKind::Subset => None,
        }
    }

    /// The one instruction that computes `self & other`, as its opcode, its sources and the meaning of its result.
    pub fn and(self, other: LaneBool) -> (MaskOp, [Operand; 2], LaneMaskKind, bool) {
        let subset_if = |subset| if subset { LaneMaskKind::Subset } else { LaneMaskKind::Unknown };
        let (left, right) = if self.negated { (other, self) } else { (self, other) };
        let [left_subset, right_subset] = [left, right].map(|side| side.kind == LaneMaskKind::Subset);
        let sources = [left.mask, right.mask];
        match (left.negated, right.negated) {
            (false, false) => (MaskOp::And, sources, subset_if(left_subset || right_subset), false),
            (false, true) => (MaskOp::AndNot, sources, subset_if(left_subset), false),
            _ => (MaskOp::Or, sources, subset_if(left_subset && right_subset), true),
        }
    }

    /// A [`Opcode::Diverge`] or [`Opcode::Contribute`] on this value.
    pub fn into_inst(self, opcode: Opcode, defs: &[Operand]) -> Inst {
        let mut inst = Inst::new(opcode, defs, &[self.mask]);
        inst.mods.neg = self.negated.into();
        inst.mods.op_sel = self.kind as u8;
        inst
    }

    pub fn of_inst(inst: &Inst) -> LaneBool {
        LaneBool {
            mask: inst.srcs[0],
            kind: LaneMaskKind::ALL[usize::from(inst.mods.op_sel)],
            negated: inst.mods.neg != 0,
        }
    }
}

macro_rules! mask_ops {
    ($($(#[$doc:meta])* $name:ident = $wave32:ident $wave64:ident,)*) => {
        /// A scalar operation as wide as a lane mask.
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub enum MaskOp {
            $($(#[$doc])* $name,)*
        }

        impl MaskOp {
            pub fn op(self, target: Target) -> Op {
                match self {
                    $(MaskOp::$name => if target.is_wave64() { Op::$wave64 } else { Op::$wave32 },)*
                }
            }

            pub fn of(inst: &Inst, target: Target) -> Option<MaskOp> {
                let found = match inst.op()? {
                    $(Op::$wave32 | Op::$wave64 => MaskOp::$name,)*
                    _ => return None,
                };
                (inst.op() == Some(found.op(target))).then_some(found)
            }
        }
    };
}

mask_ops! {
    Move = s_mov_b32 s_mov_b64,
    Not = s_not_b32 s_not_b64,
    And = s_and_b32 s_and_b64,
    /// `a & !b`.
    AndNot = s_and_not1_b32 s_and_not1_b64,
    Or = s_or_b32 s_or_b64,
    Xor = s_xor_b32 s_xor_b64,
    Select = s_cselect_b32 s_cselect_b64,
    IsNotEqual = s_cmp_lg_u32 s_cmp_lg_u64,
    /// Saves EXEC, then `EXEC &= a`.
    SaveAnd = s_and_saveexec_b32 s_and_saveexec_b64,
    /// Saves EXEC, then `EXEC &= !a`.
    SaveAndNot = s_and_not0_saveexec_b32 s_and_not0_saveexec_b64,
    /// Saves EXEC, then `EXEC |= a`.
    SaveOr = s_or_saveexec_b32 s_or_saveexec_b64,
    /// `EXEC = a & !EXEC`, and saves the result.
    ComplementAndSave = s_and_not1_wrexec_b32 s_and_not1_wrexec_b64,
}
