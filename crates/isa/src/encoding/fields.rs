//! Where each field lies in an instruction's bits, for the encoder and the decoder alike.

use crate::op::Encoding;
use crate::{Cache, Format, Generation::*, InstFlags, Target};

/// Bits of an instruction, counted from the low bit of its first dword. A width of zero is a field that is absent.
#[derive(Clone, Copy)]
pub(super) struct Field {
    shift: u8,
    width: u8,
}

pub(super) const fn field(shift: u8, width: u8) -> Field {
    Field { shift, width }
}

const fn bit(shift: u8) -> Field {
    field(shift, 1)
}

const ABSENT: Field = field(0, 0);

impl Field {
    pub const fn exists(self) -> bool {
        self.width != 0
    }

    const fn mask(self) -> u32 {
        ((1_u64 << self.width) - 1) as u32
    }

    /// The low bits of `value`, in place.
    #[inline]
    pub const fn put(self, value: u32) -> u128 {
        ((value & self.mask()) as u128) << self.shift
    }

    #[inline]
    pub const fn get(self, bits: u128) -> u32 {
        (bits >> self.shift) as u32 & self.mask()
    }

    /// Reads the field and clears it, so that whatever is left in the end is unknown.
    #[inline]
    pub const fn take(self, bits: &mut u128) -> u32 {
        let value = self.get(*bits);
        *bits &= !self.put(u32::MAX);
        value
    }

    pub const fn take_signed(self, bits: &mut u128) -> i32 {
        (self.take(bits) as i32) << (32 - self.width) >> (32 - self.width)
    }
}

pub(super) mod scalar {
    use super::{Field, field};
    pub const SRCS: [Field; 2] = [field(0, 8), field(8, 8)];
    pub const DST: Field = field(16, 7);
    pub const SIMM16: Field = field(0, 16);
}

/// VOP1, VOP2 and VOPC.
pub(super) mod short {
    use super::{Field, field};
    pub const SRC0: Field = field(0, 9);
    pub const VSRC1: Field = field(9, 8);
    pub const DST: Field = field(17, 8);
    /// With true16, the bit of a VGPR's number that picks its high half.
    pub const HIGH_HALF: u32 = 128;
}

/// VOP3 and VOP3P.
pub(super) mod long {
    use super::{Field, bit, field};
    pub const DST: Field = field(0, 8);
    pub const ABS: Field = field(8, 3);
    pub const CARRY: Field = field(8, 7);
    pub const OP_SEL: Field = field(11, 4);
    pub const CLAMP: Field = bit(15);
    pub const SRCS: [Field; 3] = [field(32, 9), field(41, 9), field(50, 9)];
    pub const OMOD: Field = field(59, 2);
    pub const NEG: Field = field(61, 3);
    pub const PACKED_OP_SEL: Field = field(11, 3);
    pub const OP_SEL_HI_01: Field = OMOD;
    pub const OP_SEL_HI_2: Field = bit(14);
    pub const CBSZ: Field = ABS;
    pub const ABID: Field = OP_SEL;
    pub const BLGP: Field = NEG;
    pub const AGPR_RESULT: Field = CLAMP;
    pub const AGPR_SRCS: Field = OMOD;
}

/// The dword that DPP or SDWA adds, by itself.
pub(super) mod extension {
    use super::{Field, bit, field};
    /// What source 0's own field then holds.
    pub const CODE_DPP8: u32 = 233;
    pub const CODE_DPP8_FETCH_INACTIVE: u32 = 234;
    pub const CODE_SDWA: u32 = 249;
    pub const CODE_DPP16: u32 = 250;

    pub const SRC0: Field = field(0, 8);
    /// In the layout of `Modifiers::offset`.
    pub const DPP_CONTROLS: Field = field(8, 24);
    pub const DPP_NEG: [Field; 2] = [bit(20), bit(22)];
    pub const DPP_ABS: [Field; 2] = [bit(21), bit(23)];

    pub const SDWA_DST: Field = field(8, 3);
    pub const SDWA_UNUSED: Field = field(11, 2);
    pub const SDWA_CLAMP: Field = bit(13);
    pub const SDWA_OMOD: Field = field(14, 2);
    pub const SDWA_MASK: Field = field(8, 7);
    pub const SDWA_HAS_MASK: Field = bit(15);
    pub const SDWA_SELECT: [Field; 2] = [field(16, 3), field(24, 3)];
    pub const SDWA_SEXT: [Field; 2] = [bit(19), bit(27)];
    pub const SDWA_NEG: [Field; 2] = [bit(20), bit(28)];
    pub const SDWA_ABS: [Field; 2] = [bit(21), bit(29)];
    pub const SDWA_SCALAR: [Field; 2] = [bit(23), bit(31)];
}

