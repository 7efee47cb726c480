//! Everything in an instruction beside its opcode and operands.

use crate::{Op, OpFlags};

/// An instruction's modifiers. In `neg`, `abs`, `op_sel` and `op_sel_hi`, bit `n` belongs to source `n`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct Modifiers {
    /// A memory offset or a scalar instruction's 16-bit field. Vector ALU instructions keep their DPP, SDWA or matrix
    /// controls here, behind accessors, and `v_bitop3_*` its truth table.
    pub offset: i32,
    /// `neg_lo` in packed instructions. In `iu8` and `iu4` products it marks a source as signed.
    pub neg: u8,
    /// `neg_hi` in packed instructions, but still the absolute value in `v_fma_mix*`.
    pub abs: u8,
    /// Picks the high half of a 16-bit source (`v1.h`); [`Modifiers::OP_SEL_DST`] does so for the result.
    /// In packed instructions, the half that feeds the low result. In `v_permlane16_b32`, `fi` and `bound_ctrl`.
    pub op_sel: u8,
    /// In packed instructions, the half that feeds the high result: **normally set**, see [`Modifiers::plain`].
    /// In `v_fma_mix*` it marks a source as f16.
    pub op_sel_hi: u8,
    pub clamp: bool,
    pub omod: Omod,
    pub cache: Cache,
    pub flags: InstFlags,
}

const _: () = assert!(size_of::<Modifiers>() == 12);

/// A factor on a floating-point result.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub enum Omod {
    #[default]
    None,
    Mul2,
    Mul4,
    Div2,
}

impl Omod {
    pub(crate) const ALL: [Omod; 4] = [Omod::None, Omod::Mul2, Omod::Mul4, Omod::Div2];
}

bitflags::bitflags! {
    /// A memory instruction's cache policy. The generations give the same bits different names.
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
    pub struct Cache: u8 {
        const GLC = 1;
        const SLC = 2;
        const DLC = 4;
        /// gfx90a's `scc`.
        const SCC = 16;
        /// gfx942's names.
        const SC0 = 1;
        const NT = 2;
        const SC1 = 16;
        /// gfx12's temporal hint, a three-bit field.
        const TH = 7;
        const TH_NT = 1;
        const TH_HT = 2;
        const TH_ATOMIC_NT = 2;
        /// gfx12's scope, a two-bit field whose zero is the compute unit.
        const SCOPE_SE = 8;
        const SCOPE_DEV = 16;
        const SCOPE_SYS = 24;
    }
}

bitflags::bitflags! {
    /// Modifiers that are either present or not.
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
    pub struct InstFlags: u8 {
        /// A buffer access has a vector offset.
        const OFFEN = 1;
        /// A buffer access has a vector index, which comes before the offset.
        const IDXEN = 2;
        /// A buffer load (or, before gfx942, a global load) writes LDS and has no destination.
        const LDS = 4;
        /// A DS instruction addresses the global data share.
        const GDS = 8;
        /// DPP extends the 64-bit encoding even if the 32-bit one would do.
        const LONG_DPP = 16;
    }
}

impl Modifiers {
    /// The bit of `op_sel` that belongs to the result.
    pub const OP_SEL_DST: u8 = 8;

    /// What assembly means by writing no modifier: all zero, except that a packed opcode reads high halves for its
    /// high result.
    #[inline]
    pub fn plain(op: Op) -> Modifiers {
        let info = op.info();
        let op_sel_hi = if info.is(OpFlags::PACKED) { (1 << info.source_count()) - 1 } else { 0 };
        Modifiers { op_sel_hi, ..Modifiers::default() }
    }

    /// The modifiers after exchanging sources 0 and 1.
    pub fn commuted(self) -> Modifiers {
        let swap = |bits: u8| bits & !3 | (bits & 1) << 1 | (bits >> 1) & 1;
        let (neg, abs, op_sel, op_sel_hi) = (swap(self.neg), swap(self.abs), swap(self.op_sel), swap(self.op_sel_hi));
        Modifiers { neg, abs, op_sel, op_sel_hi, ..self }
    }

