//! Where each dword is live.
//!
//! A **point** is a gap in the code: each block has one for what is live into it, one before its first instruction
//! and one after each instruction. A dword occupies
//! the gaps from its definition up to its last use, so a result can take the register of a source that dies.

use std::ops::Range;

use wavelane_isa::OpFlags;

use super::loops::Loops;
use crate::mir::{DwordFlags, File, Function, Opcode, Operand, Run};

/// Exact liveness may visit this many blocks per instruction. After that, a dword is taken to be live from its first
/// definition to its last use, loops included, which keeps the time linear when thousands are live across thousands.
const VISITS_PER_INSTRUCTION: usize = 64;
const NONE: u32 = u32::MAX;
/// How far the point after a block's first instruction is from the block's start.
pub(super) const FIRST_INSTRUCTION: u32 = 2;

/// The points `start..end`. Overlapping segments of the same `value` hold the same bits, and can share a register.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub(crate) struct Segment {
    pub start: u32,
    pub end: u32,
    pub value: u32,
}

/// What liveness needs of the two CFGs, which spilling does not change.
pub(crate) struct Graph {
    /// For the thread and the wave CFG: where each block's predecessors start, and the predecessors.
    predecessors: [(Vec<u32>, Vec<u32>); 2],
    pub(super) loops: Loops,
}

impl Graph {
    pub fn new(function: &Function) -> Self {
        let predecessors = [false, true].map(|on_wave| {
            let edges = || {
                let blocks = function.blocks.iter().zip(0u32..);
                blocks.flat_map(move |(block, from)| {
                    (if on_wave { &block.wave_successors } else { &block.thread_successors })
                        .iter()
                        .map(move |&to| (from, to as usize))
                })
            };
            let mut starts = vec![0; function.blocks.len() + 1];
            edges().for_each(|(_, to)| starts[to] += 1);
            (1..starts.len()).for_each(|index| starts[index] += starts[index - 1]);
            let mut sources = vec![0; starts[function.blocks.len()] as usize];
            for (from, to) in edges() {
                starts[to] -= 1;
                sources[starts[to] as usize] = from;
            }
            (starts, sources)
        });
        Graph { predecessors, loops: Loops::new(function) }
    }

    pub fn predecessors(&self, block: u32, on_wave: bool) -> &[u32] {
        let (starts, sources) = &self.predecessors[usize::from(on_wave)];
        &sources[starts[block as usize] as usize..starts[block as usize + 1] as usize]
    }
}

/// A copy within one register file.
#[derive(Clone, Copy)]
pub(crate) struct Move {
    pub to: Run,
    pub from: Run,
    pub depth: u32,
}

#[derive(Clone, Copy)]
struct DwordLife {
    /// The only segment of a local dword. During the scan, the latest segment of any.
    only: Segment,
    /// Its range of `Liveness::segments` otherwise. During the scan, `first` is its latest piece.
    first: u32,
    count: u32,
}

/// A segment within one block, of a dword that has others.
#[derive(Clone, Copy)]
struct Piece {
    segment: Segment,
    previous: u32,
}

/// How many dwords of each file are live in a block.
#[derive(Clone, Copy, Default)]
pub(crate) struct BlockDemand {
    pub peak: [u32; File::ALL.len()],
    pub at_end: [u32; File::ALL.len()],
}

pub(crate) struct Liveness {
    /// The first point of each block, and then the number of points.
    pub block_starts: Vec<u32>,
    lives: Vec<DwordLife>,
    segments: Vec<Segment>,
    pub moves: Vec<Move>,
    /// The point after each call, at which only callee-saved registers hold anything.
    pub calls: Vec<u32>,
    demands: Vec<BlockDemand>,
    peaks: [u32; File::ALL.len()],
    peaks_across_calls: [u32; File::ALL.len()],
}

impl Liveness {
    pub fn new(function: &Function, graph: &Graph) -> Self {
        let unseen = DwordLife { only: Segment::default(), first: NONE, count: 0 };
        let (block_starts, segments, moves, calls, demands, peaks, peaks_across_calls) = Default::default();
        let mut live = Liveness {
            block_starts,
            lives: vec![unseen; function.dwords.len()],
            segments,
            moves,
            calls,
            demands,
            peaks,
            peaks_across_calls,
        };
        let (pieces, global) = live.scan(function);
        let mut extender = Extender::new(function, graph, &live.block_starts);
        for dword in global {
            let life = &mut live.lives[dword as usize];
            let earlier =
                std::iter::successors(pieces.get(life.first as usize), |piece| pieces.get(piece.previous as usize));
            let first = live.segments.len();
            extender.extend(
                dword,
                std::iter::once(life.only).chain(earlier.map(|piece| piece.segment)),
                &mut live.segments,
            );
            (life.first, life.count) = (first as u32, (live.segments.len() - first) as u32);
        }
        live.measure(function);
        live
    }