/// X's fields, then Y's.
pub(super) mod dual {
    use super::{Field, field};
    pub const PREFIX: u32 = 0xc800_0000;
    pub const OPCODE: [Field; 2] = [field(22, 4), field(17, 5)];
    pub const SRC0: [Field; 2] = [field(0, 9), field(32, 9)];
    pub const VSRC1: [Field; 2] = [field(9, 8), field(41, 8)];
    pub const DST_X: Field = field(56, 8);
    /// Without its low bit, which is the opposite of X's.
    pub const DST_Y: Field = field(49, 7);
}

/// The bits that mark an encoding, and its opcode field.
pub(super) struct Frame {
    pub prefix: u32,
    pub prefix_mask: u32,
    pub opcode: Field,
    /// Without a literal or an extension.
    pub dwords: u8,
}

/// Longer prefixes come before those that they extend.
pub(super) const DECODING_ORDER: [Encoding; 16] = {
    use Encoding::*;
    [Vop1, Vopc, Vop2, Sop1, Sopc, Sopp, Sopk, Sop2, Vop3p, Vop3, Smem, Ds, Flat, Global, Scratch, Buffer]
};

#[inline(always)]
pub(super) const fn frame(target: Target, encoding: Encoding) -> Frame {
    const TOP_6: u32 = 0xfc00_0000;
    const fn segment(encoding: Encoding) -> u32 {
        match encoding {
            Encoding::Scratch => 1,
            Encoding::Global => 2,
            _ => 0,
        }
    }
    use Encoding::*;
    let (prefix, prefix_mask, opcode, dwords) = match (encoding, target.generation()) {
        (Sop1, _) => (0xbe80_0000, 0xff80_0000, field(8, 8), 1),
        (Sopc, _) => (0xbf00_0000, 0xff80_0000, field(16, 7), 1),
        (Sopp, _) => (0xbf80_0000, 0xff80_0000, field(16, 7), 1),
        (Sopk, _) => (0xb000_0000, 0xf000_0000, field(23, 5), 1),
        (Sop2, _) => (0x8000_0000, 0xc000_0000, field(23, 7), 1),
        (Vop1, _) => (0x7e00_0000, 0xfe00_0000, field(9, 8), 1),
        (Vopc, _) => (0x7c00_0000, 0xfe00_0000, field(17, 8), 1),
        (Vop2, _) => (0, 0x8000_0000, field(25, 6), 1),
        (Vop3, Gfx8 | Gfx9) => (0xd000_0000, TOP_6, field(16, 10), 2),
        (Vop3, _) => (0xd400_0000, TOP_6, field(16, 10), 2),
        (Vop3p, Gfx8 | Gfx9) => (0xd380_0000, 0xff80_0000, field(16, 7), 2),
        (Vop3p, _) => (0xcc00_0000, 0xff80_0000, field(16, 7), 2),
        (Smem, Gfx8 | Gfx9) => (0xc000_0000, TOP_6, field(18, 8), 2),
        (Smem, Gfx10 | Gfx11) => (0xf400_0000, TOP_6, field(18, 8), 2),
        (Smem, Gfx12) => (0xf400_0000, TOP_6, field(13, 6), 2),
        (Ds, Gfx8 | Gfx9) => (0xd800_0000, TOP_6, field(17, 8), 2),
        (Ds, _) => (0xd800_0000, TOP_6, field(18, 8), 2),
        (Flat | Global | Scratch, Gfx12) => (0xec00_0000 | segment(encoding) << 24, 0xff00_0000, field(14, 8), 3),
        (Flat | Global | Scratch, Gfx11) => (0xdc00_0000 | segment(encoding) << 16, TOP_6 | 3 << 16, field(18, 7), 2),
        (Flat | Global | Scratch, _) => (0xdc00_0000 | segment(encoding) << 14, TOP_6 | 3 << 14, field(18, 7), 2),
        (Buffer, Gfx8 | Gfx9) => (0xe000_0000, TOP_6, field(18, 7), 2),
        (Buffer, Gfx10 | Gfx11) => (0xe000_0000, TOP_6, field(18, 8), 2),
        (Buffer, Gfx12) => (0xc400_0000, TOP_6, field(14, 8), 3),
    };
    Frame { prefix, prefix_mask, opcode, dwords }
}

