//! Buffer descriptors, and the addresses and range checks that they give.

use wavelane_isa::Target;

use crate::fault::{Fallible, unsupported};
use crate::memory::{SCRATCH_APERTURE, SCRATCH_BACKING, SCRATCH_WAVE_OFFSET};
use crate::registers::{ScalarSource, low_bits};
use crate::wave::Wave;

const SWIZZLE_ENABLE: u64 = 1 << 63;
const ADD_LANE_TO_INDEX: u64 = 1 << 55;

/// The descriptor that the runtime passes for scratch: swizzled by lane, and without a limit.
pub(crate) fn scratch_descriptor() -> [u64; 2] {
    [SCRATCH_BACKING | SWIZZLE_ENABLE, ADD_LANE_TO_INDEX | low_bits(32)]
}

/// What makes an access out of range.
#[derive(Clone, Copy)]
enum Limit {
    IndexAndStride,
    Index,
    AnyRecord,
    Bytes,
}

pub(super) struct Descriptor {
    pub base: u64,
    stride: u64,
    records: u64,
    adds_lane: bool,
    is_scratch: bool,
    limit: Limit,
    lanes: u32,
}

impl Descriptor {
    /// Reads the four SGPRs from `first` on.
    pub fn read(wave: &Wave, first: u8, target: Target, has_index: bool) -> Fallible<Self> {
        let half =
            |offset: u8| wave.known(ScalarSource::registers(first + offset, true), "is part of a buffer descriptor");
        let (low, high) = (half(0)?, half(2)?);
        let (base, stride) = (low & low_bits(48), low >> 48 & 0x3fff);
        let (is_swizzled, adds_lane) = (low & SWIZZLE_ENABLE != 0, high & ADD_LANE_TO_INDEX != 0);
        let is_scratch = is_swizzled && adds_lane && base >> 32 == SCRATCH_BACKING >> 32;
        if is_swizzled && !is_scratch {
            return unsupported("swizzled buffers other than scratch");
        }
        let limit = match (target.descriptor_selects_range_check(), has_index && stride != 0) {
            (true, _) => {
                [Limit::IndexAndStride, Limit::Index, Limit::AnyRecord, Limit::Bytes][(high >> 60 & 3) as usize]
            }
            (false, true) => Limit::Index,
            (false, false) => Limit::Bytes,
        };
        Ok(Self { base, stride, records: high & low_bits(32), adds_lane, is_scratch, limit, lanes: target.wave_size() })
    }

    /// The size that scalar loads check against.
    pub fn size(&self) -> u64 {
        self.records * self.stride.max(1)
    }

    /// A lane's flat address, and how many bytes from there on are in range.
    pub fn locate(&self, lane: usize, index: u32, offset: u32, scalar_offset: u32) -> (u64, u64) {
        if self.is_scratch {
            // The base and the scalar offset count bytes of the whole wave.
            let start = (SCRATCH_BACKING as u32).wrapping_add(SCRATCH_WAVE_OFFSET);
            let of_wave = (self.base as u32).wrapping_add(scalar_offset).wrapping_sub(start) as i32;
            return (SCRATCH_APERTURE | u64::from(offset.wrapping_add_signed(of_wave / self.lanes as i32)), u64::MAX);
        }
        let index = u64::from(index) + if self.adds_lane { lane as u64 } else { 0 };
        let (offset, scalar_offset) = (u64::from(offset), u64::from(scalar_offset));
        let room = match self.limit {
            Limit::Bytes => self.records.saturating_sub(offset + scalar_offset),
            Limit::IndexAndStride if index < self.records => self.stride.saturating_sub(offset),
            Limit::Index if index < self.records => u64::MAX,
            Limit::AnyRecord if self.records != 0 => u64::MAX,
            _ => 0,
        };
        ((self.base + index * self.stride + offset + scalar_offset) & low_bits(48), room)
    }
}
