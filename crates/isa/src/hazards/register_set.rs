//! A set of registers.

use super::Span;
use crate::Reg;

/// One bit for each register of the flat numbering.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct RegisterSet([u64; Reg::COUNT / 64]);

/// Visits the words that `span` reaches, with its bits in each.
#[inline]
fn for_each_word(span: Span, mut visit: impl FnMut(usize, u64)) {
    let (mut start, end) = (usize::from(span.start), usize::from(span.end));
    while start < end {
        let count = (end - start).min(64 - start % 64);
        visit(start / 64, u64::MAX >> (64 - count) << (start % 64));
        start += count;
    }
}

impl RegisterSet {
    #[inline]
    pub fn insert(&mut self, span: Span) {
        for_each_word(span, |word, bits| self.0[word] |= bits);
    }

    #[inline]
    pub fn overlaps(&self, span: Span) -> bool {
        let mut shared = 0;
        for_each_word(span, |word, bits| shared |= self.0[word] & bits);
        shared != 0
    }

    #[inline]
    pub fn intersects(&self, other: &RegisterSet) -> bool {
        self.0.iter().zip(&other.0).fold(0, |shared, (ours, theirs)| shared | ours & theirs) != 0
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        !self.intersects(self)
    }
}