    /// Sorted and disjoint; none for a dword that the code does not mention.
    #[inline]
    pub fn segments(&self, dword: usize) -> &[Segment] {
        let life = &self.lives[dword];
        match life.count {
            0 => &std::slice::from_ref(&life.only)[..usize::from(life.only.end != 0)],
            count => &self.segments[life.first as usize..][..count as usize],
        }
    }

    #[inline]
    pub fn is_live_at(&self, dword: usize, point: u32) -> bool {
        let segments = self.segments(dword);
        segments
            .get(segments.partition_point(|segment| segment.end <= point))
            .is_some_and(|segment| segment.start <= point)
    }

    pub fn block_demand(&self, block: usize) -> BlockDemand {
        self.demands[block]
    }

    pub fn point_count(&self) -> u32 {
        self.block_starts[self.block_starts.len() - 1]
    }

    /// The most dwords of `file` that are live at once.
    pub fn peak(&self, file: File) -> u32 {
        self.peaks[file as usize]
    }

    pub fn peak_across_calls(&self, file: File) -> u32 {
        self.peaks_across_calls[file as usize]
    }

    pub fn has_calls(&self) -> bool {
        !self.calls.is_empty()
    }

    /// Finds the segments within blocks. Returns the earlier ones of the dwords that have several, and those dwords.
    fn scan(&mut self, function: &Function) -> (Vec<Piece>, Vec<u32>) {
        let (mut pieces, mut global) = (Vec::new(), Vec::new());
        let mut begin = |life: &mut DwordLife, dword: usize, segment: Segment, is_live_in: bool| {
            if life.count == 0 && (is_live_in || life.only.end != 0) {
                life.count = 1;
                global.push(dword as u32);
            }
            if life.only.end != 0 {
                pieces.push(Piece {
                    segment: Segment { end: life.only.end.min(segment.start), ..life.only },
                    previous: life.first,
                });
                life.first = pieces.len() as u32 - 1;
            }
            life.only = segment;
        };
        let is_variable = |dword: usize| function.dwords[dword].flags.contains(DwordFlags::VARIABLE);
        let mut point = 0;
        for block in &function.blocks {
            let block_start = point;
            self.block_starts.push(block_start);
            point += 1;
            for inst in &block.insts {
                point += 1;
                for dword in inst.used_runs().flat_map(Run::dwords) {
                    let life = &mut self.lives[dword];
                    if life.only.end > block_start {
                        life.only.end = point;
                    } else {
                        let value = if is_variable(dword) { dword as u32 } else { life.only.value };
                        begin(life, dword, Segment { start: block_start, end: point, value }, true);
                    }
                }
                let mut copied = None;
                let mut start = point;
                match (inst.opcode, inst.defs[0], inst.srcs[0]) {
                    (Opcode::Copy, Operand::Run(to), Operand::Run(from)) if to.file() == from.file() => {
                        self.moves.push(Move { to, from, depth: block.depth });
                        copied = Some(from.first()).filter(|&first| !is_variable(first));
                    }
                    (Opcode::Machine(op), ..) if op.info().is(OpFlags::CALL) => self.calls.push(point),
                    (Opcode::Machine(op), ..) => start -= u32::from(function.target.is_early_clobber(op)),
                    _ => {}
                }
                for run in inst.defined_runs() {
                    for (offset, dword) in run.dwords().enumerate() {
                        let value = copied.map_or(dword as u32, |first| self.lives[first + offset].only.value);
                        begin(&mut self.lives[dword], dword, Segment { start, end: point + 1, value }, false);
                    }
                }
            }
            point += 1;
        }
        self.block_starts.push(point);
        (pieces, global)
    }

    fn measure(&mut self, function: &Function) {
        let mut changes = vec![[0i32; File::ALL.len()]; self.point_count() as usize + 1];
        for (dword, data) in function.dwords.iter().enumerate() {
            for segment in self.segments(dword) {
                changes[segment.start as usize][data.file as usize] += 1;
                changes[segment.end as usize][data.file as usize] -= 1;
            }
        }
        let mut calls = self.calls.iter().peekable();
        let higher = |left: [u32; File::ALL.len()], right: [u32; File::ALL.len()]| {
            std::array::from_fn(|file| left[file].max(right[file]))
        };
        let mut demand = [0u32; File::ALL.len()];
        for points in self.block_starts.windows(2) {
            let mut peak = [0; File::ALL.len()];
            for point in points[0]..points[1] {
                demand = std::array::from_fn(|file| demand[file].wrapping_add_signed(changes[point as usize][file]));
                peak = higher(peak, demand);
                if calls.next_if_eq(&&point).is_some() {
                    self.peaks_across_calls = higher(self.peaks_across_calls, demand);
                }
            }
            self.peaks = higher(self.peaks, peak);
            self.demands.push(BlockDemand { peak, at_end: demand });
        }
    }
}

