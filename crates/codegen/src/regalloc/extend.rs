//! Extends the segments that a dword has in single blocks along the CFG, from its uses back to its definitions.

use super::liveness::{Graph, Segment};
use crate::mir::{DwordFlags, File, Function};

/// Exact liveness may visit this many blocks per instruction, for the scalar and for the vector registers. After that a
/// dword is taken to be live from its first definition to its last use, loops included. This keeps the time linear when
/// thousands are live across thousands of blocks, and nearly all are spilled anyway.
const VISITS_PER_INSTRUCTION: usize = 48;
const NONE: u32 = u32::MAX;

pub(super) struct Extender<'a> {
    function: &'a Function,
    graph: &'a Graph,
    block_starts: &'a [u32],
    /// Where a block starts on the thread CFG: it takes in the blocks of mask code before it, so that ranges stay whole.
    thread_starts: Vec<u32>,
    /// For each block, the last dword that was live anywhere in it, and the last that was live at its end.
    touched: Vec<u32>,
    live_out: Vec<u32>,
    /// The current dword's segments within blocks, with those blocks.
    pieces: Vec<(Segment, u32)>,
    /// The blocks in which the current dword is live.
    blocks: Vec<u32>,
    stack: Vec<u32>,
    budgets: [usize; 2],
}

impl<'a> Extender<'a> {
    pub fn new(function: &'a Function, graph: &'a Graph, block_starts: &'a [u32]) -> Self {
        let mut start = 0;
        let ends = function.blocks.iter().zip(&block_starts[1..]);
        let thread_starts = ends
            .map(
                |(block, &end)| {
                    if block.thread_successors.is_empty() { start } else { std::mem::replace(&mut start, end) }
                },
            )
            .collect();
        let unmarked = vec![NONE; function.blocks.len()];
        let budgets = [block_starts[function.blocks.len()] as usize * VISITS_PER_INSTRUCTION; 2];
        let (pieces, blocks, stack) = Default::default();
        Extender {
            function,
            graph,
            block_starts,
            thread_starts,
            touched: unmarked.clone(),
            live_out: unmarked,
            pieces,
            blocks,
            stack,
            budgets,
        }
    }

    /// Appends the dword's segments. `pieces` come last first, each with its block.
    pub fn extend(&mut self, dword: u32, pieces: impl Iterator<Item = (Segment, u32)>, segments: &mut Vec<Segment>) {
        let (data, starts) = (self.function.dwords[dword as usize], self.block_starts);
        self.pieces.clear();
        self.pieces.extend(pieces);
        self.pieces.reverse();
        let ((first, first_block), (last, last_block)) = (self.pieces[0], self.pieces[self.pieces.len() - 1]);
        let (is_variable, on_wave) = (data.flags.contains(DwordFlags::VARIABLE), data.file.lives_on_wave_cfg());
        let value = if is_variable { dword } else { first.value };
        // A variable that is written for lanes on their way out of a loop must last while the others go round again.
        let left_loop =
            (is_variable && on_wave).then(|| self.graph.loops.outermost_within(first_block, 0, last_block)).flatten();
        let earliest = left_loop.map_or(first_block, |blocks| *blocks.start());
        let side = usize::from(data.file == File::Scalar);
        if self.budgets[side] == 0 {
            let is_defined = first.start != starts[first_block as usize];
            let outer_loop = self.graph.loops.outermost_from(last_block, first_block + u32::from(is_defined));
            let end = outer_loop.map_or(last.end, |blocks| starts[*blocks.end() as usize + 1]);
            let start = if earliest < first_block { starts[earliest as usize] } else { first.start };
            return segments.push(Segment { start, end, value });
        }
        self.find_live_blocks(dword, on_wave, earliest);
        self.budgets[side] = self.budgets[side].saturating_sub(self.blocks.len());

        let own = segments.len();
        let mut add = |segment: Segment| match segments[own..].last_mut() {
            Some(last) if last.end >= segment.start && last.value == segment.value => last.end = segment.end,
            _ if segment.start < segment.end => segments.push(segment),
            _ => {}
        };
        let mut pieces = self.pieces.iter().peekable();
        for &block in &self.blocks {
            let (start, end) = (starts[block as usize], starts[block as usize + 1]);
            let entry = if on_wave { start } else { self.thread_starts[block as usize] };
            if pieces.peek().is_none_or(|piece| piece.1 != block) {
                add(Segment { start: entry, end, value });
            }
            while let Some(&(piece, _)) = pieces.next_if(|piece| piece.1 == block) {
                let reaches_end =
                    self.live_out[block as usize] == dword && pieces.peek().is_none_or(|piece| piece.1 != block);
                add(Segment {
                    start: if piece.start == start { entry } else { piece.start },
                    end: if reaches_end { end } else { piece.end },
                    ..piece
                });
            }
        }
    }

    /// Blocks before `first_block` are left out: a path from there has skipped every definition, so no lane on it
    /// reads the dword.
    fn find_live_blocks(&mut self, dword: u32, on_wave: bool, first_block: u32) {
        self.blocks.clear();
        for &(piece, block) in &self.pieces {
            if std::mem::replace(&mut self.touched[block as usize], dword) != dword {
                self.blocks.push(block);
            }
            if piece.start == self.block_starts[block as usize] {
                self.stack.push(block);
            }
        }
        let mut last_block = self.blocks[self.blocks.len() - 1];
        while let Some(block) = self.stack.pop() {
            for &predecessor in self.graph.predecessors(block, on_wave).iter().filter(|&&block| block >= first_block) {
                self.live_out[predecessor as usize] = dword;
                if std::mem::replace(&mut self.touched[predecessor as usize], dword) != dword {
                    last_block = last_block.max(predecessor);
                    self.blocks.push(predecessor);
                    self.stack.push(predecessor);
                }
            }
        }
        // Reading the marks in order beats sorting, unless they are sparse.
        if ((last_block - first_block) as usize) < 8 * self.blocks.len() {
            self.blocks.clear();
            self.blocks.extend((first_block..=last_block).filter(|&block| self.touched[block as usize] == dword));
        } else {
            self.blocks.sort_unstable();
        }
    }
}
