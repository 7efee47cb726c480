//! Global memory: regions far apart in the address space, with nothing between them.

use std::ops::Range;

use wavelane_launch::Buffer;

use super::{Fill, MAX_ACCESS_DWORDS, Pages, Touch, bytes_inside};
use crate::fault::{Fallible, StopKind, fault, undefined, unsupported};
use crate::registers::{Word, lanes_of};

/// Each region has a slot of its own, so that an address names its region.
const FIRST_SLOT: u64 = 0x4000_0000_0000;
const SLOT_BITS: u32 = 36;

/// The most memory that one thread's pages may take.
const MAX_PAGE_FOOTPRINT: usize = 1 << 30;

/// A buffer, the loaded code object, or data that the runtime provides.
pub(crate) struct Region {
    pub name: String,
    pub base: u64,
    pub bytes: Vec<u8>,
    pub writable: Range<u64>,
    /// For each byte, whether its final value does not matter, so that it may be undefined. May be empty.
    pub ignored: Vec<bool>,
    /// Whether the kernel has stored here yet.
    pub was_written: bool,
}

impl Region {
    pub const MAX_COUNT: usize = 1024;

    /// The address of the region at `position`.
    pub const fn base_at(position: usize) -> u64 {
        FIRST_SLOT + ((position as u64) << SLOT_BITS) + (1 << (SLOT_BITS - 1))
    }

    pub fn constant(position: usize, name: &str, bytes: Vec<u8>) -> Self {
        Self {
            name: name.to_owned(),
            base: Self::base_at(position),
            bytes,
            writable: 0..0,
            ignored: Vec::new(),
            was_written: false,
        }
    }

    /// A buffer begins just below a multiple of 4 GiB, so that an address sum which drops its carry is caught.
    pub fn buffer(position: usize, name: &str, buffer: &Buffer) -> Self {
        let expected =
            buffer.expect.as_ref().map(|expect| &expect.elements).filter(|elements| elements.contains(&None));
        let ignored =
            expected.into_iter().flatten().flat_map(|bits| std::iter::repeat_n(bits.is_none(), buffer.element.size()));
        Self {
            base: Self::base_at(position) - 256,
            writable: 0..buffer.bytes.len() as u64,
            ignored: ignored.collect(),
            ..Self::constant(position, name, buffer.bytes.clone())
        }
    }

    /// Copies the part of the region that begins at `address`, as far as it goes.
    fn copy_to(&self, address: u64, bytes: &mut [u8]) {
        let rest = self.bytes.get((address - self.base) as usize..).unwrap_or_default();
        let count = rest.len().min(bytes.len());
        bytes[..count].copy_from_slice(&rest[..count]);
    }
}

enum Regions<'a> {
    Exclusive(&'a mut [Region]),
    /// Other threads run too. Regions already written are seen through private pages; the rest must stay unwritten.
    Shared(&'a [Region]),
}

/// One thread's view of global memory.
pub(crate) struct GlobalMemory<'a> {
    regions: Regions<'a>,
    /// If present, every address outside the regions' slots exists.
    fill: Option<Fill<'a>>,
    pub pages: Pages,
}

fn position_of(address: u64) -> usize {
    (address.wrapping_sub(FIRST_SLOT) >> SLOT_BITS) as usize
}

impl<'a> GlobalMemory<'a> {
    pub fn exclusive(regions: &'a mut [Region], fill: Option<Fill<'a>>) -> Self {
        Self { regions: Regions::Exclusive(regions), fill, pages: Pages::default() }
    }

    /// A view whose stores stay in its pages. It faults on anything whose effect depends on the order of threads
    /// in a way that [`Pages::conflict`] would not see.
    pub fn shared(regions: &'a [Region]) -> Self {
        Self { regions: Regions::Shared(regions), fill: None, pages: Pages::default() }
    }

    #[inline]
    pub fn regions(&self) -> &[Region] {
        match &self.regions {
            Regions::Exclusive(regions) => regions,
            Regions::Shared(regions) => regions,
        }
    }

    /// The region nearest to `address`, if loads may read its bytes directly.
    #[inline]
    pub fn readable_region(&self, address: u64) -> Option<&Region> {
        let region = self.regions().get(position_of(address))?;
        (!region.was_written || matches!(self.regions, Regions::Exclusive(_))).then_some(region)
    }

    /// The region nearest to `address`, if stores may write any of its bytes directly.
    #[inline]
    pub fn writable_region(&mut self, address: u64) -> Option<&mut Region> {
        let Regions::Exclusive(regions) = &mut self.regions else { return None };
        let region = regions.get_mut(position_of(address))?;
        (region.was_written && region.writable == (0..region.bytes.len() as u64)).then_some(region)
    }

