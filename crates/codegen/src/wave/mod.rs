//! The wave transform: turns per-lane control flow into EXEC-masked wave code, for any graph, with no structurizer.
//!
//! [`Routes`] says where the wave goes. Each node at which lanes may wait gets a **flow node** in front, which sets EXEC
//! to the lanes bound for it. That is its **origin branch**: the node is its primary successor, and its secondary
//! successor, the **skip**, is taken when no lane is. Uniform branches stay scalar. `docs/wave-transform.md` has the rules
//! and their proofs.
//!
//! - `rules` chooses how each flow node finds its lanes;
//! - `skips` drops the skips that cost more than they save;
//! - `build` writes the blocks, with `narrow` for the EXEC writes at divergent branches and `merge` for the masks.

mod build;
mod merge;
mod narrow;
mod rules;
mod skips;

use smallvec::SmallVec;

use crate::analysis::{Layout, Routes};
use crate::mir::{Function, Inst, Marks, Opcode};

pub(crate) use merge::{Previous, merge_lanes};

/// A node's code, taken apart.
#[derive(Default)]
struct NodeCode {
    body: Vec<Inst>,
    /// What it contributes to the lane booleans of its successors.
    contributions: SmallVec<[Inst; 1]>,
    /// A `Diverge` or a uniform branch, to the first of two successors.
    branch: Option<Inst>,
}

impl NodeCode {
    fn new(mut body: Vec<Inst>) -> Self {
        let branch = body.pop_if(|last| last.opcode == Opcode::Diverge || last.marks.contains(Marks::TERMINATOR));
        let contributions = std::iter::from_fn(|| body.pop_if(|last| last.opcode == Opcode::Contribute)).collect();
        NodeCode { body, contributions, branch }
    }

    fn branches_uniformly(&self) -> bool {
        self.branch.is_some_and(|branch| branch.opcode != Opcode::Diverge)
    }
}

/// `uses` says how often each dword is read. A kernel, unlike a callable function, may end with any EXEC.
pub(crate) fn run(function: &mut Function, layout: &Layout, routes: &Routes, uses: &[u32], is_kernel: bool) {
    let code: Vec<NodeCode> = function.blocks.drain(..).map(|block| NodeCode::new(block.insts)).collect();
    let plan = rules::Plan::new(layout, routes, &code, is_kernel);
    let skips = skips::choose(layout, routes, &plan, &code);
    build::Builder::new(function, layout, routes, &plan, &skips, uses).run(code);
}