    /// The 16-bit field of a scalar instruction, unsigned.
    pub const fn simm16(self) -> u16 {
        self.offset as u16
    }

    /// The two offsets of a `2addr` DS instruction, in elements (or 64 elements).
    pub const fn offset_pair(self) -> [u8; 2] {
        (self.offset as u16).to_le_bytes()
    }

    pub const fn set_offset_pair(&mut self, offsets: [u8; 2]) {
        self.offset = u16::from_le_bytes(offsets) as i32;
    }

    const fn field(self, shift: u32, width: u32) -> u8 {
        (self.offset >> shift & ((1 << width) - 1)) as u8
    }

    pub const fn dpp(self) -> Dpp {
        Dpp {
            control: DppControl::from_bits(self.offset as u16 & 0x1ff),
            fetch_inactive: self.field(10, 1) != 0,
            bound_ctrl: self.field(11, 1) != 0,
            bank_mask: self.field(16, 4),
            row_mask: self.field(20, 4),
        }
    }

    pub const fn set_dpp(&mut self, dpp: Dpp) {
        self.offset = dpp.control.bits() as i32
            | (dpp.fetch_inactive as i32) << 10
            | (dpp.bound_ctrl as i32) << 11
            | (dpp.bank_mask as i32 & 15) << 16
            | (dpp.row_mask as i32 & 15) << 20;
    }

    pub const fn dpp8(self) -> Dpp8 {
        Dpp8 { selects: self.offset as u32 & 0xff_ffff, fetch_inactive: self.field(24, 1) != 0 }
    }

    pub const fn set_dpp8(&mut self, dpp: Dpp8) {
        self.offset = (dpp.selects & 0xff_ffff) as i32 | (dpp.fetch_inactive as i32) << 24;
    }

    pub fn sdwa(self) -> Sdwa {
        let select = |shift| SdwaSelect::ALL[usize::from(self.field(shift, 3)).min(6)];
        let unused = SdwaUnused::ALL[usize::from(self.field(3, 2)).min(2)];
        Sdwa { dst: select(0), unused, srcs: [select(8), select(12)], sext: self.field(16, 2) }
    }

    pub const fn set_sdwa(&mut self, sdwa: Sdwa) {
        self.offset = sdwa.dst as i32
            | (sdwa.unused as i32) << 3
            | (sdwa.srcs[0] as i32) << 8
            | (sdwa.srcs[1] as i32) << 12
            | (sdwa.sext as i32 & 3) << 16;
    }

    pub const fn mfma(self) -> Mfma {
        Mfma { cbsz: self.field(0, 8), abid: self.field(8, 8), blgp: self.field(16, 8) }
    }

    pub const fn set_mfma(&mut self, mfma: Mfma) {
        self.offset = i32::from_le_bytes([mfma.cbsz, mfma.abid, mfma.blgp, 0]);
    }
}

/// The controls of [`Form::Dpp16`](crate::Form::Dpp16).
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Dpp {
    pub control: DppControl,
    pub row_mask: u8,
    pub bank_mask: u8,
    /// A lane with no valid source reads zero, instead of leaving its result unwritten.
    pub bound_ctrl: bool,
    pub fetch_inactive: bool,
}

impl Dpp {
    /// All rows and banks, without `bound_ctrl`.
    pub const fn new(control: DppControl) -> Dpp {
        Dpp { control, row_mask: 15, bank_mask: 15, bound_ctrl: false, fetch_inactive: false }
    }

    pub const fn writes_every_lane(self) -> bool {
        self.row_mask == 15 && self.bank_mask == 15 && self.bound_ctrl
    }
}

