//! The hazard of rewriting a scalar register that the vector ALU has read.
//!
//! It takes three steps at any distance: a read *marks* a register, an ALU instruction writes it, and another reads
//! it before the write is known to have landed. Sets here have one bit for each register below M0.

use super::{Footprint, Kinds, Slots, Span};
use crate::counters::AluWait;
use crate::{Generation, OperandType, Reg, Target};

/// VCC's bits in a set of scalar registers.
const VCC_BITS: u128 = 3 << Reg::VCC_LO.0;

/// Which form of the hazard a target has.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ScalarWriteRule {
    /// gfx11 in wave64: reading a register as a lane mask marks it, until it is next written.
    LaneMasks,
    /// gfx12: any vector ALU read marks a register and its neighbour in the pair, for good.
    Pairs,
}

#[inline]
fn bits(span: Span) -> u128 {
    let below = |end: u16| (1u128 << end.min(Reg::NULL.0)) - 1;
    below(span.end) & !below(span.start)
}

impl ScalarWriteRule {
    pub fn of(target: Target) -> Option<ScalarWriteRule> {
        match target.generation() {
            Generation::Gfx11 if target.is_wave64() => Some(Self::LaneMasks),
            Generation::Gfx12 => Some(Self::Pairs),
            _ => None,
        }
    }

    /// The scalar registers in `slots` of an ALU instruction; none for any other instruction.
    #[inline]
    pub fn registers(footprint: &Footprint, slots: Slots) -> u128 {
        if !footprint.is(Kinds::SALU | Kinds::VALU) {
            return 0;
        }
        footprint.in_slots(slots).fold(0, |set, access| set | bits(access.span))
    }

    /// The registers that are marked when a function is entered by a call, and when a call returns.
    pub fn marked_by_other_functions(self) -> u128 {
        if self == Self::Pairs { u128::MAX } else { 0 }
    }

    /// The registers that an instruction marks.
    #[inline]
    fn marks(self, footprint: &Footprint) -> u128 {
        const EVEN: u128 = u128::MAX / 3;
        match self {
            _ if !footprint.is(Kinds::VALU) => 0,
            Self::LaneMasks => {
                let sources = footprint.op.info().srcs.iter().enumerate();
                let masks = sources.filter(|(_, source)| source.ty == OperandType::LaneMask);
                Self::registers(footprint, masks.map(|(index, _)| Slots::from_bits_retain(1 << index)).collect())
            }
            Self::Pairs => {
                let read = Self::registers(footprint, Slots::READS);
                ((read | read >> 1) & EVEN) * 3
            }
        }
    }

    /// The marked registers that an instruction writes, given those `marked` before it.
    #[inline]
    pub fn marked_writes(self, footprint: &Footprint, marked: u128) -> u128 {
        let own = if self == Self::Pairs { self.marks(footprint) } else { 0 };
        Self::registers(footprint, Slots::WRITES) & (marked | own)
    }

    /// The registers that are marked after an instruction.
    #[inline]
    pub fn marked_after(self, footprint: &Footprint, marked: u128) -> u128 {
        let rewritten = match self {
            Self::LaneMasks => footprint.in_slots(Slots::WRITES).fold(0, |set, access| set | bits(access.span)),
            Self::Pairs => 0,
        };
        let by_callee = if footprint.is(Kinds::TRANSFER) { self.marked_by_other_functions() } else { 0 };
        marked & !rewritten | self.marks(footprint) | by_callee
    }

    /// The writes that an instruction waits for of its own accord, before it reads. `marked` are the marked registers.
    #[inline]
    pub fn implied_wait(self, footprint: &Footprint, marked: u128) -> AluWait {
        match self {
            Self::Pairs if footprint.is(Kinds::SMEM | Kinds::BUFFER) => {
                AluWait::SALU_SGPR | AluWait::VALU_SGPR | AluWait::VALU_VCC
            }
            Self::Pairs if footprint.is(Kinds::SALU) => {
                Self::wait_for_vector_writes(Self::registers(footprint, Slots::READS) & marked)
            }
            _ => AluWait::empty(),
        }
    }

    /// The registers whose writes by the vector ALU have landed after `wait`.
    #[inline]
    pub fn vector_writes_awaited_by(wait: AluWait) -> u128 {
        let covered = |field, registers: u128| if wait.contains(field) { registers } else { 0 };
        covered(AluWait::VALU_VCC, VCC_BITS) | covered(AluWait::VALU_SGPR, !VCC_BITS)
    }

    /// The wait after which the vector ALU's writes of `registers` have landed.
    #[inline]
    pub fn wait_for_vector_writes(registers: u128) -> AluWait {
        let mut wait = AluWait::empty();
        wait.set(AluWait::VALU_VCC, registers & VCC_BITS != 0);
        wait.set(AluWait::VALU_SGPR, registers & !VCC_BITS != 0);
        wait
    }
}