/// What a short encoding's opcode number gains in VOP3.
pub(super) fn long_opcode_base(target: Target, encoding: Encoding) -> u32 {
    match encoding {
        Encoding::Vop1 if target.is_rdna() => 0x180,
        Encoding::Vop1 => 0x140,
        Encoding::Vop2 => 0x100,
        _ => 0,
    }
}

/// The fields of one memory format on one generation.
#[derive(Clone, Copy)]
pub(super) struct MemoryLayout {
    pub dst: Field,
    /// In the order of `Inst::srcs`. Where loaded and stored data share a field, it is here and in `dst`.
    pub srcs: [Field; 4],
    pub offset: Field,
    /// In the order of the bits of `Cache`.
    pub cache: [Field; 5],
    /// `offen`, `idxen`, `lds` and `gds`: the order of the bits of `InstFlags`.
    pub flags: [Field; 4],
    /// The data is in AGPRs.
    pub agprs: Field,
    /// A scratch access has a vector address; a scalar load before RDNA has an immediate.
    pub first_enable: Field,
    /// A gfx9 scalar load has an offset register beside its immediate.
    pub second_enable: Field,
    /// gfx12's buffer format, which is 1 in untyped accesses.
    pub format: Field,
}

const EMPTY: MemoryLayout = MemoryLayout {
    dst: ABSENT,
    srcs: [ABSENT; 4],
    offset: ABSENT,
    cache: [ABSENT; 5],
    flags: [ABSENT; 4],
    agprs: ABSENT,
    first_enable: ABSENT,
    second_enable: ABSENT,
    format: ABSENT,
};

const fn cache(glc: Field, slc: Field, dlc: Field) -> [Field; 5] {
    [glc, slc, dlc, ABSENT, ABSENT]
}

const fn hint_and_scope(hint: u8, scope: u8) -> [Field; 5] {
    [bit(hint), bit(hint + 1), bit(hint + 2), bit(scope), bit(scope + 1)]
}

/// The column of the layout tables.
#[derive(Clone, Copy)]
enum Family {
    Gcn3,
    Vega,
    Cdna2,
    Cdna3,
    Rdna2,
    Rdna3,
    Rdna4,
}

const fn smem(family: Family) -> MemoryLayout {
    let srcs = [field(0, 6), field(57, 7), field(6, 7), ABSENT];
    let base =
        MemoryLayout { dst: field(6, 7), srcs, offset: field(32, 21), cache: cache(bit(16), ABSENT, ABSENT), ..EMPTY };
    match family {
        Family::Gcn3 => MemoryLayout { offset: field(32, 20), first_enable: bit(17), ..base },
        Family::Vega | Family::Cdna2 | Family::Cdna3 => {
            MemoryLayout { first_enable: bit(17), second_enable: bit(14), ..base }
        }
        Family::Rdna2 => MemoryLayout { cache: cache(bit(16), ABSENT, bit(14)), ..base },
        Family::Rdna3 => MemoryLayout { cache: cache(bit(14), ABSENT, bit(13)), ..base },
        Family::Rdna4 => {
            MemoryLayout { offset: field(32, 24), cache: [bit(23), bit(24), ABSENT, bit(21), bit(22)], ..base }
        }
    }
}

const fn ds(family: Family) -> MemoryLayout {
    let srcs = [field(32, 8), field(40, 8), field(48, 8), ABSENT];
    let base = MemoryLayout { dst: field(56, 8), srcs, offset: field(0, 16), ..EMPTY };
    match family {
        Family::Gcn3 | Family::Vega => MemoryLayout { flags: [ABSENT, ABSENT, ABSENT, bit(16)], ..base },
        Family::Cdna2 | Family::Cdna3 => MemoryLayout { agprs: bit(25), ..base },
        Family::Rdna2 | Family::Rdna3 => MemoryLayout { flags: [ABSENT, ABSENT, ABSENT, bit(17)], ..base },
        Family::Rdna4 => base,
    }
}

