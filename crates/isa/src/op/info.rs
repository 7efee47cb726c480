//! What the opcode table says about an opcode, on every processor that has it.

use crate::{Op, Reg, RegRange, Target};

/// An opcode's family, which fixes the order of its operands (see [`Inst`](crate::Inst)).
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Format {
    Sop1,
    Sop2,
    Sopk,
    Sopc,
    Sopp,
    Smem,
    /// VOP1, VOP2 or VOP3: which of them varies by generation, see [`Target::has_form`].
    Vop,
    Vopc,
    /// Packed, mixed-precision, dot and matrix instructions.
    Vop3p,
    Ds,
    Flat,
    Global,
    Scratch,
    Buffer,
}

/// The part of the GPU that executes an instruction.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Unit {
    Salu,
    /// Branches, waits, barriers and messages: [`Format::Sopp`].
    Control,
    Smem,
    Valu,
    Lds,
    /// Flat, global, scratch and buffer accesses.
    Vmem,
}

/// How an operand's bits are read: it decides which constants are inline and how a literal is extended.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum OperandType {
    /// The opcode has no such operand.
    None,
    B16,
    F16,
    Bf16,
    /// Any 32-bit integer, and each dword of untyped data.
    B32,
    F32,
    B64,
    /// Signed, so a literal is sign-extended.
    I64,
    F64,
    PackedB16,
    PackedF16,
    PackedBf16,
    /// One bit per lane, in scalar registers.
    LaneMask,
}

impl OperandType {
    pub const fn is_16_bit(self) -> bool {
        matches!(self, Self::B16 | Self::F16 | Self::Bf16)
    }

    pub const fn is_64_bit(self) -> bool {
        matches!(self, Self::B64 | Self::I64 | Self::F64)
    }

    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::Bf16 | Self::F32 | Self::F64 | Self::PackedF16 | Self::PackedBf16)
    }
}

bitflags::bitflags! {
    /// What an operand may be, in the most permissive form and generation.
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct Accepts: u8 {
        /// Any scalar register.
        const SGPR = 1;
        const VGPR = 2;
        /// On processors that have AGPRs.
        const AGPR = 4;
        const INLINE = 8;
        /// Without `INLINE`, the operand is always a literal, as in `v_fmaak_f32`.
        const LITERAL = 16;
        /// [`Operand::None`](crate::Operand::None).
        const NONE = 32;
        /// Not encoded: the same registers as `defs[0]`.
        const TIED = 64;
        /// Not encoded: VCC.
        const VCC = 128;
    }
}

/// One destination or source of an opcode.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct OperandInfo {
    /// The type of one element.
    pub ty: OperandType,
    pub accepts: Accepts,
    /// The number of registers in wave32 and in wave64; zero if there is no such operand.
    /// For a global or buffer access's vector address, the most it can be.
    pub dwords_by_wave: [u8; 2],
}

impl OperandInfo {
    pub const fn exists(self) -> bool {
        !matches!(self.ty, OperandType::None)
    }

    /// Whether a source has a field of its own in the encoding.
    #[inline]
    pub(crate) const fn has_field(self) -> bool {
        self.accepts.intersects(Accepts::SGPR.union(Accepts::VGPR).union(Accepts::AGPR))
    }

    #[inline]
    pub fn dwords(self, target: Target) -> u8 {
        self.dwords_by_wave[usize::from(target.is_wave64())]
    }
}

bitflags::bitflags! {
    /// Special registers that an instruction uses without naming them.
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct Implicit: u8 {
        const SCC = 1;
        const VCC = 2;
        const EXEC = 4;
        const M0 = 8;
    }
}

