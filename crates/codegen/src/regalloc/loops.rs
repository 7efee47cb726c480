//! The loops of the wave CFG. Each is a range of blocks whose last branches back to its first.

use std::ops::RangeInclusive;

use crate::analysis::AncestorTree;
use crate::mir::Function;

pub(super) struct Loops {
    /// The first and last block of each loop. Number 0 is the function.
    bounds: Vec<(u32, u32)>,
    innermost: Vec<u32>,
    nesting: AncestorTree,
}

impl Loops {
    pub fn new(function: &Function) -> Self {
        let mut bounds = vec![(0, u32::MAX)];
        for (block, index) in function.blocks.iter().zip(0..) {
            bounds.extend(
                block.wave_successors.iter().filter(|&&successor| successor <= index).map(|&header| (header, index)),
            );
        }
        bounds[1..].sort_unstable();
        let mut nesting = AncestorTree::new(bounds.len());
        let (mut current, mut next) = (0, 1);
        let innermost = (0..function.blocks.len() as u32).map(|block| {
            while bounds[current as usize].1 < block {
                current = nesting.parent(current);
            }
            if bounds.get(next as usize).is_some_and(|&(header, _)| header == block) {
                nesting.attach(next, current);
                (current, next) = (next, next + 1);
            }
            current
        });
        Loops { innermost: innermost.collect(), bounds, nesting }
    }

    /// The outermost loop around `block` that starts at or after `first`.
    pub fn outermost_from(&self, block: u32, first: u32) -> Option<RangeInclusive<u32>> {
        self.outermost_within(block, first, u32::MAX)
    }

    /// The outermost loop around `block` that starts at or after `first` and ends before `end`.
    pub fn outermost_within(&self, block: u32, first: u32, end: u32) -> Option<RangeInclusive<u32>> {
        let is_within = |number: u32| self.bounds[number as usize].0 >= first && self.bounds[number as usize].1 < end;
        let (header, latch) =
            self.bounds[self.nesting.highest_accepted(self.innermost[block as usize], is_within)? as usize];
        Some(header..=latch)
    }
}
