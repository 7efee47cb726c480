//! Runs a pass that inserts fixes forward over the control-flow graph, until no block's entry state grows.
//!
//! Entry states and prefixes only ever grow, so this ends, and each block's last walk saw every path into it.
//! A block outside loops is walked once.

use super::Function;
use std::ops::Range;
use wavelane_isa::OpFlags;
use wavelane_isa::hazards::is_joined_to_next;

/// A pass's state at one point of the code.
pub(super) trait Walk {
    /// The same at a block's entry, in a compact form. The default has nothing outstanding.
    type Entry: Default;

    fn enter(&mut self, entry: &Self::Entry);

    /// Adds the current state to `entry`, and returns whether that changed it.
    fn join_into(&self, entry: &mut Self::Entry) -> bool;

    /// Adds what all of `group` needs to the prefix of its first instruction, and steps over that prefix.
    /// The instruction there may be exchanged for a later one before `movable_end`.
    fn prepare(&mut self, function: &mut Function, group: Range<usize>, movable_end: usize);

    /// Steps over an instruction.
    fn issue(&mut self, function: &Function, index: usize);

    /// Called where control falls into `block`.
    fn fall_into(&mut self, _function: &mut Function, _block: usize) {}
}

/// The buffers of a run.
#[derive(Default)]
pub(super) struct Flow<Entry> {
    entries: Vec<Entry>,
    /// One bit for each block that must be walked, or walked again.
    stale: Vec<u64>,
}

impl<Entry: Default> Flow<Entry> {
    pub fn run(&mut self, function: &mut Function, walk: &mut impl Walk<Entry = Entry>, first_entry: Entry) {
        let blocks = function.block_count();
        self.entries.clear();
        self.entries.push(first_entry);
        self.entries.resize_with(blocks, Entry::default);
        self.stale.clear();
        self.stale.resize(blocks.div_ceil(64), 0);
        for block in 0..blocks {
            self.walk_block(function, walk, block, block);
        }
        while self.stale.iter().any(|&word| word != 0) {
            for word in 0..self.stale.len() {
                while self.stale[word] != 0 {
                    let block = word * 64 + self.stale[word].trailing_zeros() as usize;
                    self.stale[word] &= self.stale[word] - 1;
                    self.walk_block(function, walk, block, blocks);
                }
            }
        }
    }

    /// The blocks up to `last_walked` have been walked before, or are being walked.
    fn walk_block(
        &mut self,
        function: &mut Function,
        walk: &mut impl Walk<Entry = Entry>,
        block: usize,
        last_walked: usize,
    ) {
        let range = function.code.block(block);
        let terminators = function.terminators(block);
        // Later walks must find the instructions where the states of other blocks say that they are.
        let movable_end = if block == last_walked { terminators.start } else { 0 };
        walk.enter(&self.entries[block]);
        let mut index = range.start;
        while index < range.end {
            let end = index + 1 + usize::from(is_joined_to_next(&function.code.insts[index]));
            // The first terminator takes the fixes of all. A later one gets its own only against an earlier one.
            let group_end = if terminators.contains(&index) { terminators.end } else { end };
            walk.prepare(function, index..group_end, movable_end);
            (index..end).for_each(|member| walk.issue(function, member));
            if let Some(target) = function.branch_target(index) {
                self.join(walk, target, last_walked);
            }
            index = end;
        }
        let leaves = function.code.insts[range].last().is_some_and(|last| last.info().is(OpFlags::NO_FALLTHROUGH));
        if !leaves && block + 1 < function.block_count() {
            walk.fall_into(function, block + 1);
            self.join(walk, block + 1, last_walked);
        }
    }

    fn join(&mut self, walk: &impl Walk<Entry = Entry>, block: usize, last_walked: usize) {
        if walk.join_into(&mut self.entries[block]) && block <= last_walked {
            self.stale[block / 64] |= 1 << (block % 64);
        }
    }
}
