//! Dominance, by Lengauer and Tarjan's algorithm with path compression.

use crate::cycles::Search;
use crate::{Block, Function, Predecessors};

const NONE: u32 = u32::MAX;

pub(super) struct Dominance {
    search: Search,
    /// For each position in the search, the range that its descendants have in a preorder of the dominator tree.
    spans: Vec<(u32, u32)>,
}

impl Dominance {
    pub fn new(function: &Function, predecessors: &Predecessors) -> Self {
        let search = Search::new(function);
        let dominators = immediate_dominators(&search, predecessors);
        let mut sizes = vec![1; dominators.len()];
        for node in (1..dominators.len()).rev() {
            sizes[dominators[node] as usize] += sizes[node];
        }
        // A span's end grows as its children, which come later in the search, claim their parts.
        let mut spans = vec![(0, 1); dominators.len()];
        for node in 1..dominators.len() {
            let next = &mut spans[dominators[node] as usize].1;
            let start = std::mem::replace(next, *next + sizes[node]);
            spans[node] = (start, start + 1);
        }
        Self { search, spans }
    }

    /// Every block dominates the unreachable ones.
    #[inline]
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        match (self.search.position(dominator), self.search.position(block)) {
            (Some(dominator), Some(block)) => {
                let (start, end) = self.spans[dominator];
                (start..end).contains(&self.spans[block].0)
            }
            (_, block) => block.is_none(),
        }
    }
}

/// The state of one block. Blocks are named by their position in the search.
#[derive(Clone, Copy)]
struct Node {
    semidominator: u32,
    ancestor: u32,
    /// The node with the least semidominator on the path up to `ancestor`.
    best: u32,
    /// A list of the nodes whose semidominator this is.
    bucket: u32,
    next_in_bucket: u32,
}

fn immediate_dominators(search: &Search, predecessors: &Predecessors) -> Vec<u32> {
    let count = search.order.len();
    let mut nodes: Vec<Node> = (0..count as u32)
        .map(|node| Node { semidominator: node, ancestor: NONE, best: node, bucket: NONE, next_in_bucket: NONE })
        .collect();
    let mut dominators = vec![0; count];
    let mut path = Vec::new();
    for node in (1..count).rev() {
        for source in predecessors.of(search.order[node]).iter().filter_map(|&source| search.position(source)) {
            let best = evaluate(&mut nodes, source, &mut path);
            nodes[node].semidominator = nodes[node].semidominator.min(nodes[best].semidominator);
        }
        let (semidominator, parent) = (nodes[node].semidominator as usize, search.parent[node]);
        nodes[node].next_in_bucket = std::mem::replace(&mut nodes[semidominator].bucket, node as u32);
        nodes[node].ancestor = parent;
        let mut waiting = std::mem::replace(&mut nodes[parent as usize].bucket, NONE);
        while waiting != NONE {
            let best = evaluate(&mut nodes, waiting as usize, &mut path);
            dominators[waiting as usize] = if nodes[best].semidominator < parent { best as u32 } else { parent };
            waiting = nodes[waiting as usize].next_in_bucket;
        }
    }
    for node in 1..count {
        if dominators[node] != nodes[node].semidominator {
            dominators[node] = dominators[dominators[node] as usize];
        }
    }
    dominators
}

/// The node with the least semidominator between `node` and the root of its tree, which is left out.
fn evaluate(nodes: &mut [Node], node: usize, path: &mut Vec<usize>) -> usize {
    let mut top = node;
    while nodes[top].ancestor != NONE && nodes[nodes[top].ancestor as usize].ancestor != NONE {
        path.push(top);
        top = nodes[top].ancestor as usize;
    }
    while let Some(below) = path.pop() {
        let above = nodes[nodes[below].ancestor as usize];
        if nodes[above.best as usize].semidominator < nodes[nodes[below].best as usize].semidominator {
            nodes[below].best = above.best;
        }
        nodes[below].ancestor = above.ancestor;
    }
    nodes[node].best as usize
}
