//! Element types, and the conversions between their bits and numbers.

use rustc_apfloat::ieee::{BFloat, Double, Half};
use rustc_apfloat::{Float, FloatConvert};

/// The type of a value's or a buffer's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScalarType {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    Bf16,
    F32,
    F64,
}

use ScalarType::*;

fn convert<From: FloatConvert<To>, To: Float>(bits: u64) -> u64 {
    From::from_bits(bits.into()).convert(&mut false).value.to_bits() as u64
}

impl ScalarType {
    pub const ALL: [Self; 12] = [I8, U8, I16, U16, I32, U32, I64, U64, F16, Bf16, F32, F64];

    /// The name that launch files use.
    pub fn name(self) -> &'static str {
        ["i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f16", "bf16", "f32", "f64"][self as usize]
    }

    /// The size in bytes.
    pub fn size(self) -> usize {
        match self {
            I8 | U8 => 1,
            I16 | U16 | F16 | Bf16 => 2,
            I32 | U32 | F32 => 4,
            I64 | U64 | F64 => 8,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, F16 | Bf16 | F32 | F64)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, I8 | I16 | I32 | I64)
    }

    /// The bits of each element of little-endian `bytes`.
    pub fn elements(self, bytes: &[u8]) -> impl ExactSizeIterator<Item = u64> {
        bytes.chunks_exact(self.size()).map(|chunk| chunk.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)))
    }

    /// An element as text.
    pub fn show(self, bits: u64) -> String {
        match self {
            F64 => format!("{:?}", self.to_float(bits)).to_lowercase(),
            F16 | Bf16 | F32 => format!("{:?}", self.to_float(bits) as f32).to_lowercase(),
            _ => self.to_integer(bits).to_string(),
        }
    }

    pub(crate) fn bit_width(self) -> u32 {
        8 * self.size() as u32
    }

    pub(crate) fn to_integer(self, bits: u64) -> i128 {
        let unused = 64 - self.bit_width();
        if self.is_signed() { i128::from((bits << unused) as i64 >> unused) } else { i128::from(bits) }
    }

    /// The bits of `value`, if this integer type can hold it.
    pub(crate) fn encode_integer(self, value: i128) -> Option<u64> {
        let bits = value as u64 & u64::MAX >> (64 - self.bit_width());
        (self.to_integer(bits) == value).then_some(bits)
    }

    pub(crate) fn to_float(self, bits: u64) -> f64 {
        match self {
            F16 => f64::from_bits(convert::<Half, Double>(bits)),
            Bf16 => f32::from_bits((bits as u32) << 16).into(),
            F32 => f32::from_bits(bits as u32).into(),
            F64 => f64::from_bits(bits),
            _ => self.to_integer(bits) as f64,
        }
    }

    /// The bits of the float of this type that is nearest to `value`.
    pub(crate) fn encode_float(self, value: f64) -> u64 {
        match self {
            F16 => convert::<Double, Half>(value.to_bits()),
            Bf16 => convert::<Double, BFloat>(value.to_bits()),
            F32 if value.is_nan() => 0x7fc0_0000,
            F32 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        }
    }
}