/// Extends a dword's segments from its uses back to its definitions.
struct Extender<'a> {
    function: &'a Function,
    graph: &'a Graph,
    block_starts: &'a [u32],
    /// Where a block starts on the thread CFG: it takes in the blocks of mask code before it, so that ranges stay whole.
    thread_starts: Vec<u32>,
    /// For each block, the last dword that it defines or has live at its start, and the last that is live at its end.
    stops: Vec<u32>,
    live_out: Vec<u32>,
    pieces: Vec<(Segment, u32)>,
    stack: Vec<u32>,
    budget: usize,
}

impl<'a> Extender<'a> {
    fn new(function: &'a Function, graph: &'a Graph, block_starts: &'a [u32]) -> Self {
        let mut start = 0;
        let thread_starts = function.blocks.iter().zip(&block_starts[1..]).map(|(block, &end)| {
            if block.thread_successors.is_empty() { start } else { std::mem::replace(&mut start, end) }
        });
        let unmarked = vec![NONE; function.blocks.len()];
        let budget = block_starts[function.blocks.len()] as usize * VISITS_PER_INSTRUCTION;
        Extender {
            function,
            graph,
            block_starts,
            thread_starts: thread_starts.collect(),
            stops: unmarked.clone(),
            live_out: unmarked,
            pieces: Vec::new(),
            stack: Vec::new(),
            budget,
        }
    }

    /// `pieces` come last first.
    fn extend(&mut self, dword: u32, pieces: impl Iterator<Item = Segment>, segments: &mut Vec<Segment>) {
        let data = self.function.dwords[dword as usize];
        let starts = self.block_starts;
        self.pieces.clear();
        self.pieces
            .extend(pieces.map(|piece| (piece, starts.partition_point(|&start| start <= piece.start) as u32 - 1)));
        self.pieces.reverse();
        let ((first, first_block), (last, last_block)) = (self.pieces[0], self.pieces[self.pieces.len() - 1]);
        let value = if data.flags.contains(DwordFlags::VARIABLE) { dword } else { first.value };
        let is_defined = first.start != starts[first_block as usize];
        let outer_loop = self.graph.loops.outermost_from(last_block, first_block + u32::from(is_defined));
        let blocks = first_block..outer_loop.as_ref().map_or(last_block, |blocks| *blocks.end()) + 1;
        let Some(budget) = self.budget.checked_sub(blocks.len()) else {
            let end = outer_loop.map_or(last.end, |_| starts[blocks.end as usize]);
            return segments.push(Segment { start: first.start, end, value });
        };
        self.budget = budget;
        let on_wave = data.file.lives_on_wave_cfg();
        self.mark_live_out(dword, on_wave, &blocks);

        let own = segments.len();
        let mut pieces = self.pieces.iter().peekable();
        for block in blocks {
            let (start, end) = (starts[block as usize], starts[block as usize + 1]);
            let entry = if on_wave { start } else { self.thread_starts[block as usize] };
            let is_live_out = self.live_out[block as usize] == dword;
            let mut add = |segment: Segment| match segments[own..].last_mut() {
                Some(last) if last.end >= segment.start && last.value == segment.value => last.end = segment.end,
                _ if segment.start < segment.end => segments.push(segment),
                _ => {}
            };
            if is_live_out && pieces.peek().is_none_or(|piece| piece.1 != block) {
                add(Segment { start: entry, end, value });
            }
            while let Some(&(piece, _)) = pieces.next_if(|piece| piece.1 == block) {
                let is_last = pieces.peek().is_none_or(|piece| piece.1 != block);
                add(Segment {
                    start: if piece.start == start { entry } else { piece.start },
                    end: if is_last && is_live_out { end } else { piece.end },
                    ..piece
                });
            }
        }
    }

    /// Blocks before the first mention are left out: a path from there has skipped every definition, so no lane on it
    /// reads the dword.
    fn mark_live_out(&mut self, dword: u32, on_wave: bool, blocks: &Range<u32>) {
        for &(piece, block) in &self.pieces {
            self.stops[block as usize] = dword;
            if piece.start == self.block_starts[block as usize] {
                self.stack.push(block);
            }
        }
        while let Some(block) = self.stack.pop() {
            for &predecessor in
                self.graph.predecessors(block, on_wave).iter().filter(|predecessor| blocks.contains(predecessor))
            {
                self.live_out[predecessor as usize] = dword;
                if std::mem::replace(&mut self.stops[predecessor as usize], dword) != dword {
                    self.stack.push(predecessor);
                }
            }
        }
    }
}
