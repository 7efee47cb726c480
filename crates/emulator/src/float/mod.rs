//! Floating-point arithmetic as the hardware does it, and the mode register that steers it.

mod division;
mod format;
mod functions;
mod real;

pub(crate) use division::{div_fixup, div_fmas, div_scale};
pub(crate) use format::Format;
pub(crate) use functions::*;
pub(crate) use real::{F16, Real};
pub(crate) use rustc_apfloat::Round;

/// The MODE hardware register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Mode(pub u32);

impl Mode {
    /// Round to nearest and keep denormals: what the host does.
    pub const HOST: u32 = 0xf0;
    /// The rounding and denormal bits of f32, and those of f16 and f64.
    pub const SINGLE_BITS: u32 = 0x33;
    pub const OTHER_BITS: u32 = 0xcc;
    pub const ROUNDING_BITS: u32 = 0xf;
    pub const DX10_CLAMP: u32 = 1 << 8;
    pub const IEEE: u32 = 1 << 9;
    /// An overflowing f16 or 8-bit float becomes the largest finite value.
    pub const SATURATE_OVERFLOW: u32 = 1 << 23;
    pub const INDEXES_VGPRS: u32 = 1 << 27;

    #[inline(always)]
    pub fn has(self, bit: u32) -> bool {
        self.0 & bit != 0
    }

    /// Those of `bits` that ask for something other than what the host does.
    #[inline(always)]
    pub fn unusual(self, bits: u32) -> u32 {
        (self.0 ^ Self::HOST) & bits
    }

    /// The rounding field, with the denormal field four bits above it, for floats of `width` bits.
    fn fields(self, width: u32) -> u32 {
        if width == 32 { self.0 } else { self.0 >> 2 }
    }

    pub fn rounding(self, width: u32) -> Round {
        [Round::NearestTiesToEven, Round::TowardPositive, Round::TowardNegative, Round::TowardZero]
            [self.fields(width) as usize & 3]
    }

    pub fn flushes_inputs(self, width: u32) -> bool {
        self.fields(width) & 0x10 == 0
    }

    pub fn flushes_results(self, width: u32) -> bool {
        self.fields(width) & 0x20 == 0
    }
}
