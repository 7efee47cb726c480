//! Improves the IR: what naive IR needs from a middle end, and what makes any IR cheaper for a wave to run.
//!
//! Most input is optimized already, so each pass first looks cheaply for work, and clean-ups follow only changes.

mod address_spaces;
mod addresses;
mod allocas;
mod branches;
mod clobbers;
mod combine;
mod cost;
mod dead_code;
mod duplicate;
mod graph;
mod if_conversion;
mod inline;
mod loops;
mod merging;
mod rebuild;
mod ssa;
mod threading;

use wavelane_ir::{Error, Function, Module, Opcode, Type};
use wavelane_isa::Target;

pub(crate) use self::branches::{remove_stale_edges, set_phi_entries};
use self::graph::Graph;
pub(crate) use self::graph::{all_instructions, set_jump};
pub(crate) use self::rebuild::{expand_each, reinterpret};
use crate::analysis::{DivergenceEstimate, Layout};
use crate::{Context, legalize};

/// How often a step that can uncover more work for itself is repeated.
const MAX_ROUNDS: usize = 4;

/// Inlines calls, and drops the bodies that nothing needs any more.
pub fn run_on_module(module: &mut Module, _: Target) -> Result<(), Error> {
    inline::run(module);
    Ok(())
}

pub fn run(context: &Context, function: &mut Function) {
    let census = Census::of(function);
    let mut passes = Passes { context, graph: Graph::new(function), function };
    if census.has_short_transfers {
        legalize::expand_short_transfers(passes.function);
    }
    let promoted = passes.promote_memory(&census);
    passes.clean_up();
    passes.thread_jumps();
    clobbers::mark_unclobbered_loads(context, passes.function, &passes.graph);
    if passes.graph.has_cycles() {
        passes.improve_loops(&census, promoted);
    }
    if census.has_allocas && passes.promote_allocas(allocas::Indexing::Dynamic) {
        passes.clean_up();
    }
    passes.flatten_branches();
    passes.shape_accesses();
}

/// Which passes can have anything to do.
#[derive(Default)]
struct Census {
    has_allocas: bool,
    has_flat_pointers: bool,
    has_short_transfers: bool,
}

impl Census {
    fn of(function: &Function) -> Self {
        let mut census = Self::default();
        for value in function.values() {
            let data = &function[value];
            census.has_allocas |= data.opcode == Opcode::Alloca;
            census.has_flat_pointers |= data.ty == Type::FLAT_POINTER;
            census.has_short_transfers |= legalize::is_short_transfer(function, value);
        }
        census
    }
}

struct Passes<'a> {
    context: &'a Context<'a>,
    function: &'a mut Function,
    /// Always describes `function`.
    graph: Graph,
}

impl Passes<'_> {
    fn combine(&mut self) {
        combine::run(self.context, self.function, &self.graph);
        dead_code::remove(self.function);
    }

    fn tidy(&mut self) -> bool {
        branches::tidy(self.function, &mut self.graph)
    }

    /// A branch that folds leaves phis that fold, which can decide more branches.
    fn clean_up(&mut self) {
        for _ in 0..MAX_ROUNDS {
            self.combine();
            if !self.tidy() {
                break;
            }
        }
    }

    fn promote_allocas(&mut self, indexing: allocas::Indexing) -> bool {
        allocas::promote(&self.context.module.types, self.function, &self.graph, indexing)
    }

    /// A variable may hold the address of another, which can be promoted once that load is gone.
    fn promote_memory(&mut self, census: &Census) -> bool {
        for round in 0..MAX_ROUNDS {
            if census.has_flat_pointers && address_spaces::infer(self.context, self.function, &self.graph) {
                dead_code::remove(self.function);
            }
            if !census.has_allocas || !self.promote_allocas(allocas::Indexing::Constant) {
                return round > 0;
            }
            self.combine();
        }
        true
    }

    fn thread_jumps(&mut self) {
        for _ in 0..MAX_ROUNDS {
            if !threading::run(self.function, &self.context.module.types, &mut self.graph) {
                break;
            }
            self.clean_up();
        }
    }

    /// A front end that has rotated its loops and promoted its variables has also decided what to unroll.
    fn improve_loops(&mut self, census: &Census, promoted: bool) {
        let mut layout = Layout::new(self.function);
        let rotated = loops::rotate(self.function, &self.context.module.types, &layout, &mut self.graph);
        if !rotated && !promoted {
            return;
        }
        self.clean_up();
        for round in 0..=MAX_ROUNDS {
            layout = Layout::new(self.function);
            if round == MAX_ROUNDS || !loops::unroll(self.function, &layout, &self.graph, loops::Extent::Full) {
                break;
            }
            self.graph = Graph::new(self.function);
            self.clean_up();
            if census.has_allocas && self.promote_allocas(allocas::Indexing::Constant) {
                self.clean_up();
            }
        }
        if loops::hoist_invariants(self.function, &layout, &self.graph) {
            self.graph = Graph::new(self.function);
            layout = Layout::new(self.function);
        }
        if loops::unroll(self.function, &layout, &self.graph, loops::Extent::Partial) {
            self.graph = Graph::new(self.function);
        }
        self.clean_up();
    }

    fn estimate(&self) -> DivergenceEstimate {
        DivergenceEstimate::new(self.context, self.function, &self.graph.predecessors, &self.graph.dominators)
    }

    fn shape_accesses(&mut self) {
        let mut estimate = self.estimate();
        let layout = self.graph.has_cycles().then(|| Layout::new(self.function));
        if layout.is_some() {
            loops::bound_counters(self.function, &self.graph);
        }
        let regrouped = addresses::regroup(self.context, self.function, &self.graph, layout.as_ref(), &estimate);
        estimate.extend(self.function);
        if merging::merge_accesses(self.context, self.function, &estimate) || regrouped {
            dead_code::remove(self.function);
        }
        if let Some(layout) = layout.filter(|_| regrouped)
            && loops::hoist_invariants(self.function, &layout, &self.graph)
        {
            self.graph = Graph::new(self.function);
        }
    }

    /// Leaves only two-way branches, and only those that are cheaper than selects.
    fn flatten_branches(&mut self) {
        if legalize::remove_dead_ends(self.function) | legalize::lower_switches(self.context, self.function) {
            self.graph = Graph::new(self.function);
            self.tidy();
        }
        if self.function.block_count() > 1 {
            let estimate = self.estimate();
            if if_conversion::run(self.function, &self.graph, estimate) {
                self.graph = Graph::new(self.function);
                self.clean_up();
            }
        }
    }
}
