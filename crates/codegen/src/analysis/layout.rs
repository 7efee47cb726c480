//! The order in which a wave visits a function's blocks, and the cycles and dominance regions of that order.
//!
//! Beside the blocks, the order has three kinds of empty node, so the IR needs no normal form:
//!
//! - each cycle starts with an **enter** node, which receives the outside edges to its header;
//! - each cycle ends with a **latch**, which receives all its back edges. In an irreducible cycle the outside edges to
//!   the header go there too, so that lanes entering mid-cycle catch up before the header runs;
//! - one **exit** node comes last and receives all returns.
//!
//! Every edge but a latch's leads forward. Cycles and dominance regions are contiguous.

use std::ops::Range;

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use wavelane_ir::{Block, Function};

use super::cycles::{CycleForest, Member, NONE};
use super::tree::AncestorTree;

/// A position in the order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default)]
pub struct Node(u32);
entity_impl!(Node, "n");

impl Node {
    pub const ENTRY: Node = Node(0);

    pub fn next(self) -> Node {
        Node(self.0 + 1)
    }

    pub fn previous(self) -> Node {
        Node(self.0 - 1)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub struct Cycle(u32);
entity_impl!(Cycle, "cycle");

impl Cycle {
    /// The whole function, as the parent of its outermost cycles.
    pub const FUNCTION: Cycle = Cycle(0);
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum NodeKind {
    Block(Block),
    Enter(Cycle),
    Latch(Cycle),
    Exit,
}

#[derive(Clone, Copy)]
pub struct CycleData {
    pub header: Node,
    pub latch: Node,
    pub parent: Cycle,
    pub depth: u32,
    /// Nothing leads to the enter node of an irreducible cycle.
    pub irreducible: bool,
}

impl CycleData {
    pub fn enter(&self) -> Node {
        self.header.previous()
    }
}

#[derive(Clone, Copy)]
struct NodeData {
    kind: NodeKind,
    cycle: Cycle,
    dominator: Node,
    anchor: Node,
    region_end: Node,
    first_edge: u32,
    edge_end: u32,
}

pub struct Layout {
    nodes: Vec<NodeData>,
    cycles: PrimaryMap<Cycle, CycleData>,
    node_of_block: Vec<Option<Node>>,
    targets: Vec<Node>,
}

impl Layout {
    pub fn new(function: &Function) -> Self {
        let forest = CycleForest::new(function);
        let mut layout = Layout::place(&forest, &level_dominators(&forest), function.block_count());
        layout.connect(function);
        layout
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = Node> + ExactSizeIterator + use<> {
        (0..self.nodes.len() as u32).map(Node)
    }

    /// The reachable blocks in order. A definition comes before every use that it dominates.
    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = (Node, Block)> {
        self.nodes().filter_map(|node| Some((node, self.block(node)?)))
    }

    pub fn exit(&self) -> Node {
        Node::new(self.nodes.len() - 1)
    }

    pub fn kind(&self, node: Node) -> NodeKind {
        self.nodes[node.index()].kind
    }

    pub fn block(&self, node: Node) -> Option<Block> {
        match self.kind(node) {
            NodeKind::Block(block) => Some(block),
            _ => None,
        }
    }

    /// `None` for an unreachable block.
    pub fn node_of(&self, block: Block) -> Option<Node> {
        self.node_of_block[block.index()]
    }

    /// The numbers of a node's outgoing edges: one per successor of its block, or just one if those are all the same.
    pub fn edges(&self, node: Node) -> Range<usize> {
        let data = &self.nodes[node.index()];
        data.first_edge as usize..data.edge_end as usize
    }

    pub fn edge_count(&self) -> usize {
        self.targets.len()
    }

    pub fn target(&self, edge: usize) -> Node {
        self.targets[edge]
    }

    pub fn successors(&self, node: Node) -> &[Node] {
        &self.targets[self.edges(node)]
    }

    /// Where an edge from `from` to the block at `to` really leads: to a header it goes by way of its enter or latch node.
    pub fn edge_target(&self, from: Node, to: Node) -> Node {
        match self.cycle_headed_by(to) {
            Some(cycle) if self.cycles[cycle].irreducible || self.contains(cycle, from) => self.cycles[cycle].latch,
            Some(_) => to.previous(),
            None => to,
        }
    }

    pub fn cycle_headed_by(&self, node: Node) -> Option<Cycle> {
        let cycle = self.cycle_of(node);
        (cycle != Cycle::FUNCTION && self.cycles[cycle].header == node).then_some(cycle)
    }

    /// The innermost cycle around a node. An enter node is outside the cycle that it starts.
    pub fn cycle_of(&self, node: Node) -> Cycle {
        self.nodes[node.index()].cycle
    }

    pub fn cycle(&self, cycle: Cycle) -> &CycleData {
        &self.cycles[cycle]
    }

    /// Counts [`Cycle::FUNCTION`] too.
    pub fn cycle_count(&self) -> usize {
        self.cycles.len()
    }

    /// All cycles but [`Cycle::FUNCTION`], each after its parent.
    pub fn cycles(&self) -> impl DoubleEndedIterator<Item = Cycle> + use<> {
        (1..self.cycles.len() as u32).map(Cycle)
    }

    pub fn contains(&self, cycle: Cycle, node: Node) -> bool {
        let data = &self.cycles[cycle];
        (data.header..=data.latch).contains(&node)
    }

    /// The immediate dominator within one iteration of the enclosing cycle, where an enter node stands for its whole
    /// cycle. The enter node is also the dominator of all that is reached directly from outside its cycle.
    pub fn dominator(&self, node: Node) -> Node {
        self.nodes[node.index()].dominator
    }

    /// The nearest dominator that can hold code, which the enter node of an irreducible cycle cannot.
    pub fn anchor(&self, node: Node) -> Node {
        self.nodes[node.index()].anchor
    }

    pub fn is_irreducible_enter(&self, node: Node) -> bool {
        matches!(self.kind(node), NodeKind::Enter(cycle) if self.cycles[cycle].irreducible)
    }

    /// The first node after those that `node` dominates, in the sense of [`Layout::dominator`].
    pub fn region_end(&self, node: Node) -> Node {
        self.nodes[node.index()].region_end
    }

    /// Dominance in the sense of [`Layout::dominator`]. For two blocks it implies ordinary dominance.
    pub fn dominates(&self, dominator: Node, node: Node) -> bool {
        (dominator..self.region_end(dominator)).contains(&node)
    }

    /// Gives each element of the dominator tree its preorder position, with children in reverse postorder.
    fn place(forest: &CycleForest, tree: &AncestorTree, block_count: usize) -> Layout {
        let elements = forest.visits.len() * ELEMENTS_PER_BLOCK as usize;
        let is_inside = |block: u32, parent: u32| {
            let enclosing = forest.visits[block as usize].enclosing;
            enclosing != NONE && parent == enter_element(enclosing)
        };
        // An enter node's children inside its cycle come before those outside.
        let (mut size, mut inside_size) = (vec![1u32; elements], vec![0u32; elements]);
        for &block in forest.postorder.iter().filter(|&&block| forest.visits[block as usize].is_header) {
            let parent = tree.parent(latch_element(block)) as usize;
            size[parent] += 1;
            inside_size[parent] += u32::from(parent as u32 == enter_element(block));
        }
        for &block in &forest.postorder[..forest.postorder.len() - 1] {
            let element = member_element(forest.member(block)) as usize;
            if forest.visits[block as usize].is_header {
                size[element] += size[block_element(block) as usize];
                inside_size[element] += size[block_element(block) as usize];
            }
            let parent = tree.parent(element as u32);
            size[parent as usize] += size[element];
            inside_size[parent as usize] += if is_inside(block, parent) { size[element] } else { 0 };
        }

        let exit = Node(size[0]);
        let exit_data = NodeData {
            kind: NodeKind::Exit,
            cycle: Cycle::FUNCTION,
            dominator: Node::ENTRY,
            anchor: Node::ENTRY,
            region_end: exit.next(),
            first_edge: 0,
            edge_end: 0,
        };
        let mut layout = Layout {
            nodes: vec![exit_data; exit.index() + 1],
            cycles: PrimaryMap::new(),
            node_of_block: vec![None; block_count],
            targets: Vec::new(),
        };
        let function =
            CycleData { header: Node::ENTRY, latch: exit, parent: Cycle::FUNCTION, depth: 0, irreducible: false };
        layout.cycles.push(function);
        size[0] += 1;

        let mut position = vec![Node::ENTRY; elements];
        // Where an element's next child goes: inside its cycle, and otherwise.
        let mut free = vec![[0u32; 2]; elements];
        for &block in forest.postorder.iter().rev() {
            let visit = &forest.visits[block as usize];
            let mut cycle = match visit.enclosing {
                NONE => Cycle::FUNCTION,
                header => layout.cycle_of(position[block_element(header) as usize]),
            };
            let mut put = |element: u32, inside: bool, kind: NodeKind, cycle: Cycle| {
                let (element, parent) = (element as usize, tree.parent(element) as usize);
                let slot = &mut free[parent][usize::from(!inside)];
                let node = Node(std::mem::replace(slot, *slot + size[element]));
                free[element] = [node.0 + 1, node.0 + 1 + inside_size[element]];
                position[element] = node;
                let region_end = Node(node.0 + size[element]);
                layout.nodes[node.index()] =
                    NodeData { kind, cycle, dominator: position[parent], region_end, ..exit_data };
                node
            };
            let element = member_element(forest.member(block));
            let mut inside = is_inside(block, tree.parent(element));
            if visit.is_header {
                let enter = put(element, inside, NodeKind::Enter(layout.cycles.next_key()), cycle);
                cycle = layout.cycles.push(CycleData {
                    header: enter.next(),
                    latch: Node(enter.0 + inside_size[element as usize]),
                    parent: cycle,
                    depth: layout.cycles[cycle].depth + 1,
                    irreducible: visit.irreducible,
                });
                inside = true;
            }
            layout.node_of_block[visit.block.index()] =
                Some(put(block_element(block), inside, NodeKind::Block(visit.block), cycle));
        }
        // Everything in a cycle leads to its latch, so the sizes have left the cycle's last position free for it.
        for block in (0..forest.visits.len() as u32).filter(|&block| forest.visits[block as usize].is_header) {
            let cycle = layout.cycle_of(position[block_element(block) as usize]);
            let latch = layout.cycles[cycle].latch;
            let dominator = position[tree.parent(latch_element(block)) as usize];
            let kind = NodeKind::Latch(cycle);
            layout.nodes[latch.index()] = NodeData { kind, cycle, dominator, region_end: latch.next(), ..exit_data };
        }
        layout
    }

    fn connect(&mut self, function: &Function) {
        for node in self.nodes() {
            let first_edge = self.targets.len() as u32;
            match self.kind(node) {
                NodeKind::Block(block) => match function.successors(block) {
                    [] => self.targets.push(self.exit()),
                    all @ [first, ..] => {
                        let distinct = if all.iter().all(|other| other == first) { &all[..1] } else { all };
                        for &successor in distinct {
                            let to = self.node_of(successor).expect("a reachable block's successors are reachable");
                            self.targets.push(self.edge_target(node, to));
                        }
                    }
                },
                NodeKind::Enter(cycle) if self.cycles[cycle].irreducible => {}
                NodeKind::Enter(cycle) | NodeKind::Latch(cycle) => self.targets.push(self.cycles[cycle].header),
                NodeKind::Exit => {}
            }
            let dominator = self.dominator(node);
            let anchor = if self.is_irreducible_enter(dominator) { self.anchor(dominator) } else { dominator };
            let data = &mut self.nodes[node.index()];
            (data.anchor, data.first_edge, data.edge_end) = (anchor, first_edge, self.targets.len() as u32);
        }
    }
}

/// The dominator tree has an element for each block, and for the enter node and latch that the block may have.
const ELEMENTS_PER_BLOCK: u32 = 3;

fn block_element(block: u32) -> u32 {
    block * ELEMENTS_PER_BLOCK
}

fn enter_element(header: u32) -> u32 {
    block_element(header) + 1
}

fn latch_element(header: u32) -> u32 {
    block_element(header) + 2
}

fn member_element(member: Member) -> u32 {
    if member.is_cycle { enter_element(member.block) } else { block_element(member.block) }
}

impl CycleForest {
    fn member(&self, block: u32) -> Member {
        Member { block, is_cycle: self.visits[block as usize].is_header }
    }
}

/// The dominator trees of all cycles' acyclic iterations, joined at the enter nodes.
fn level_dominators(forest: &CycleForest) -> AncestorTree {
    let mut tree = AncestorTree::new(forest.visits.len() * ELEMENTS_PER_BLOCK as usize);
    let dominator_of = |tree: &AncestorTree, edges: u32| {
        let sources = forest.sources(edges).map(member_element);
        sources.reduce(|left, right| tree.common_ancestor(left, right)).expect("a reachable block has a predecessor")
    };
    for &block in forest.postorder.iter().rev().skip(1) {
        let visit = &forest.visits[block as usize];
        let dominator =
            if visit.is_entry { enter_element(visit.enclosing) } else { dominator_of(&tree, visit.forward_edges) };
        tree.attach(member_element(forest.member(block)), dominator);
        if visit.is_header {
            tree.attach(block_element(block), enter_element(block));
        }
    }
    for (visit, header) in forest.visits.iter().zip(0..).filter(|(visit, _)| visit.is_header) {
        let dominator = if visit.irreducible { enter_element(header) } else { dominator_of(&tree, visit.back_edges) };
        tree.attach(latch_element(header), dominator);
    }
    tree
}