const fn flat(family: Family) -> MemoryLayout {
    let srcs = [field(32, 8), field(40, 8), field(48, 7), ABSENT];
    let base =
        MemoryLayout { dst: field(56, 8), srcs, offset: field(0, 13), cache: cache(bit(16), bit(17), ABSENT), ..EMPTY };
    let lds = [ABSENT, ABSENT, bit(13), ABSENT];
    let cdna = MemoryLayout { cache: [bit(16), bit(17), ABSENT, ABSENT, bit(25)], agprs: bit(55), ..base };
    match family {
        Family::Gcn3 => base,
        Family::Vega => MemoryLayout { flags: lds, ..base },
        Family::Cdna2 => MemoryLayout { flags: lds, ..cdna },
        Family::Cdna3 => MemoryLayout { first_enable: bit(13), ..cdna },
        Family::Rdna2 => {
            MemoryLayout { offset: field(0, 12), cache: cache(bit(16), bit(17), bit(12)), flags: lds, ..base }
        }
        Family::Rdna3 => MemoryLayout { cache: cache(bit(14), bit(15), bit(13)), first_enable: bit(55), ..base },
        Family::Rdna4 => MemoryLayout {
            dst: field(32, 8),
            srcs: [field(64, 8), field(55, 8), field(0, 7), ABSENT],
            offset: field(72, 24),
            cache: hint_and_scope(52, 50),
            first_enable: bit(49),
            ..EMPTY
        },
    }
}

const fn buffer(family: Family) -> MemoryLayout {
    let base = MemoryLayout {
        dst: field(40, 8),
        srcs: [field(32, 8), field(40, 8), field(48, 5), field(56, 8)],
        offset: field(0, 12),
        cache: cache(bit(14), bit(17), ABSENT),
        flags: [bit(12), bit(13), bit(16), ABSENT],
        ..EMPTY
    };
    match family {
        Family::Gcn3 | Family::Vega => base,
        Family::Cdna2 | Family::Cdna3 => {
            MemoryLayout { cache: [bit(14), bit(17), ABSENT, ABSENT, bit(15)], agprs: bit(55), ..base }
        }
        Family::Rdna2 => MemoryLayout { cache: cache(bit(14), bit(54), bit(15)), ..base },
        Family::Rdna3 => {
            MemoryLayout { cache: cache(bit(14), bit(12), bit(13)), flags: [bit(54), bit(55), ABSENT, ABSENT], ..base }
        }
        Family::Rdna4 => MemoryLayout {
            dst: field(32, 8),
            srcs: [field(64, 8), field(32, 8), field(43, 5), field(0, 7)],
            offset: field(72, 24),
            cache: hint_and_scope(52, 50),
            flags: [bit(62), bit(63), ABSENT, ABSENT],
            format: field(55, 7),
            ..EMPTY
        },
    }
}

const fn layouts(family: Family) -> [MemoryLayout; 4] {
    [smem(family), ds(family), flat(family), buffer(family)]
}

static LAYOUTS: [[MemoryLayout; 4]; 7] = {
    use Family::*;
    [layouts(Gcn3), layouts(Vega), layouts(Cdna2), layouts(Cdna3), layouts(Rdna2), layouts(Rdna3), layouts(Rdna4)]
};

#[inline]
pub(super) fn memory_layout(target: Target, format: Format) -> &'static MemoryLayout {
    let family = match target.generation() {
        Gfx8 => Family::Gcn3,
        Gfx9 if target.is_cdna3() => Family::Cdna3,
        Gfx9 if target.is_cdna() => Family::Cdna2,
        Gfx9 => Family::Vega,
        Gfx10 => Family::Rdna2,
        Gfx11 => Family::Rdna3,
        Gfx12 => Family::Rdna4,
    };
    let index = match format {
        Format::Smem => 0,
        Format::Ds => 1,
        Format::Buffer => 3,
        _ => 2,
    };
    &LAYOUTS[family as usize][index]
}

/// The low bits of a memory source's code that its field leaves out, as alignment makes them zero.
pub(super) fn dropped_bits(format: Format, source: usize) -> u32 {
    match (format, source) {
        (Format::Smem, 0) => 1,
        (Format::Buffer, 2) => 2,
        _ => 0,
    }
}

/// In the scalar address field of a flat format: no such address before RDNA, and no address at all on gfx10.
pub(super) const NO_SCALAR_ADDRESS: u32 = 0x7f;

/// The cache bits that a memory format has.
pub(crate) fn cache_bits(target: Target, format: Format) -> Cache {
    let fields = memory_layout(target, format).cache.iter().enumerate();
    Cache::from_bits_retain(fields.map(|(index, field)| u8::from(field.exists()) << index).sum())
}

/// The cache bit that makes an atomic return the old value, on every generation.
pub(super) const RETURNS: Cache = Cache::GLC;

const _: () = assert!(InstFlags::OFFEN.bits() == 1 && InstFlags::GDS.bits() == 8);
