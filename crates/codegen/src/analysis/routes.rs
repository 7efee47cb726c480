//! Where the wave goes on each edge, given which branches are divergent.
//!
//! The wave always runs the earliest node at which any lane may wait. One sweep over the [`Layout`] keeps the set of
//! such nodes. An edge is **overtaken** when the set holds a node before its target: its lanes wait while others run.
//! Uniformity and the wave transform both read this one result, so they cannot disagree on where lanes meet.
//!
//! Whether an edge out of a cycle is overtaken depends on lanes that left in earlier iterations, by edges later in the
//! order. Such edges are therefore settled when the sweep reaches the cycle's latch.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::EntityRef;

use super::layout::{Cycle, Layout, Node, NodeKind};

#[derive(Clone, Copy, Default)]
struct NodeFacts {
    skip: Option<Node>,
    awaited: bool,
    overtaken: bool,
    join: bool,
    after_divergent_exit: bool,
    divergent: bool,
}

#[derive(Clone, Copy)]
enum Departure {
    Edge(usize),
    Skip,
}

#[derive(Default)]
pub struct Routes {
    nodes: Vec<NodeFacts>,
    wave_targets: Vec<Node>,
    /// Per cycle: the farthest node at which lanes may wait while the cycle goes on.
    farthest_wait: Vec<Option<Node>>,
    waiting: BinaryHeap<Reverse<Node>>,
    /// Departures out of the cycles that the sweep is in, with the nodes they come from, in order.
    unsettled: Vec<(Node, Departure)>,
}

impl Routes {
    /// Forgets the last sweep. Call [`Routes::visit`] for each node in order next.
    pub(super) fn start(&mut self, layout: &Layout) {
        self.nodes.clear();
        self.nodes.resize(layout.node_count(), NodeFacts::default());
        self.wave_targets.resize(layout.edge_count(), Node::ENTRY);
        self.farthest_wait.clear();
        self.farthest_wait.resize(layout.cycle_count(), None);
    }

    pub(super) fn visit(&mut self, layout: &Layout, node: Node, divergent: bool) {
        let cycle = layout.cycle_of(node);
        if self.earliest_wait() == Some(node) {
            self.waiting.pop();
        }
        let is_latch = layout.kind(node) == NodeKind::Latch(cycle);
        if is_latch && self.has_divergent_exit(cycle) {
            self.nodes[node.index()].awaited = true;
        }
        if self.is_awaited(node) {
            self.depart(layout, cycle, node, Departure::Skip);
        }
        if divergent && layout.edges(node).len() > 1 {
            self.nodes[node.index()].divergent = true;
            for &successor in layout.successors(node) {
                self.wait_at(successor);
            }
        }
        for edge in layout.edges(node) {
            match layout.kind(node) {
                NodeKind::Block(_) => self.depart(layout, cycle, node, Departure::Edge(edge)),
                _ => self.wave_targets[edge] = layout.target(edge),
            }
        }
        if is_latch {
            self.leave(layout, cycle);
        }
    }

    /// The node ends in a branch whose lanes may part.
    pub fn is_divergent(&self, node: Node) -> bool {
        self.nodes[node.index()].divergent
    }

    /// Lanes may wait at this node, or it follows a divergent branch: it needs a flow node to set EXEC.
    pub fn is_awaited(&self, node: Node) -> bool {
        self.nodes[node.index()].awaited
    }

    /// Lanes that came by different edges may run this node together.
    pub fn is_join(&self, node: Node) -> bool {
        self.nodes[node.index()].join
    }

    /// Lanes that arrived at different times, by one edge or by several, may run this node together.
    pub fn gathers_lanes(&self, node: Node) -> bool {
        self.is_join(node) || self.nodes[node.index()].after_divergent_exit
    }

    /// Lanes may leave this cycle in different iterations.
    pub fn has_divergent_exit(&self, cycle: Cycle) -> bool {
        self.farthest_wait[cycle.index()].is_some()
    }

    /// The node that the wave runs next when lanes take this edge: its target, unless the edge is overtaken.
    pub fn wave_target(&self, edge: usize) -> Node {
        self.wave_targets[edge]
    }

    /// Where the wave goes if no lane wants this node. `None` if some lane always does.
    pub fn skip_target(&self, node: Node) -> Option<Node> {
        self.nodes[node.index()].skip
    }

    fn earliest_wait(&self) -> Option<Node> {
        self.waiting.peek().map(|earliest| earliest.0)
    }

    fn wait_at(&mut self, node: Node) {
        if !std::mem::replace(&mut self.nodes[node.index()].awaited, true) {
            self.waiting.push(Reverse(node));
        }
    }

    /// Settles a departure from `from` if the wave stays within `cycle`, and otherwise keeps it for the latch.
    fn depart(&mut self, layout: &Layout, cycle: Cycle, from: Node, departure: Departure) {
        let target = match departure {
            Departure::Edge(edge) => Some(layout.target(edge)),
            Departure::Skip => None,
        };
        let next = target.into_iter().chain(self.earliest_wait()).min();
        if cycle != Cycle::FUNCTION && !next.is_some_and(|next| layout.contains(cycle, next)) {
            return self.unsettled.push((from, departure));
        }
        match (departure, target, next) {
            (Departure::Edge(edge), Some(target), Some(next)) => {
                self.wave_targets[edge] = next;
                let facts = &mut self.nodes[target.index()];
                facts.join |= facts.overtaken;
                if next != target {
                    facts.overtaken = true;
                    self.wait_at(target);
                    self.wait_outside(layout, cycle, target);
                }
            }
            _ => self.nodes[from.index()].skip = next,
        }
    }

    fn wait_outside(&mut self, layout: &Layout, cycle: Cycle, target: Node) {
        if !layout.contains(cycle, target) {
            self.nodes[target.index()].after_divergent_exit = true;
            let farthest = &mut self.farthest_wait[cycle.index()];
            *farthest = Some(target).max(*farthest);
        }
    }

    fn leave(&mut self, layout: &Layout, cycle: Cycle) {
        let data = layout.cycle(cycle);
        let farthest_wait = self.farthest_wait[cycle.index()];
        if let Some(target) = farthest_wait {
            self.wait_outside(layout, data.parent, target);
        }
        let inside = self.unsettled.partition_point(|&(from, _)| from < data.header);
        for (from, departure) in self.unsettled.split_off(inside) {
            // A cycle that lanes enter and leave together never runs out of them.
            if farthest_wait.is_some() || data.irreducible || matches!(departure, Departure::Edge(_)) {
                self.depart(layout, data.parent, from, departure);
            }
        }
    }
}
