//! What is known about the value of a dword: which bits may be set, and a signed range.
//!
//! These are facts about the register, never consequences of flags such as `nuw`, so they hold for poison too.

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct KnownBits {
    /// Every other bit is zero.
    possible: u32,
    min: i32,
    max: i32,
}

impl KnownBits {
    pub const UNKNOWN: Self = Self { possible: u32::MAX, min: i32::MIN, max: i32::MAX };

    #[inline]
    pub const fn constant(bits: u32) -> Self {
        Self { possible: bits, min: bits as i32, max: bits as i32 }
    }

    /// An unsigned number no greater than `limit`.
    #[inline]
    pub fn at_most(limit: u32) -> Self {
        Self::in_range(0, limit.into())
    }

    /// A sign-extended number of `bits` bits.
    pub fn signed(bits: u32) -> Self {
        Self::in_range(-1 << (bits - 1), (1 << (bits - 1)) - 1)
    }

    /// Nothing is known if the range does not fit a signed dword.
    #[inline]
    pub fn in_range(min: i64, max: i64) -> Self {
        match (i32::try_from(min), i32::try_from(max)) {
            (Ok(min), Ok(max)) if min >= 0 => Self { possible: ones_up_to(max as u32), min, max },
            (Ok(min), Ok(max)) => Self { possible: u32::MAX, min, max },
            _ => Self::UNKNOWN,
        }
    }

    /// Adds that no bit outside `mask` is set.
    #[inline]
    pub fn within(self, mask: u32) -> Self {
        let possible = self.possible & mask;
        match possible as i32 {
            limit @ 0.. => Self { possible, min: self.min.max(0), max: self.max.min(limit) },
            _ => Self { possible, ..self },
        }
    }

    #[inline]
    pub fn possible_ones(self) -> u32 {
        self.possible
    }

    #[inline]
    pub fn as_constant(self) -> Option<u32> {
        (self.min == self.max).then_some(self.min as u32)
    }

    #[inline]
    pub fn is_non_negative(self) -> bool {
        self.min >= 0
    }

    #[inline]
    pub fn trailing_zeros(self) -> u32 {
        self.possible.trailing_zeros()
    }

    #[inline]
    pub fn unsigned_max(self) -> u32 {
        if self.min >= 0 || self.max < 0 { self.max as u32 } else { self.possible }
    }

    /// The least and greatest value, read as signed or unsigned.
    #[inline]
    pub fn bounds(self, signed: bool) -> (i64, i64) {
        match signed {
            true => (self.min.into(), self.max.into()),
            false if self.min >= 0 || self.max < 0 => ((self.min as u32).into(), (self.max as u32).into()),
            false => (0, self.possible.into()),
        }
    }

    /// Whether the dword is already the extension of its low `bits` bits.
    #[inline]
    pub fn fits(self, bits: u32, signed: bool) -> bool {
        let (min, max) = self.bounds(signed);
        let limit = 1i64 << (bits - u32::from(signed));
        min >= -limit && max < limit
    }