    /// The region's position, the offset and the bytes inside it; or `None` for memory that is filled on first touch.
    #[inline]
    fn locate(&self, touch: Touch, address: u64, size: usize) -> Fallible<Option<(usize, usize, usize)>> {
        let noun = touch.noun();
        if self.pages.footprint() > MAX_PAGE_FOOTPRINT {
            return unsupported("touching more than 1 GiB of generated memory");
        }
        let Some(region) = self.regions().get(position_of(address)) else {
            return match self.fill {
                Some(_) => Ok(None),
                None => {
                    fault(StopKind::BadAccess, format_args!("{size}-byte {noun} at {address:#x}, outside every buffer"))
                }
            };
        };
        let (offset, name, limit) = (address.wrapping_sub(region.base), &region.name, region.bytes.len());
        let Some(inside) = bytes_inside(touch, offset, size, limit as u64) else {
            let offset = offset as i64;
            let message = format_args!("{size}-byte {noun} at offset {offset} of {name}, which has {limit} bytes");
            return fault(StopKind::BadAccess, message);
        };
        if touch != Touch::Load && !region.writable.contains(&offset) {
            return fault(StopKind::BadAccess, format_args!("{noun} at offset {offset} of {name}, which is read-only"));
        }
        Ok(Some((position_of(address), offset as usize, inside)))
    }

    /// Reads `size` bytes; whatever a widened load finds past the end of its region is zero.
    pub fn read(&mut self, touch: Touch, address: u64, size: usize, words: &mut [Word]) -> Fallible {
        let mut bytes = [[0; 4]; MAX_ACCESS_DWORDS];
        let flat = bytes.as_flattened_mut();
        match (self.locate(touch, address, size)?, &self.regions, self.fill) {
            (_, Regions::Shared(_), _) if touch == Touch::Atomic => return unsupported("atomics across threads"),
            (Some((position, _, inside)), Regions::Shared(regions), _) if regions[position].was_written => {
                self.pages.read(address, &mut flat[..inside], &|at, page| regions[position].copy_to(at, page));
            }
            (Some((position, _, inside)), ..) => self.regions()[position].copy_to(address, &mut flat[..inside]),
            (None, _, fill) => fill.into_iter().for_each(|fill| self.pages.read(address, &mut flat[..size], fill)),
        }
        words.iter_mut().zip(bytes).for_each(|(word, bytes)| *word = Word::defined(u32::from_le_bytes(bytes)));
        Ok(())
    }

    pub fn write(&mut self, address: u64, size: usize, words: &[Word]) -> Fallible {
        let mut bytes = [[0; 4]; MAX_ACCESS_DWORDS];
        let mut undefined_bytes = 0;
        for (dword, word) in words.iter().enumerate() {
            bytes[dword] = word.bits.to_le_bytes();
            if word.undefined != 0 {
                let set = (0..size.min(4)).filter(|byte| word.undefined.to_le_bytes()[*byte] != 0);
                undefined_bytes |= set.fold(0, |mask, byte| mask | 1 << (4 * dword + byte));
            }
        }
        let bytes = &bytes.as_flattened()[..size];
        let location = self.locate(Touch::Store, address, size)?;
        if let (Some((position, offset, _)), None) = (location, self.fill)
            && lanes_of(undefined_bytes).any(|byte| self.regions()[position].ignored.get(offset + byte) != Some(&true))
        {
            return undefined("is stored to a buffer");
        }
        match (location, &mut self.regions, self.fill) {
            (None, _, Some(fill)) => self.pages.write(address, bytes, undefined_bytes, fill),
            (Some((position, offset, _)), Regions::Exclusive(regions), _) => {
                regions[position].bytes[offset..offset + size].copy_from_slice(bytes);
                regions[position].was_written = true;
            }
            (Some((position, ..)), Regions::Shared(regions), _) if regions[position].was_written => {
                self.pages.write(address, bytes, 0, &|at, page| regions[position].copy_to(at, page));
            }
            _ => return unsupported("a first store to a buffer while threads share it"),
        }
        Ok(())
    }

    /// Applies the stores of a shared view.
    pub fn commit(regions: &mut [Region], pages: &Pages) {
        pages.for_each_written(|address, bytes| {
            let region = &mut regions[position_of(address)];
            region.bytes[(address - region.base) as usize..][..bytes.len()].copy_from_slice(bytes);
        });
    }
}
