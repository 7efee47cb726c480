//! What unoptimized loops need: rotation, unrolling, and the hoisting of invariant code.

mod counters;
mod hoisting;
mod rotation;
mod unrolling;

use wavelane_ir::{Block, EntityRef};

pub(super) use self::counters::bound_counters;
pub(super) use self::hoisting::hoist_invariants;
pub(super) use self::rotation::rotate;
pub(super) use self::unrolling::{Extent, unroll};
use super::graph::Graph;
use crate::analysis::{Cycle, Layout, Node};

/// A reducible cycle that is entered from one block.
#[derive(Clone, Copy)]
pub(super) struct Loop<'a> {
    layout: &'a Layout,
    cycle: Cycle,
    pub header: Block,
    /// The header's predecessor outside the loop, which may have other successors.
    pub entry: Block,
}

impl<'a> Loop<'a> {
    pub fn new(layout: &'a Layout, graph: &Graph, cycle: Cycle) -> Option<Self> {
        let data = layout.cycle(cycle);
        let header = layout.block(data.header).filter(|_| !data.irreducible && cycle != Cycle::FUNCTION)?;
        let found = Self { layout, cycle, header, entry: header };
        let mut entries = graph.predecessors.of(header).iter().filter(|&&source| !found.contains(source));
        let entry = *entries.next()?;
        entries.next().is_none().then_some(Self { entry, ..found })
    }

    pub fn contains(&self, block: Block) -> bool {
        self.layout.node_of(block).is_some_and(|node| self.layout.contains(self.cycle, node))
    }

    /// Whether it has no cycle inside it.
    pub fn is_innermost(&self) -> bool {
        self.nodes().rev().skip(1).all(|node| self.layout.block(node).is_some())
    }

    fn nodes(&self) -> impl DoubleEndedIterator<Item = Node> + use<> {
        let data = self.layout.cycle(self.cycle);
        (data.header.index()..=data.latch.index()).map(Node::new)
    }

    /// The blocks, header first, each after its dominators.
    pub fn blocks(&self) -> impl Iterator<Item = Block> + use<'a> {
        let layout = self.layout;
        self.nodes().filter_map(|node| layout.block(node))
    }
}
