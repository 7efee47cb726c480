//! The nest of cycles in a control-flow graph, as LLVM defines it.

use cranelift_entity::EntityRef;

use crate::{Block, Function, Predecessors};

const UNREACHED: u32 = u32::MAX;

/// A depth-first search from the entry.
pub(crate) struct Search {
    /// The reachable blocks in preorder.
    pub order: Vec<Block>,
    /// For each block, its position in `order`.
    pub number: Vec<u32>,
    /// For each position, that of the parent in the search tree.
    pub parent: Vec<u32>,
    /// For each position, the first one past its descendants.
    pub end: Vec<u32>,
}

impl Search {
    pub fn new(function: &Function) -> Self {
        let count = function.block_count();
        let (order, parent) = (Vec::with_capacity(count), Vec::with_capacity(count));
        let mut search = Self { order, number: vec![UNREACHED; count], parent, end: Vec::new() };
        let mut pending = vec![(Block::ENTRY, 0)];
        while let Some((block, parent)) = pending.pop() {
            if search.number[block.index()] == UNREACHED {
                let number = search.order.len() as u32;
                search.number[block.index()] = number;
                search.order.push(block);
                search.parent.push(parent);
                pending.extend(function.successors(block).iter().rev().map(|&successor| (successor, number)));
            }
        }
        search.end = (1..=search.order.len() as u32).collect();
        for position in (1..search.order.len()).rev() {
            let parent = search.parent[position] as usize;
            search.end[parent] = search.end[parent].max(search.end[position]);
        }
        search
    }

    pub fn position(&self, block: Block) -> Option<usize> {
        Some(self.number[block.index()]).filter(|&number| number != UNREACHED).map(|number| number as usize)
    }

    fn is_ancestor(&self, ancestor: Block, block: Block) -> bool {
        let start = self.number[ancestor.index()];
        (start..self.end[start as usize]).contains(&self.number[block.index()])
    }
}

/// The cycles of a function, each named by its header: the block of it that a depth-first search meets first.
///
/// The compiler has an analysis of its own, so that the interpreter, which uses this one, can judge it.
#[derive(Clone, Debug)]
pub struct Cycles {
    reverse_postorder: Vec<Block>,
    is_header: Vec<bool>,
    /// For each block, the header of the innermost cycle around it, apart from one that it heads.
    enclosing: Vec<Option<Block>>,
}

impl Cycles {
    pub fn new(function: &Function) -> Self {
        let (search, predecessors) = (Search::new(function), Predecessors::new(function));
        let count = function.block_count();
        let mut positions: Vec<usize> = (0..search.order.len()).collect();
        positions.sort_by_key(|&position| std::cmp::Reverse(search.end[position]));
        let reverse_postorder = positions.into_iter().map(|position| search.order[position]).collect();
        let mut cycles = Self { reverse_postorder, is_header: vec![false; count], enclosing: vec![None; count] };
        // Union-find: leads from a block to the header of the outermost cycle found so far around it.
        let mut outermost: Vec<Block> = function.blocks().collect();
        // For each header, the blocks outside its cycle that branch into it.
        let mut entering: Vec<Vec<Block>> = vec![Vec::new(); count];
        let mut pending = Vec::new();
        for &header in search.order.iter().rev() {
            let sources = predecessors.of(header);
            if !sources.iter().any(|&source| search.is_ancestor(header, source)) {
                continue;
            }
            cycles.is_header[header.index()] = true;
            pending.extend_from_slice(sources);
            while let Some(mut block) = pending.pop() {
                if !search.is_ancestor(header, block) {
                    entering[header.index()].push(block);
                    continue;
                }
                while outermost[block.index()] != block {
                    outermost[block.index()] = outermost[outermost[block.index()].index()];
                    block = outermost[block.index()];
                }
                if block != header {
                    (outermost[block.index()], cycles.enclosing[block.index()]) = (header, Some(header));
                    match cycles.is_header[block.index()] {
                        true => pending.extend(std::mem::take(&mut entering[block.index()])),
                        false => pending.extend_from_slice(predecessors.of(block)),
                    }
                }
            }
        }
        cycles
    }

    /// The reachable blocks, in the reverse postorder of the search that chose the headers.
    pub fn reverse_postorder(&self) -> &[Block] {
        &self.reverse_postorder
    }

    pub fn is_header(&self, block: Block) -> bool {
        self.is_header[block.index()]
    }

    /// The header of the innermost cycle around `block`, not counting one that it heads.
    pub fn enclosing_header(&self, block: Block) -> Option<Block> {
        self.enclosing[block.index()]
    }

    /// The header of the innermost cycle that holds `block`.
    pub fn innermost_header(&self, block: Block) -> Option<Block> {
        if self.is_header(block) { Some(block) } else { self.enclosing_header(block) }
    }

    /// Whether the cycle of `header` holds `block`. Takes time in proportion to the depth of `block`.
    pub fn contains(&self, header: Block, block: Block) -> bool {
        std::iter::successors(Some(block), |&inner| self.enclosing_header(inner)).any(|outer| outer == header)
    }
}