impl Implicit {
    #[inline]
    pub fn for_each_range(self, target: Target, mut visit: impl FnMut(RegRange)) {
        if self.contains(Self::EXEC) {
            visit(target.exec());
        }
        if self.contains(Self::SCC) {
            visit(Reg::SCC.into());
        }
        if self.contains(Self::VCC) {
            visit(target.vcc());
        }
        if self.contains(Self::M0) {
            visit(Reg::M0.into());
        }
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct OpFlags: u32 {
        /// Reads memory and does not write it.
        const LOAD = 1;
        /// Writes memory and does not read it.
        const STORE = 1 << 1;
        /// Reads and writes memory; `LOAD` and `STORE` are clear.
        const ATOMIC = 1 << 2;
        /// Its 16-bit field is a distance in the code.
        const BRANCH = 1 << 3;
        /// Execution never continues with the next instruction.
        const NO_FALLTHROUGH = 1 << 4;
        const CALL = 1 << 5;
        /// Does something that its operands and the memory flags do not show: never remove or move it.
        const SIDE_EFFECTS = 1 << 6;
        /// Must be branched around when no lane is active.
        const UNSAFE_WITHOUT_LANES = 1 << 7;
        const TRANSCENDENTAL = 1 << 8;
        /// Dense or sparse; see [`Target::matrix_passes`].
        const MFMA = 1 << 9;
        /// Dense or sparse.
        const WMMA = 1 << 10;
        const SPARSE = 1 << 11;
        const DOT = 1 << 12;
        /// `op_sel_hi` is normally set.
        const PACKED = 1 << 13;
        /// `v_fma_mix*` and `v_mad_mix*`.
        const MIXED_PRECISION = 1 << 14;
        /// Reads or writes lanes other than its own.
        const CROSS_LANE = 1 << 15;
        /// The destination must not overlap a source, on some processor: see [`Target::is_early_clobber`].
        const EARLY_CLOBBER = 1 << 16;
        /// Loads into, or stores from, one half of a register.
        const D16 = 1 << 17;
        /// With `D16`: the high half.
        const D16_HIGH = 1 << 18;
        /// A DS instruction with [`Modifiers::offset_pair`](crate::Modifiers::offset_pair).
        const TWO_ADDRESSES = 1 << 19;
        /// A vector memory load whose destination is LDS.
        const LOADS_TO_LDS = 1 << 20;
        /// Waits on a counter.
        const WAIT = 1 << 21;
        /// Invalidates or writes back a cache.
        const CACHE_CONTROL = 1 << 22;
        /// Uses M0 to index registers, so it touches some that its operands do not name.
        const INDEXED = 1 << 23;
        /// Exchanges its two registers, or lanes of them.
        const SWAP = 1 << 24;
        /// A load of a byte or a half that extends the sign.
        const SIGN_EXTENDS = 1 << 25;
        /// A 64-bit shift, which has a single constant-bus slot on every generation.
        const WIDE_SHIFT = 1 << 26;
    }
}

/// One row of the opcode table.
#[derive(Debug)]
pub struct OpInfo {
    pub format: Format,
    pub defs: [OperandInfo; 2],
    pub srcs: [OperandInfo; 4],
    pub reads: Implicit,
    pub writes: Implicit,
    pub flags: OpFlags,
    /// The opcode that gives the same result with sources 0 and 1 exchanged; often this one.
    pub commuted: Option<Op>,
    /// The bytes that one lane accesses at one address; zero outside memory instructions.
    pub access_bytes: u8,
    pub(crate) tied_source: Option<u8>,
    pub(crate) source_count: u8,
    pub(crate) has_16_bit_operand: bool,
}

impl OpInfo {
    /// Whether any of `flags` is set.
    #[inline]
    pub const fn is(&self, flags: OpFlags) -> bool {
        self.flags.intersects(flags)
    }

    #[inline]
    pub const fn unit(&self) -> Unit {
        match self.format {
            Format::Sop1 | Format::Sop2 | Format::Sopk | Format::Sopc => Unit::Salu,
            Format::Sopp => Unit::Control,
            Format::Smem => Unit::Smem,
            Format::Vop | Format::Vopc | Format::Vop3p => Unit::Valu,
            Format::Ds => Unit::Lds,
            Format::Flat | Format::Global | Format::Scratch | Format::Buffer => Unit::Vmem,
        }
    }

    pub const fn accesses_memory(&self) -> bool {
        self.is(OpFlags::LOAD.union(OpFlags::STORE).union(OpFlags::ATOMIC))
    }

    /// The source that must be in the same registers as `defs[0]`.
    #[inline]
    pub fn tied_source(&self) -> Option<usize> {
        self.tied_source.map(usize::from)
    }

    /// One more than the index of the last source.
    #[inline]
    pub const fn source_count(&self) -> usize {
        self.source_count as usize
    }
}