    /// What holds for a dword that is either this or `other`.
    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self { possible: self.possible | other.possible, min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    #[inline]
    pub fn sum(self, other: Self) -> Self {
        let ((low, high), (other_low, other_high)) = (self.bounds(true), other.bounds(true));
        let either = self.possible | other.possible;
        let mask = if self.possible & other.possible == 0 { either } else { either | either.wrapping_neg() };
        Self::in_range(low + other_low, high + other_high).within(mask)
    }

    #[inline]
    pub fn difference(self, other: Self) -> Self {
        let ((low, high), (other_low, other_high)) = (self.bounds(true), other.bounds(true));
        let either = self.possible | other.possible;
        Self::in_range(low - other_high, high - other_low).within(either | either.wrapping_neg())
    }

    /// The least and greatest full product.
    #[inline]
    pub fn product_bounds(self, other: Self, signed: bool) -> (i128, i128) {
        let ((low, high), (other_low, other_high)) = (self.bounds(signed), other.bounds(signed));
        if low >= 0 && other_low >= 0 {
            return ((low as u64 * other_low as u64).into(), (high as u64 * other_high as u64).into());
        }
        let [first, second, third, fourth] = [low * other_low, low * other_high, high * other_low, high * other_high];
        (first.min(second).min(third).min(fourth).into(), first.max(second).max(third).max(fourth).into())
    }

    #[inline]
    pub fn product(self, other: Self) -> Self {
        let (min, max) = self.product_bounds(other, true);
        let zeros = self.trailing_zeros() + other.trailing_zeros();
        Self::in_range(min as i64, max as i64).within(u32::MAX.unbounded_shl(zeros))
    }

    pub fn high_product(self, other: Self, signed: bool) -> Self {
        let (min, max) = self.product_bounds(other, signed);
        Self::in_range((min >> 32) as i64, (max >> 32) as i64)
    }

    #[inline]
    pub fn and(self, other: Self) -> Self {
        Self::at_most(self.unsigned_max().min(other.unsigned_max())).within(self.possible & other.possible)
    }

    /// What holds for both `|` and `^`.
    #[inline]
    pub fn or(self, other: Self) -> Self {
        let range = if self.min >= 0 && other.min >= 0 {
            Self::in_range(0, i64::from(self.max) + i64::from(other.max))
        } else {
            let both = self.union(other);
            let limit = i64::from(ones_up_to((!both.min).max(both.max) as u32));
            Self::in_range(!limit, limit)
        };
        range.within(self.possible | other.possible)
    }

    #[inline]
    pub fn shifted_left(self, amount: Self) -> Self {
        let (low, high) = self.bounds(true);
        let (least, most) = amount.shift_bounds();
        let mask = if least == most { self.possible } else { self.possible | self.possible.wrapping_neg() } << least;
        Self::in_range((low << least).min(low << most), (high << least).max(high << most)).within(mask)
    }

    #[inline]
    pub fn shifted_right(self, amount: Self, signed: bool) -> Self {
        let (low, high) = self.bounds(signed);
        let (least, most) = amount.shift_bounds();
        let mask = match (least == most, signed) {
            (true, true) => (self.possible as i32 >> least) as u32,
            (true, false) => self.possible >> least,
            (false, _) => u32::MAX,
        };
        Self::in_range((low >> least).min(low >> most), (high >> least).max(high >> most)).within(mask)
    }

    /// The result of `pick`, which is a minimum or a maximum.
    pub fn extreme(self, other: Self, signed: bool, pick: fn(i64, i64) -> i64) -> Self {
        let ((low, high), (other_low, other_high)) = (self.bounds(signed), other.bounds(signed));
        Self::in_range(pick(low, other_low), pick(high, other_high)).within(self.possible | other.possible)
    }

    /// Shifts read five bits of their amount.
    #[inline]
    fn shift_bounds(self) -> (u32, u32) {
        match self.as_constant() {
            Some(amount) => (amount & 31, amount & 31),
            None if self.fits(5, false) => (self.min as u32, self.max as u32),
            None => (0, self.possible & 31),
        }
    }
}

/// The smallest mask of low bits that covers `number`.
#[inline]
fn ones_up_to(number: u32) -> u32 {
    u32::MAX.unbounded_shr(number.leading_zeros())
}

#[cfg(test)]
mod tests {
    use super::KnownBits;

    const SAMPLES: [i32; 14] = [0, 1, 3, 4, 31, 32, 96, 0xffff, 0x40_0000, i32::MAX, i32::MIN, -0x1_0000, -8, -1];

    fn admits(known: KnownBits, bits: u32) -> bool {
        bits & !known.possible == 0 && (known.min..=known.max).contains(&(bits as i32)) && bits <= known.unsigned_max()
    }

    #[test]
    fn every_rule_admits_the_true_result() {
        let pairs = || SAMPLES.iter().flat_map(|&first| SAMPLES.map(|second| (first as u32, second as u32)));
        let either = |first, second| KnownBits::constant(first).union(KnownBits::constant(second));
        for ((a, other_a), (b, other_b)) in pairs().flat_map(|left| pairs().map(move |right| (left, right))) {
            let (left, right) = (either(a, other_a), either(b, other_b));
            let (signed_a, signed_b) = (i64::from(a as i32), i64::from(b as i32));
            let results = [
                (left.sum(right), a.wrapping_add(b)),
                (left.difference(right), a.wrapping_sub(b)),
                (left.product(right), a.wrapping_mul(b)),
                (left.high_product(right, false), ((u64::from(a) * u64::from(b)) >> 32) as u32),
                (left.high_product(right, true), ((signed_a * signed_b) >> 32) as u32),
                (left.and(right), a & b),
                (left.or(right), a | b),
                (left.or(right), a ^ b),
                (left.shifted_left(right), a.wrapping_shl(b)),
                (left.shifted_right(right, false), a.wrapping_shr(b)),
                (left.shifted_right(right, true), (a as i32).wrapping_shr(b) as u32),
                (left.extreme(right, false, i64::min), a.min(b)),
                (left.extreme(right, true, i64::max), signed_a.max(signed_b) as u32),
            ];
            for (rule, (known, bits)) in results.into_iter().enumerate() {
                assert!(
                    admits(known, bits),
                    "rule {rule} on {left:?} and {right:?} gives {known:?}, without {bits:#x}"
                );
            }
        }
    }
}
