//! Which registers of one file are taken at which points.
//!
//! One word covers 64 points of one register, and the registers' words for the same points adjoin. Finding a register
//! for a short segment is then a scan of one row, and bundles can be placed in any order.

use super::liveness::Segment;

pub(super) struct Occupancy {
    words: Vec<u64>,
    registers: usize,
}

/// The rows that a segment touches, each with the segment's points in it.
#[inline]
fn rows(segment: &Segment) -> impl Iterator<Item = (usize, u64)> {
    let (start, last) = (segment.start as usize, segment.end as usize - 1);
    (start / 64..=last / 64).map(move |row| {
        let from_start = if row == start / 64 { u64::MAX << (start % 64) } else { u64::MAX };
        (row, if row == last / 64 { from_start & u64::MAX >> (63 - last % 64) } else { from_start })
    })
}

impl Occupancy {
    pub fn new(points: u32, registers: usize) -> Self {
        Occupancy { words: vec![0; (points as usize).div_ceil(64) * registers], registers }
    }

    #[inline]
    pub fn take(&mut self, register: usize, segments: &[Segment]) {
        for segment in segments {
            rows(segment).for_each(|(row, points)| self.words[row * self.registers + register] |= points);
        }
    }

    #[inline]
    pub fn is_free(&self, register: usize, segments: &[Segment]) -> bool {
        register < self.registers
            && segments.iter().all(|segment| {
                rows(segment).all(|(row, points)| self.words[row * self.registers + register] & points == 0)
            })
    }

    /// The registers below `limit` that are free where `segment` starts, lowest first.
    #[inline]
    pub fn candidates(&self, segment: &Segment, limit: usize) -> impl Iterator<Item = usize> {
        let (row, points) = rows(segment).next().unwrap_or_default();
        let words = self.words[row * self.registers..][..limit].iter().enumerate();
        words.filter(move |&(_, &word)| word & points == 0).map(|(register, _)| register)
    }
}
