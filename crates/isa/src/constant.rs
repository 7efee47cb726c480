//! Constant operands: their values, and which values need no literal.

use crate::OperandType;

const INV_TWO_PI_F64: u64 = 0x3fc4_5f30_6dc9_c882;

/// The source codes of 0, of -1 and of 0.5, each the first of a run.
const CODE_ZERO: u16 = 128;
const CODE_MINUS_ONE: u16 = 193;
pub(crate) const CODE_FIRST_FLOAT: u16 = 240;
pub(crate) const CODE_LITERAL: u16 = 255;

/// 0.5, -0.5, 1, -1, 2, -2, 4, -4 and 1/(2π), in the order of their source codes.
const FLOATS_F16: [u32; 9] = [0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000, 0xc000, 0x4400, 0xc400, 0x3118];
const FLOATS_BF16: [u32; 9] = [0x3f00, 0xbf00, 0x3f80, 0xbf80, 0x4000, 0xc000, 0x4080, 0xc080, 0x3e22];
const FLOATS_F32: [u32; 9] =
    [0x3f000000, 0xbf000000, 0x3f800000, 0xbf800000, 0x40000000, 0xc0000000, 0x40800000, 0xc0800000, 0x3e22f983];
const FLOATS_F64_HIGH: [u32; 8] =
    [0x3fe00000, 0xbfe00000, 0x3ff00000, 0xbff00000, 0x40000000, 0xc0000000, 0x40100000, 0xc0100000];

/// The bits that an operand reads. The encoder chooses between an inline constant and a literal.
///
/// An operand narrower than 64 bits takes the low bits. A packed 16-bit operand takes 32, before `op_sel` picks halves.
/// Packed 32-bit and matrix operands repeat the constant: its value is that of one element.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Constant {
    word: u32,
    kind: Kind,
}

/// How 32 stored bits become 64: every value that some instruction can encode has one of these shapes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    ZeroExtended,
    Negative,
    HighWord,
    InvTwoPi,
    /// Zero-extended, and never inlined.
    Literal,
}

impl Constant {
    pub const fn from_u32(word: u32) -> Constant {
        Constant { word, kind: Kind::ZeroExtended }
    }

    /// Sign-extended, so it suits an integer operand of any width.
    pub const fn from_i32(value: i32) -> Constant {
        Constant { word: value as u32, kind: if value < 0 { Kind::Negative } else { Kind::ZeroExtended } }
    }

    /// `None` for bits that no instruction can encode.
    pub const fn from_u64(bits: u64) -> Option<Constant> {
        Some(if bits >> 32 == 0 {
            Constant::from_u32(bits as u32)
        } else if bits as i32 as u64 == bits {
            Constant::from_i32(bits as i32)
        } else if bits as u32 == 0 {
            Constant { word: (bits >> 32) as u32, kind: Kind::HighWord }
        } else if bits == INV_TWO_PI_F64 {
            Constant { word: 0, kind: Kind::InvTwoPi }
        } else {
            return None;
        })
    }

    /// A constant that takes a literal even if it could be inline: the place for a relocation.
    pub const fn literal(word: u32) -> Constant {
        Constant { word, kind: Kind::Literal }
    }

    pub const fn bits(self) -> u64 {
        match self.kind {
            Kind::ZeroExtended | Kind::Literal => self.word as u64,
            Kind::Negative => self.word as i32 as u64,
            Kind::HighWord => (self.word as u64) << 32,
            Kind::InvTwoPi => INV_TWO_PI_F64,
        }
    }

    /// Whether the encoder puts this in the operand's own field, with no literal.
    #[inline]
    pub fn is_inline(self, ty: OperandType) -> bool {
        self.inline_code(ty).is_some()
    }

    #[inline]
    pub(crate) fn inline_code(self, ty: OperandType) -> Option<u16> {
        if self.kind == Kind::Literal { None } else { inline_code(self.bits(), ty) }
    }

    /// The literal that gives this to an operand of type `ty`.
    #[inline]
    pub(crate) fn literal_for(self, ty: OperandType) -> Option<u32> {
        match (self.kind, ty) {
            (Kind::Literal, _) | (Kind::Negative, OperandType::I64) => Some(self.word),
            _ => literal_word(self.bits(), ty),
        }
    }

