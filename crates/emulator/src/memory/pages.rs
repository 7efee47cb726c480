//! Memory that comes into being page by page, and records what is read and written.
//!
//! It serves as a thread's private view of the buffers, and as the unbounded memory of a run on generated inputs.

use rustc_hash::FxHashMap;

use crate::registers::{lanes_of, low_bits};

/// Gives memory its contents on first touch: fills the bytes that begin at an address.
pub type Fill<'a> = &'a (dyn Fn(u64, &mut [u8]) + Sync);

/// Small enough that scattered accesses stay cheap; a multiple of 64.
const PAGE_BYTES: usize = 256;

/// One bit for each byte of a page.
#[derive(Clone, Copy, Default)]
struct ByteSet([u64; PAGE_BYTES / 64]);

impl ByteSet {
    /// Adds or removes at most 64 bytes.
    #[inline]
    fn set(&mut self, start: usize, count: usize, present: bool) {
        let bits = u128::from(low_bits(count as u32)) << (start % 64);
        for (word, bits) in self.0[start / 64..].iter_mut().zip([bits as u64, (bits >> 64) as u64]) {
            *word = if present { *word | bits } else { *word & !bits };
        }
    }

    fn contains(&self, byte: usize) -> bool {
        self.0[byte / 64] >> (byte % 64) & 1 != 0
    }

    fn iter(self) -> impl Iterator<Item = usize> {
        self.0.into_iter().enumerate().flat_map(|(index, word)| lanes_of(word).map(move |bit| 64 * index + bit))
    }

    fn meets(&self, other: &Self) -> bool {
        self.0.iter().zip(other.0).any(|(ours, theirs)| ours & theirs != 0)
    }
}

struct Page {
    address: u64,
    bytes: [u8; PAGE_BYTES],
    touched: ByteSet,
    written: ByteSet,
    undefined: ByteSet,
}

/// Consecutive bytes that a kernel wrote, as it left them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WrittenBytes {
    pub address: u64,
    pub bytes: Vec<u8>,
    /// False if the bytes come from a register never written, so that any value is right.
    pub defined: bool,
}

#[derive(Default)]
pub(crate) struct Pages {
    pages: Vec<Page>,
    positions: FxHashMap<u64, usize>,
    /// The position of the page last used.
    recent: usize,
}

impl Pages {
    /// The memory that these pages take.
    pub fn footprint(&self) -> usize {
        self.pages.len() * size_of::<Page>()
    }

    /// Calls `visit` with each page of an access, the offset into it and the part of the access that lies there.
    #[inline]
    fn touch(
        &mut self,
        address: u64,
        size: usize,
        fill: Fill,
        mut visit: impl FnMut(&mut Page, usize, std::ops::Range<usize>),
    ) {
        let mut done = 0;
        while done < size {
            let at = address.wrapping_add(done as u64);
            let start = at as usize % PAGE_BYTES;
            let count = (size - done).min(PAGE_BYTES - start);
            let page = self.page(at - start as u64, fill);
            page.touched.set(start, count, true);
            visit(page, start, done..done + count);
            done += count;
        }
    }

    #[inline]
    fn page(&mut self, address: u64, fill: Fill) -> &mut Page {
        if self.pages.get(self.recent).is_none_or(|page| page.address != address) {
            self.recent = *self.positions.entry(address).or_insert_with(|| {
                let (mut bytes, none) = ([0; PAGE_BYTES], ByteSet::default());
                fill(address, &mut bytes);
                self.pages.push(Page { address, bytes, touched: none, written: none, undefined: none });
                self.pages.len() - 1
            });
        }
        &mut self.pages[self.recent]
    }

    pub fn read(&mut self, address: u64, bytes: &mut [u8], fill: Fill) {
        self.touch(address, bytes.len(), fill, |page, start, part| {
            bytes[part.clone()].copy_from_slice(&page.bytes[start..start + part.len()]);
        });
    }

    /// Writes `bytes`; bit `n` of `undefined` says that byte `n` is.
    pub fn write(&mut self, address: u64, bytes: &[u8], undefined: u64, fill: Fill) {
        self.touch(address, bytes.len(), fill, |page, start, part| {
            page.bytes[start..start + part.len()].copy_from_slice(&bytes[part.clone()]);
            page.written.set(start, part.len(), true);
            page.undefined.set(start, part.len(), false);
            for byte in lanes_of(undefined >> part.start & low_bits(part.len() as u32)) {
                page.undefined.set(start + byte, 1, true);
            }
        });
    }

    /// Whether one of `views` wrote a byte that another read or wrote.
    pub fn conflict(views: &[Self]) -> bool {
        let mut earlier: FxHashMap<u64, (ByteSet, ByteSet)> = FxHashMap::default();
        views.iter().flat_map(|view| &view.pages).any(|page| {
            let (touched, written) = earlier.entry(page.address).or_default();
            let conflicts = page.written.meets(touched) || page.touched.meets(written);
            touched.0.iter_mut().zip(page.touched.0).for_each(|(all, more)| *all |= more);
            written.0.iter_mut().zip(page.written.0).for_each(|(all, more)| *all |= more);
            conflicts
        })
    }

    /// Visits the written bytes with their addresses, in no order: whole pages at once, and the rest one by one.
    pub fn for_each_written(&self, mut visit: impl FnMut(u64, &[u8])) {
        for page in &self.pages {
            if page.written.0.iter().all(|&word| word == u64::MAX) {
                visit(page.address, &page.bytes);
                continue;
            }
            page.written.iter().for_each(|byte| visit(page.address + byte as u64, &page.bytes[byte..=byte]));
        }
    }

    /// Everything written, by address, in runs that are as long as possible.
    pub fn written(&self) -> Vec<WrittenBytes> {
        let mut pages: Vec<&Page> = self.pages.iter().collect();
        pages.sort_unstable_by_key(|page| page.address);
        let mut runs: Vec<WrittenBytes> = Vec::new();
        for page in pages {
            for byte in page.written.iter() {
                let (address, defined) = (page.address + byte as u64, !page.undefined.contains(byte));
                match runs.last_mut() {
                    Some(run) if run.defined == defined && run.address + run.bytes.len() as u64 == address => {
                        run.bytes.push(page.bytes[byte]);
                    }
                    _ => runs.push(WrittenBytes { address, bytes: vec![page.bytes[byte]], defined }),
                }
            }
        }
        runs
    }
}