/// Which lane each lane reads. A row is 16 lanes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum DppControl {
    /// Two bits for each lane of a quad, lane 0 lowest.
    QuadPerm(u8),
    RowShl(u8),
    RowShr(u8),
    RowRor(u8),
    WaveShl,
    WaveRol,
    WaveShr,
    WaveRor,
    RowMirror,
    RowHalfMirror,
    RowBcast15,
    RowBcast31,
    /// CDNA's `row_newbcast`.
    RowShare(u8),
    RowXmask(u8),
    Reserved(u16),
}

impl DppControl {
    /// From the `dpp_ctrl` field, which is also the operand of `llvm.amdgcn.update.dpp`.
    pub const fn from_bits(bits: u16) -> DppControl {
        let amount = bits as u8 & 15;
        match bits {
            0..=0xff => Self::QuadPerm(bits as u8),
            0x101..=0x10f => Self::RowShl(amount),
            0x111..=0x11f => Self::RowShr(amount),
            0x121..=0x12f => Self::RowRor(amount),
            0x130 => Self::WaveShl,
            0x134 => Self::WaveRol,
            0x138 => Self::WaveShr,
            0x13c => Self::WaveRor,
            0x140 => Self::RowMirror,
            0x141 => Self::RowHalfMirror,
            0x142 => Self::RowBcast15,
            0x143 => Self::RowBcast31,
            0x150..=0x15f => Self::RowShare(amount),
            0x160..=0x16f => Self::RowXmask(amount),
            _ => Self::Reserved(bits),
        }
    }

    /// The `dpp_ctrl` field; a reserved value if an amount is out of range.
    pub const fn bits(self) -> u16 {
        match self {
            Self::QuadPerm(lanes) => lanes as u16,
            Self::RowShl(amount @ 0..16) => 0x100 | amount as u16,
            Self::RowShr(amount @ 0..16) => 0x110 | amount as u16,
            Self::RowRor(amount @ 0..16) => 0x120 | amount as u16,
            Self::WaveShl => 0x130,
            Self::WaveRol => 0x134,
            Self::WaveShr => 0x138,
            Self::WaveRor => 0x13c,
            Self::RowMirror => 0x140,
            Self::RowHalfMirror => 0x141,
            Self::RowBcast15 => 0x142,
            Self::RowBcast31 => 0x143,
            Self::RowShare(lane @ 0..16) => 0x150 | lane as u16,
            Self::RowXmask(mask @ 0..16) => 0x160 | mask as u16,
            Self::Reserved(bits @ 0..0x200) => bits,
            _ => 0x1ff,
        }
    }
}

/// The controls of [`Form::Dpp8`](crate::Form::Dpp8).
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Dpp8 {
    /// Three bits for each lane of a group, lane 0 lowest.
    pub selects: u32,
    pub fetch_inactive: bool,
}

/// The controls of [`Form::Sdwa`](crate::Form::Sdwa).
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Sdwa {
    pub dst: SdwaSelect,
    pub unused: SdwaUnused,
    pub srcs: [SdwaSelect; 2],
    /// Bit `n` sign-extends the selected part of source `n`.
    pub sext: u8,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum SdwaSelect {
    Byte0,
    Byte1,
    Byte2,
    Byte3,
    Word0,
    Word1,
    #[default]
    Dword,
}

impl SdwaSelect {
    pub const ALL: [Self; 7] =
        [Self::Byte0, Self::Byte1, Self::Byte2, Self::Byte3, Self::Word0, Self::Word1, Self::Dword];
}

/// What becomes of the destination's other bits.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum SdwaUnused {
    #[default]
    Pad,
    Sext,
    Preserve,
}

impl SdwaUnused {
    pub const ALL: [Self; 3] = [Self::Pad, Self::Sext, Self::Preserve];
}

/// The broadcast controls of an MFMA. From gfx942 on, an f64 MFMA's `blgp` negates A, B and C.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Mfma {
    pub cbsz: u8,
    pub abid: u8,
    pub blgp: u8,
}
