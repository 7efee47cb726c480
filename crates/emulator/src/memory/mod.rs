//! The three memories: global, LDS and scratch.

mod global;
mod local;
mod pages;
mod races;

pub(crate) use global::{GlobalMemory, Region};
pub(crate) use local::LocalMemory;
pub(crate) use pages::Pages;
pub use pages::{Fill, WrittenBytes};
pub(crate) use races::RaceDetector;

/// The flat addresses of LDS and scratch begin here and span 4 GiB.
pub(crate) const LDS_APERTURE: u64 = 1 << 48;
pub(crate) const SCRATCH_APERTURE: u64 = 2 << 48;

/// Where the scratch descriptor and the initial flat scratch base point, on GPUs that have them.
pub(crate) const SCRATCH_BACKING: u64 = 0x3fff_4000_0000;
/// What each wave must add to [`SCRATCH_BACKING`]. It is not zero, so that code which forgets to is caught.
pub(crate) const SCRATCH_WAVE_OFFSET: u32 = 0x1000_0000;

/// The most dwords that one access moves.
pub(crate) const MAX_ACCESS_DWORDS: usize = 16;

/// How an instruction touches memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Touch {
    Load,
    Store,
    Atomic,
}

impl Touch {
    pub fn noun(self) -> &'static str {
        ["load", "store", "atomic"][self as usize]
    }
}

/// How many of the `size` bytes at `offset` lie inside a memory of `limit` bytes, if the access is allowed.
///
/// Compilers widen aligned loads, which cannot cross into another page, so such a load may run past the end.
#[inline]
fn bytes_inside(touch: Touch, offset: u64, size: usize, limit: u64) -> Option<usize> {
    let room = limit.checked_sub(offset)?;
    if room >= size as u64 {
        return Some(size);
    }
    (touch == Touch::Load && room > 0 && offset.is_multiple_of(size as u64)).then_some(room as usize)
}
