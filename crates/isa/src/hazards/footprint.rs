//! An instruction reduced to what waits and hazards depend on.

use super::matrix::MatrixShape;
use super::{Kinds, is_joined_to_next};
use crate::{Inst, Modifiers, Op, OpFlags, Operand, OperandType, Reg, RegRange, Target, Unit};

bitflags::bitflags! {
    /// Places in an instruction that can name registers. A matrix instruction's accumulator is always
    /// `SOURCE_2`, and a sparse one's index `SOURCE_3`.
    #[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
    pub struct Slots: u8 {
        const SOURCE_0 = 1;
        const SOURCE_1 = 1 << 1;
        const SOURCE_2 = 1 << 2;
        const SOURCE_3 = 1 << 3;
        const IMPLICIT_READ = 1 << 4;
        const RESULT = 1 << 5;
        const SECOND_RESULT = 1 << 6;
        const IMPLICIT_WRITE = 1 << 7;

        const SOURCES = 0x0f;
        const READS = 0x1f;
        const WRITES = 0xe0;
    }
}

/// An interval of the flat register numbering.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, Default)]
pub struct Span {
    pub start: u16,
    pub end: u16,
}

impl Span {
    pub const ALL: Span = Span { start: 0, end: Reg::COUNT as u16 };
    pub const SGPRS: Span = Span { start: 0, end: Reg::VCC_LO.0 };
    /// Every scalar register that can hold data.
    pub const SCALARS: Span = Span { start: 0, end: Reg::XNACK_MASK_HI.0 + 1 };
    pub const VCC: Span = Span { start: Reg::VCC_LO.0, end: Reg::VCC_HI.0 + 1 };
    pub const M0: Span = Span { start: Reg::M0.0, end: Reg::M0.0 + 1 };
    pub const EXEC: Span = Span { start: Reg::EXEC_LO.0, end: Reg::EXEC_HI.0 + 1 };
    /// The 64 registers of `s_getreg` and `s_setreg`, in a gap of the numbering.
    pub const HARDWARE: Span = Span { start: 160, end: 224 };
    pub const VGPRS: Span = Span { start: Reg::VGPR0.0, end: Reg::AGPR0.0 };
    pub const VECTORS: Span = Span { start: Reg::VGPR0.0, end: Reg::COUNT as u16 };

    #[inline]
    pub const fn overlaps(self, other: Span) -> bool {
        self.start < other.end && other.start < self.end
    }

    #[inline]
    pub fn indices(self) -> std::ops::Range<usize> {
        usize::from(self.start)..usize::from(self.end)
    }
}

impl From<RegRange> for Span {
    /// Registers past the last one are left out.
    #[inline]
    fn from(range: RegRange) -> Span {
        let end = range.indices().end.min(Reg::COUNT) as u16;
        Span { start: range.first.0.min(end), end }
    }
}

/// One operand's registers.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Access {
    pub span: Span,
    pub slot: Slots,
    /// Bit 0 for the registers' low halves and bit 1 for their high ones.
    halves: u8,
}

impl Access {
    const WHOLE: u8 = 3;

    #[inline]
    pub fn is_write(self) -> bool {
        self.slot.intersects(Slots::WRITES)
    }

    /// Whether the two share any bits.
    #[inline]
    pub fn overlaps(self, other: Access) -> bool {
        self.span.overlaps(other.span) && self.halves & other.halves != 0
    }
}

/// An instruction's kinds and the registers that it touches.
#[derive(Clone, Copy, Debug)]
pub struct Footprint {
    pub kinds: Kinds,
    pub op: Op,
    /// The wait states that it puts between its neighbours.
    pub wait_states: u8,
    pub(super) matrix: MatrixShape,
    count: u8,
    accesses: [Access; 8],
}

impl Footprint {
    #[inline]
    pub fn of(inst: &Inst, target: Target) -> Footprint {
        let info = inst.info();
        let mut footprint = Footprint {
            kinds: Kinds::empty(),
            op: inst.op,
            wait_states: match inst.op {
                Op::s_nop => 1 + (inst.mods.offset as u8 & 15),
                _ => u8::from(!is_joined_to_next(inst)),
            },
            matrix: MatrixShape::of(inst, target),
            count: 0,
            accesses: Default::default(),
        };
        let names_halves = target.has_true16() && info.unit() == Unit::Valu;
        let mut add = |operand: Operand, slot: Slots, ty: OperandType, op_sel_bit: u8| match operand {
            Operand::Reg(range) if range.first != Reg::NULL => {
                let is_half = names_halves && ty.is_16_bit() && range.count == 1 && range.first.is_vgpr();
                let halves = if is_half { 1 << u8::from(inst.mods.op_sel & op_sel_bit != 0) } else { Access::WHOLE };
                footprint.push(Access { span: range.into(), slot, halves });
            }
            _ => {}
        };
        add(inst.defs[0], Slots::RESULT, info.defs[0].ty, Modifiers::OP_SEL_DST);
        add(inst.defs[1], Slots::SECOND_RESULT, OperandType::B32, 0);
        for index in 0..info.source_count() {
            let place = if info.is(OpFlags::SPARSE) && index >= 2 { index ^ 1 } else { index };
            let slot = Slots::from_bits_retain(1 << place);
            match info.tied_source() == Some(index) {
                true => add(inst.defs[0], slot, info.defs[0].ty, Modifiers::OP_SEL_DST),
                false => add(inst.srcs[index], slot, info.srcs[index].ty, slot.bits()),
            }
        }
        inst.implicit_reads(target).for_each_range(target, |range| footprint.push_whole(range, Slots::IMPLICIT_READ));
        info.writes.for_each_range(target, |range| footprint.push_whole(range, Slots::IMPLICIT_WRITE));
        let hardware_register = || Reg(Span::HARDWARE.start + (inst.mods.simm16() & 63)).into();
        match inst.op {
            Op::s_getreg_b32 => footprint.push_whole(hardware_register(), Slots::IMPLICIT_READ),
            Op::s_setreg_b32 | Op::s_setreg_imm32_b32 => {
                footprint.push_whole(hardware_register(), Slots::IMPLICIT_WRITE)
            }
            _ => {}
        }
        footprint.kinds = Kinds::of(inst, &footprint, target);
        footprint
    }

    #[inline]
    fn push(&mut self, access: Access) {
        self.accesses[usize::from(self.count)] = access;
        self.count += 1;
    }

    #[inline]
    fn push_whole(&mut self, range: RegRange, slot: Slots) {
        self.push(Access { span: range.into(), slot, halves: Access::WHOLE });
    }

    #[inline]
    pub fn accesses(&self) -> &[Access] {
        &self.accesses[..usize::from(self.count)]
    }

    /// The accesses in any of `slots`.
    #[inline]
    pub fn in_slots(&self, slots: Slots) -> impl Iterator<Item = Access> + Clone {
        self.accesses().iter().copied().filter(move |access| access.slot.intersects(slots))
    }

    #[inline]
    pub fn touches(&self, slots: Slots, span: Span) -> bool {
        self.in_slots(slots).any(|access| access.span.overlaps(span))
    }

    /// Whether this is of any of `kinds`.
    #[inline]
    pub fn is(&self, kinds: Kinds) -> bool {
        self.kinds.intersects(kinds)
    }

    /// Stretches every access within `file` over all of it, for an instruction that indexes registers.
    pub fn widen(&mut self, file: Span) {
        for access in self.accesses.iter_mut().filter(|access| access.span.overlaps(file)) {
            *access = Access { span: file, halves: Access::WHOLE, ..*access };
        }
    }
}
