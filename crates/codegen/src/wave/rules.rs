//! Chooses the cheapest way for each flow node to find its lanes.
//!
//! Two nodes are in one **class** if they run with the same lanes in each iteration of their cycle: one dominates the
//! other and no edge between them leads past it. Whole-function post-dominance would be wrong here, since a `continue`
//! between the two brings its lanes to the second only in a later iteration. A class saves EXEC at most once.

use cranelift_entity::EntityRef;

use super::NodeCode;
use crate::analysis::{Layout, Node, NodeKind, Routes};

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub(super) enum Rule {
    /// Not a flow node: EXEC is right already.
    #[default]
    Uniform,
    /// Nothing reads EXEC before the next flow node or the end of the kernel.
    Unneeded,
    /// The lanes of its dominator's class: `EXEC = saved`.
    Restore,
    /// The lanes of its dominator's class, less some.
    Complement(Bypass),
    /// The wave arrives with some of its lanes, or with none: `EXEC |= waiting`. With nobody waiting, this is a mere
    /// narrowing at the branch before it.
    Rejoin,
    /// The wave may arrive with other lanes, so all of its own wait in a mask: `EXEC = waiting`.
    Resume,
}

/// Where to find the lanes that pass a node by.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Bypass {
    /// The wave arrives with exactly those: the end of a `then` arm.
    Exec,
    /// They took the other edge of this divergent branch, the node's only predecessor.
    OtherEdge(Node),
    /// They waited at this node, the other exit of a cycle with two.
    OtherExit(Node),
}

#[derive(Clone, Copy, Default)]
pub(super) struct NodePlan {
    pub rule: Rule,
    /// The first node of its class.
    pub class: Node,
    /// The class's EXEC is saved at the end of this node.
    pub saves: bool,
    /// For the first node of a class: some member saves EXEC.
    pub class_saves: bool,
}

/// The ways into a node.
#[derive(Clone, Copy, Default)]
struct Arrivals {
    edges: u32,
    last_source: Node,
    /// Edges on which the wave goes straight here with their lanes.
    carried: u32,
    /// Edges to later nodes on which the wave comes here first.
    foreign: u32,
    last_foreign: Node,
}

/// The two farthest targets of a set of edges.
#[derive(Clone, Copy, Default)]
struct Reach([Node; 2]);

impl Reach {
    fn add(&mut self, target: Node) {
        let [first, second] = self.0;
        self.0 = [first.max(target), second.max(first.min(target))];
    }

    fn merge(&mut self, other: Reach) {
        other.0.into_iter().for_each(|target| self.add(target));
    }

    /// How many of the edges lead past `node`, counting no higher than two.
    fn past(self, node: Node) -> usize {
        self.0.iter().filter(|&&target| target > node).count()
    }
}

pub(super) struct Plan {
    nodes: Vec<NodePlan>,
}

impl std::ops::Index<Node> for Plan {
    type Output = NodePlan;

    fn index(&self, node: Node) -> &NodePlan {
        &self.nodes[node.index()]
    }
}

impl Plan {
    pub fn new(layout: &Layout, routes: &Routes, code: &[NodeCode], is_kernel: bool) -> Self {
        let mut plan = Plan { nodes: vec![NodePlan::default(); layout.node_count()] };
        let bypassing = plan.find_classes(layout);
        let arrivals = count_arrivals(layout, routes);
        let idle = plan.find_idle_nodes(layout, routes, code, is_kernel);
        for node in layout.nodes().filter(|&node| routes.is_awaited(node)) {
            let arrived = arrivals[node.index()];
            let rule = match plan.complement(layout, routes, node, &arrivals, &bypassing, &idle) {
                _ if idle[node.index()] => Rule::Unneeded,
                _ if plan[node].class != node => Rule::Restore,
                _ if arrived.edges == arrived.carried && arrived.foreign == 0 => Rule::Rejoin,
                Some(bypass) => Rule::Complement(bypass),
                None if arrived.foreign == 0 && arrived.carried > 0 => Rule::Rejoin,
                None => Rule::Resume,
            };
            plan.nodes[node.index()].rule = rule;
            if matches!(rule, Rule::Restore | Rule::Complement(_)) {
                let saver = layout.anchor(node);
                let class = plan[saver].class;
                if !std::mem::replace(&mut plan.nodes[class.index()].class_saves, true) {
                    plan.nodes[saver.index()].saves = true;
                }
            }
        }
        plan
    }

