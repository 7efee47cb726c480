//! Bits that know whether they are defined, and sets of lanes.

use num_traits::{PrimInt, WrappingAdd, WrappingMul, WrappingSub};

/// The widest integers that arithmetic is done on.
pub type Wide = bnum::BUint<8>;

/// An unsigned integer that holds an IR scalar, zero-extended.
pub trait Word: PrimInt + WrappingAdd + WrappingSub + WrappingMul {
    const BITS: u32;

    fn from_limbs(limb: impl FnMut(usize) -> u64) -> Self;

    fn limb(self, index: usize) -> u64;

    fn of(number: u64) -> Self {
        Self::from_limbs(|index| if index == 0 { number } else { 0 })
    }

    /// The `width` lowest bits.
    fn ones(width: u32) -> Self {
        if width == 0 { Self::zero() } else { Self::max_value() >> (Self::BITS - width) as usize }
    }

    fn has_bit(self, index: u32) -> bool {
        (self >> index as usize).limb(0) & 1 != 0
    }

    /// Copies bit `width - 1` into all higher ones.
    fn sign_extended(self, width: u32) -> Self {
        if self.has_bit(width - 1) { self | !Self::ones(width) } else { self }
    }

    /// The two's complement in `width` bits.
    fn negated(self, width: u32) -> Self {
        Self::zero().wrapping_sub(&self) & Self::ones(width)
    }

    /// Whether a signed number of `width` bits is negative, and its absolute value.
    fn sign_and_magnitude(self, width: u32) -> (bool, Self) {
        if self.has_bit(width - 1) { (true, self.negated(width)) } else { (false, self) }
    }
}

impl Word for u64 {
    const BITS: u32 = 64;

    #[inline]
    fn from_limbs(mut limb: impl FnMut(usize) -> u64) -> Self {
        limb(0)
    }

    #[inline]
    fn limb(self, _: usize) -> u64 {
        self
    }
}

impl Word for Wide {
    const BITS: u32 = 512;

    fn from_limbs(limb: impl FnMut(usize) -> u64) -> Self {
        Self::from_digits(std::array::from_fn(limb))
    }

    fn limb(self, index: usize) -> u64 {
        self.digits()[index]
    }
}

/// A scalar. An undefined bit still has a value, the one that hardware would most likely give.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bits<W> {
    pub value: W,
    pub undefined: W,
}

/// What one lane holds of one scalar, or of 64 bits of a wider one.
pub type Cell = Bits<u64>;

impl<W: Word> Bits<W> {
    #[inline]
    pub fn defined(value: W) -> Self {
        Self { value, undefined: W::zero() }
    }

    pub fn poison() -> Self {
        Self::defined(W::zero()).poisoned_if(true)
    }

    #[inline]
    pub fn is_defined(self) -> bool {
        self.undefined.is_zero()
    }

    #[inline]
    pub fn poisoned_if(self, condition: bool) -> Self {
        if condition { Self { undefined: W::max_value(), ..self } } else { self }
    }

    /// `value`, which is wholly undefined if any bit of `inputs` is.
    #[inline]
    pub fn derived(value: W, inputs: &[Self]) -> Self {
        Self::defined(value).poisoned_if(inputs.iter().any(|input| !input.is_defined()))
    }

    /// Applies something that only moves bits about.
    #[inline]
    pub fn rearranged(self, rearrange: impl Fn(W) -> W) -> Self {
        Self { value: rearrange(self.value), undefined: rearrange(self.undefined) }
    }

    #[inline]
    pub fn truncated(self, width: u32) -> Self {
        self.rearranged(|bits| bits & W::ones(width))
    }
}

/// The lanes in a mask, lowest first.
#[inline]
pub fn lanes(mut mask: u64) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then_some(mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(lane)
    })
}

#[inline]
pub fn has_lane(mask: u64, lane: usize) -> bool {
    lane < 64 && mask >> lane & 1 != 0
}
