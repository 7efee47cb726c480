//! Memory in which every address exists, and gets its contents at first touch.

use std::collections::BTreeMap;

use crate::memory::Region;

/// Fills the bytes that begin at an address. It is called for aligned blocks of 256.
pub type Fill<'a> = &'a dyn Fn(u64, &mut [u8]);

const PAGE_BYTES: usize = 256;
const MAX_PAGES: usize = 1 << 19;
const MAX_ACCESS_BYTES: u64 = 1 << 24;

/// A run of bytes that a kernel stored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WrittenBytes {
    pub address: u64,
    pub bytes: Vec<u8>,
    /// Parallel to `bytes`.
    pub undefined_bits: Vec<u8>,
}

struct Page {
    bytes: [u8; PAGE_BYTES],
    undefined: [u8; PAGE_BYTES],
    is_written: [bool; PAGE_BYTES],
}

/// An access may span pages, so it works on a copy, the window, which is written back before the next one.
pub struct Generated<'a> {
    fill: Fill<'a>,
    pages: BTreeMap<u64, Box<Page>>,
    window: Region,
    /// Where the window belongs, if it has to be written back.
    changed_at: Option<u64>,
}

impl<'a> Generated<'a> {
    pub fn new(fill: Fill<'a>) -> Self {
        Self { fill, pages: BTreeMap::new(), window: Region::default(), changed_at: None }
    }

    /// The page of `address`, and its offset there.
    fn page(&mut self, address: u64) -> (&mut Page, usize) {
        let offset = address as usize % PAGE_BYTES;
        let page = self.pages.entry(address - offset as u64).or_insert_with_key(|&start| {
            let mut page = Page { bytes: [0; _], undefined: [0; _], is_written: [false; _] };
            (self.fill)(start, &mut page.bytes);
            Box::new(page)
        });
        (page, offset)
    }

    pub fn has_room_for(&self, size: u64) -> bool {
        size <= MAX_ACCESS_BYTES && self.pages.len() < MAX_PAGES
    }

    /// A region of just the `size` bytes at `address`.
    pub fn window(&mut self, address: u64, size: u64, writes: bool) -> &mut Region {
        self.write_back();
        self.window.renew(0, size as usize);
        for (index, address) in (address..address + size).enumerate() {
            let (page, offset) = self.page(address);
            (self.window.bytes[index], self.window.undefined[index]) = (page.bytes[offset], page.undefined[offset]);
        }
        self.changed_at = writes.then_some(address);
        &mut self.window
    }

    fn write_back(&mut self) {
        let Some(start) = self.changed_at.take() else { return };
        for (index, address) in (0..self.window.bytes.len()).zip(start..) {
            let (byte, undefined) = (self.window.bytes[index], self.window.undefined[index]);
            let (page, offset) = self.page(address);
            (page.bytes[offset], page.undefined[offset], page.is_written[offset]) = (byte, undefined, true);
        }
    }

    /// Everything written, by address, in runs that are as long as possible.
    pub fn into_written(mut self) -> Vec<WrittenBytes> {
        self.write_back();
        let mut runs: Vec<WrittenBytes> = Vec::new();
        for (start, page) in self.pages {
            for (offset, address) in (0..PAGE_BYTES).zip(start..).filter(|&(offset, _)| page.is_written[offset]) {
                let run = match runs.last_mut() {
                    Some(run) if run.address + run.bytes.len() as u64 == address => run,
                    _ => runs.push_mut(WrittenBytes { address, bytes: Vec::new(), undefined_bits: Vec::new() }),
                };
                run.bytes.push(page.bytes[offset]);
                run.undefined_bits.push(page.undefined[offset]);
            }
        }
        runs
    }
}
