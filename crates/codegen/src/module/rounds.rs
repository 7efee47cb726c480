//! Compiles callees before their callers, so that a caller can keep values in the registers that its callees never use.

use wavelane_ir::{EntityRef, FunctionId, Module};

use super::call_graph::CallGraph;
use crate::frame::Demand;
use crate::regalloc::Clobbers;

pub(super) struct Rounds<'a> {
    graph: &'a CallGraph,
    /// By node: its round, if all that it calls is local to the module and not recursive.
    heights: Vec<Option<usize>>,
    /// By node: the registers that a call to it may change.
    clobbers: Vec<Clobbers>,
}

impl<'a> Rounds<'a> {
    pub fn new(module: &Module, graph: &'a CallGraph) -> Self {
        let mut heights = vec![None; graph.node_count()];
        for &node in graph.callees_first() {
            // A callee that closes a cycle comes later, and so has no height yet.
            let above = |&callee: &usize| {
                let declaration = module.declarations.get(FunctionId::new(callee))?;
                heights[callee]
                    .filter(|_| declaration.is_defined && declaration.linkage.is_local())
                    .map(|height: usize| height + 1)
            };
            heights[node] = graph.callees(node).iter().map(above).try_fold(0, |height, above| Some(above?.max(height)));
        }
        Rounds { graph, heights, clobbers: vec![Clobbers::ANY; graph.node_count()] }
    }

    /// Sorts functions into rounds, each of which needs only the results of those before it.
    pub fn split<T>(&self, functions: Vec<T>, id: impl Fn(&T) -> FunctionId) -> Vec<Vec<T>> {
        let mut rounds = Vec::new();
        for function in functions {
            let round = self.heights[id(&function).index()].unwrap_or(0);
            rounds.resize_with(rounds.len().max(round + 1), Vec::new);
            rounds[round].push(function);
        }
        rounds
    }

    pub fn clobbers_of_callees(&self, caller: FunctionId) -> Clobbers {
        let callees = self.graph.callees(caller.index()).iter().map(|&callee| self.clobbers[callee]);
        self.heights[caller.index()].map_or(Clobbers::ANY, |_| callees.fold(Clobbers([0; 3]), Clobbers::and))
    }

    pub fn record(&mut self, function: FunctionId, demand: Demand) {
        self.clobbers[function.index()] =
            self.clobbers_of_callees(function).and(Clobbers([demand.sgprs, demand.vgprs, demand.agprs]));
    }
}