    /// The constant that an inline source code gives to an operand of type `ty`.
    pub(crate) fn from_inline_code(code: u16, ty: OperandType) -> Option<Constant> {
        let integer = match code {
            CODE_ZERO..CODE_MINUS_ONE => i32::from(code - CODE_ZERO),
            CODE_MINUS_ONE..=208 => -1 - i32::from(code - CODE_MINUS_ONE),
            CODE_FIRST_FLOAT..=248 => {
                let index = usize::from(code - CODE_FIRST_FLOAT);
                if ty.is_64_bit() {
                    return Self::from_u64(FLOATS_F64_HIGH.get(index).map_or(INV_TWO_PI_F64, |&h| u64::from(h) << 32));
                }
                return Some(Self::from_u32(narrow_floats(ty)[index]));
            }
            _ => return None,
        };
        Some(if ty.is_64_bit() { Self::from_i32(integer) } else { Self::from_u32(integer as u32) })
    }

    /// The constant that a literal gives to an operand of type `ty`.
    pub(crate) fn from_literal(word: u32, ty: OperandType) -> Constant {
        let constant = match ty {
            OperandType::F64 if word != 0 => Constant { word, kind: Kind::HighWord },
            OperandType::I64 => Self::from_i32(word as i32),
            _ => Self::from_u32(word),
        };
        if constant.is_inline(ty) && constant.kind == Kind::ZeroExtended { Self::literal(word) } else { constant }
    }
}

impl std::fmt::Debug for Constant {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{:#x}", self.bits())
    }
}

/// Integer operands, 16-bit ones included, receive the single-precision patterns.
fn narrow_floats(ty: OperandType) -> &'static [u32; 9] {
    match ty {
        OperandType::F16 | OperandType::PackedF16 => &FLOATS_F16,
        OperandType::Bf16 | OperandType::PackedBf16 => &FLOATS_BF16,
        _ => &FLOATS_F32,
    }
}

#[inline]
fn inline_code(bits: u64, ty: OperandType) -> Option<u16> {
    let float_code = |index: Option<usize>| index.map(|index| CODE_FIRST_FLOAT + index as u16);
    let integer = match ty {
        OperandType::B16 if FLOATS_F32.contains(&(bits as u32)) => i64::MAX,
        _ if ty.is_16_bit() => i64::from(bits as i16),
        _ if ty.is_64_bit() => bits as i64,
        _ => i64::from(bits as i32),
    };
    match integer {
        0..=64 => Some(CODE_ZERO + integer as u16),
        -16..0 => Some(CODE_MINUS_ONE + !integer as u16),
        _ if ty.is_64_bit() && bits == INV_TWO_PI_F64 => float_code(Some(8)),
        _ if ty.is_64_bit() => float_code(FLOATS_F64_HIGH.iter().position(|&high| u64::from(high) << 32 == bits)),
        _ => {
            let is_half = matches!(ty, OperandType::F16 | OperandType::Bf16);
            let word = if is_half { u32::from(bits as u16) } else { bits as u32 };
            float_code(narrow_floats(ty).iter().position(|&float| float == word))
        }
    }
}

/// Whether an operand of type `ty` can read `bits` without a literal.
#[inline]
pub fn is_inline(bits: u64, ty: OperandType) -> bool {
    inline_code(bits, ty).is_some()
}

/// The 32-bit literal from which an operand of type `ty` reads `bits`, if there is one.
///
/// Signed 64-bit operands take only values that zero and sign extension agree on.
#[inline]
pub fn literal_word(bits: u64, ty: OperandType) -> Option<u32> {
    match ty {
        OperandType::F64 => (bits as u32 == 0).then_some((bits >> 32) as u32),
        OperandType::I64 => i32::try_from(bits).ok().map(|word| word as u32),
        OperandType::B64 => u32::try_from(bits).ok(),
        _ if ty.is_16_bit() => Some(u32::from(bits as u16)),
        _ => Some(bits as u32),
    }
}
