//! The hazards that the hardware leaves to software, as data.
//!
//! A [`Footprint`] says what kind of instruction something is and which registers it touches. [`RULES`] says which
//! pairs of footprints must stand apart. The compiler and the checker each walk the code in their own way.

mod footprint;
mod kinds;
mod matrix;
mod register_set;
mod rule;
mod scalar_writes;
mod table;

pub use footprint::{Access, Footprint, Slots, Span};
pub use kinds::Kinds;
pub use register_set::RegisterSet;
pub use rule::{Elapsed, Remedy, Rule};
pub use scalar_writes::ScalarWriteRule;
pub use table::{PARTIAL_FORWARDING, PartialForwarding, RULES};

use crate::{Form, Generation, Inst, Op, OpFlags, Reg, Target};

/// Whether `inst` and the next are one instruction to the hardware, so that nothing may come between.
#[inline]
pub fn is_joined_to_next(inst: &Inst) -> bool {
    inst.form == Form::DualX || inst.op == Op::v_mfma_ld_scale_b32
}

/// The `s_sendmsg` field that gives back a wave's VGPRs before its stores have finished.
const RELEASE_VGPRS: u16 = 3;

/// Whether `inst` gives back the wave's VGPRs. It must follow an `s_nop`, with no scratch store pending.
pub fn releases_vgprs(inst: &Inst, target: Target) -> bool {
    inst.op == Op::s_sendmsg && inst.mods.simm16() == RELEASE_VGPRS && target.generation() >= Generation::Gfx11
}

/// The count of a 64-bit shift, if it is in the last VGPR of a group of eight on a processor that then also
/// reads the next register, which must therefore be allocated.
#[inline]
pub fn exposed_shift_count(inst: &Inst, target: Target) -> Option<Reg> {
    if !target.has_wide_shift_bug() || !inst.info().is(OpFlags::WIDE_SHIFT) {
        return None;
    }
    inst.srcs[0].as_reg().map(|count| count.first).filter(|count| count.is_vgpr() && count.number() % 8 == 7)
}

impl Target {
    /// See [`exposed_shift_count`].
    pub fn has_wide_shift_bug(self) -> bool {
        self.is_cdna() && !self.is_cdna3()
    }

    /// The most instructions that `s_clause` may cover; zero where there is no such instruction.
    pub fn max_clause_length(self) -> u32 {
        match self.generation() {
            Generation::Gfx8 | Generation::Gfx9 => 0,
            Generation::Gfx10 => 63,
            Generation::Gfx11 | Generation::Gfx12 => 32,
        }
    }

    /// Whether stores gain from standing in a clause, as loads do.
    pub fn clauses_help_stores(self) -> bool {
        self.generation() >= Generation::Gfx11
    }
}