    /// Returns, for each node, the farthest targets of the edges between its dominator and itself.
    fn find_classes(&mut self, layout: &Layout) -> Vec<Reach> {
        let mut own = vec![Reach::default(); layout.node_count()];
        for (node, _) in layout.blocks() {
            layout.successors(node).iter().for_each(|&target| own[node.index()].add(target));
        }
        let mut region = own.clone();
        for node in layout.nodes().skip(1).rev() {
            let reach = region[node.index()];
            region[layout.dominator(node).index()].merge(reach);
        }
        // From here on a dominator's entry also covers its children so far.
        let mut before = vec![Reach::default(); layout.node_count()];
        for node in layout.nodes().skip(1) {
            let dominator = layout.dominator(node);
            before[node.index()] = own[dominator.index()];
            own[dominator.index()].merge(region[node.index()]);
            let last = if let NodeKind::Enter(cycle) = layout.kind(node) { layout.cycle(cycle).latch } else { node };
            let same_lanes = before[node.index()].past(last) == 0 && self.can_save_dominator(layout, node);
            self.nodes[node.index()].class = if same_lanes { self[dominator].class } else { node };
        }
        before
    }

    /// Whether the lanes of the node's dominator, in the node's own iteration, are ever all in EXEC.
    fn can_save_dominator(&self, layout: &Layout, node: Node) -> bool {
        let dominator = layout.dominator(node);
        layout.cycle_of(dominator) == layout.cycle_of(node) && !layout.is_irreducible_enter(self[dominator].class)
    }

    /// The empty nodes after which nothing reads EXEC before it is set anew.
    fn find_idle_nodes(&self, layout: &Layout, routes: &Routes, code: &[NodeCode], is_kernel: bool) -> Vec<bool> {
        let mut idle = vec![false; layout.node_count()];
        idle[layout.exit().index()] = is_kernel;
        for (node, _) in layout.blocks().rev() {
            if let (&[next], NodeCode { body, contributions, .. }) = (layout.successors(node), &code[node.index()]) {
                let restores = routes.is_awaited(next) && self[next].class != next;
                idle[node.index()] = body.is_empty() && contributions.is_empty() && (idle[next.index()] || restores);
            }
        }
        idle
    }

    fn complement(
        &self,
        layout: &Layout,
        routes: &Routes,
        node: Node,
        arrivals: &[Arrivals],
        bypassing: &[Reach],
        idle: &[bool],
    ) -> Option<Bypass> {
        if !self.can_save_dominator(layout, node) {
            return None;
        }
        let (arrived, dominator) = (arrivals[node.index()], layout.dominator(node));
        let leaver = arrived.last_foreign;
        let leaves_whole =
            !routes.is_divergent(leaver) && !idle[leaver.index()] && layout.cycle_of(leaver) == layout.cycle_of(node);
        if bypassing[node.index()].past(node) == 1 && arrived.foreign == 1 && arrived.carried == 0 && leaves_whole {
            return Some(Bypass::Exec);
        }
        if arrived.edges == 1 && arrived.last_source == dominator && routes.is_divergent(dominator) {
            return Some(Bypass::OtherEdge(dominator));
        }
        let NodeKind::Enter(cycle) = layout.kind(dominator) else { return None };
        let other = layout.cycle(cycle).latch.next();
        let has_two_exits = other != node
            && layout.region_end(other) == node
            && layout.contains(cycle, arrived.last_source)
            && self[other].rule == Rule::Resume
            && layout.anchor(other) == dominator
            && bypassing[other.index()].past(node) == 0;
        has_two_exits.then_some(Bypass::OtherExit(other))
    }
}

fn count_arrivals(layout: &Layout, routes: &Routes) -> Vec<Arrivals> {
    let mut arrivals = vec![Arrivals::default(); layout.node_count()];
    for (node, _) in layout.blocks() {
        let wave_goes_to = |edge: usize| routes.wave_target(edge);
        let diverges_to_own_target =
            routes.is_divergent(node) && layout.edges(node).any(|edge| wave_goes_to(edge) == layout.target(edge));
        for edge in layout.edges(node) {
            let target = &mut arrivals[layout.target(edge).index()];
            target.edges += 1;
            target.last_source = node;
            if wave_goes_to(edge) == layout.target(edge) {
                target.carried += 1;
            } else if !diverges_to_own_target {
                let overtaker = &mut arrivals[wave_goes_to(edge).index()];
                overtaker.foreign += 1;
                overtaker.last_foreign = node;
            }
        }
    }
    arrivals
}
