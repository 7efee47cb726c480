//! Ordinary dominators, by the semi-NCA algorithm.

use cranelift_entity::EntityRef;
use wavelane_ir::{Block, Function, Predecessors};

use super::tree::AncestorTree;

const UNVISITED: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Place {
    parent: Block,
    /// The block's position in the preorder, and the position after the last block that it dominates.
    start: u32,
    end: u32,
}

/// The dominator tree of a function whose blocks are all reachable.
pub struct Dominators {
    preorder: Vec<Block>,
    places: Vec<Place>,
}

impl Dominators {
    pub fn new(function: &Function, predecessors: &Predecessors) -> Self {
        let search = Search::new(function);
        let tree = search.dominator_tree(predecessors);
        let count = search.blocks.len();
        let mut sizes = vec![1; count];
        for number in (1..count).rev() {
            sizes[tree.parent(number as u32) as usize] += sizes[number];
        }
        let root = Place { parent: Block::ENTRY, start: 0, end: count as u32 };
        let mut dominators = Self { preorder: vec![Block::ENTRY; count], places: vec![root; function.block_count()] };
        let mut next_child = vec![1; count];
        for &number in search.postorder.iter().rev().skip(1) {
            let (number, parent) = (number as usize, tree.parent(number) as usize);
            let (start, block) = (next_child[parent], search.blocks[number]);
            let end = start + sizes[number];
            (next_child[parent], next_child[number]) = (end, start + 1);
            dominators.preorder[start as usize] = block;
            dominators.places[block.index()] = Place { parent: search.blocks[parent], start, end };
        }
        dominators
    }

    /// The tree in preorder, with children in reverse postorder. Only edges that close a cycle lead backwards.
    pub fn preorder(&self) -> &[Block] {
        &self.preorder
    }

    /// Whether the edge from `from` to `to` closes a cycle.
    pub fn leads_back(&self, from: Block, to: Block) -> bool {
        self.places[to.index()].start <= self.places[from.index()].start
    }

    /// The immediate dominator. The entry is its own.
    pub fn parent(&self, block: Block) -> Block {
        self.places[block.index()].parent
    }

    #[inline]
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        let Place { start, end, .. } = self.places[dominator.index()];
        (start..end).contains(&self.places[block.index()].start)
    }
}

/// A depth-first search, which numbers the blocks in the order that it finds them.
struct Search {
    blocks: Vec<Block>,
    numbers: Vec<u32>,
    parents: Vec<u32>,
    postorder: Vec<u32>,
}

impl Search {
    fn new(function: &Function) -> Self {
        let count = function.block_count();
        let mut search = Self {
            blocks: Vec::with_capacity(count),
            numbers: vec![UNVISITED; count],
            parents: Vec::with_capacity(count),
            postorder: Vec::with_capacity(count),
        };
        let mut stack = vec![(search.find(Block::ENTRY, 0), function.successors(Block::ENTRY).iter())];
        while let Some((number, successors)) = stack.last_mut() {
            match successors.rfind(|successor| search.numbers[successor.index()] == UNVISITED) {
                Some(&next) => {
                    let found = search.find(next, *number);
                    stack.push((found, function.successors(next).iter()));
                }
                None => {
                    search.postorder.push(*number);
                    stack.pop();
                }
            }
        }
        search
    }

    fn find(&mut self, block: Block, parent: u32) -> u32 {
        self.numbers[block.index()] = self.blocks.len() as u32;
        self.blocks.push(block);
        self.parents.push(parent);
        self.numbers[block.index()]
    }

    /// A block's dominator is the common ancestor of its parent in the search and its semidominator.
    fn dominator_tree(&self, predecessors: &Predecessors) -> AncestorTree {
        let count = self.blocks.len();
        let mut semidominators = self.parents.clone();
        // For a finished block: a farther ancestor, and the least semidominator on the way there.
        let (mut ancestors, mut least) = (self.parents.clone(), self.parents.clone());
        let mut path = Vec::new();
        for number in (1..count).rev() {
            for predecessor in predecessors.of(self.blocks[number]) {
                let source = self.numbers[predecessor.index()] as usize;
                let mut candidate = source as u32;
                if source > number {
                    let mut top = source;
                    while ancestors[top] as usize > number {
                        path.push(top);
                        top = ancestors[top] as usize;
                    }
                    while let Some(below) = path.pop() {
                        (least[below], ancestors[below]) = (least[below].min(least[top]), ancestors[top]);
                        top = below;
                    }
                    candidate = least[source];
                }
                semidominators[number] = semidominators[number].min(candidate);
            }
            least[number] = semidominators[number];
        }
        let mut tree = AncestorTree::new(count);
        for (number, (&parent, &semidominator)) in (0..).zip(self.parents.iter().zip(&semidominators)).skip(1) {
            tree.attach(number, tree.common_ancestor(parent, semidominator));
        }
        tree
    }
}
