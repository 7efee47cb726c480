//! Who may call whom. Beside a node for each function, one stands for whatever an indirect call reaches.

use wavelane_ir::{EntityRef, Initializer, Module, Symbol};

use super::usage::{Traits, Usage};

pub(super) struct CallGraph {
    callees: Vec<Vec<usize>>,
    callers: Vec<Vec<usize>>,
    /// Every node, after its callees unless they are on a cycle with it.
    order: Vec<usize>,
    /// Each cycle has at least one such node.
    closes_cycle: Vec<bool>,
}

impl CallGraph {
    pub fn new(module: &Module, usages: &[Usage]) -> CallGraph {
        let indirect = module.declarations.len();
        let mut callees = vec![Vec::new(); indirect + 1];
        let mut addressed: Vec<_> = usages.iter().flat_map(|usage| usage.addressed.iter().copied()).collect();
        for global in module.globals.values() {
            if let Initializer::Data { relocations, .. } = &global.initializer {
                addressed.extend(relocations.iter().filter_map(|relocation| {
                    if let Symbol::Function(id) = relocation.target { Some(id) } else { None }
                }));
            }
        }
        addressed.sort_unstable();
        addressed.dedup();
        callees[indirect] =
            addressed.into_iter().filter(|&id| !module.declarations[id].is_kernel()).map(EntityRef::index).collect();
        for usage in usages {
            let direct = usage.callees.iter().map(|callee| callee.index());
            callees[usage.id.index()] =
                direct.chain(usage.traits.contains(Traits::CALLS_INDIRECTLY).then_some(indirect)).collect();
        }
        let mut callers = vec![Vec::new(); callees.len()];
        for (caller, own) in callees.iter().enumerate() {
            own.iter().for_each(|&callee| callers[callee].push(caller));
        }
        let mut graph = CallGraph {
            order: Vec::with_capacity(callees.len()),
            closes_cycle: vec![false; callees.len()],
            callees,
            callers,
        };
        graph.sort();
        graph
    }

    fn sort(&mut self) {
        let (mut is_found, mut is_open) = (vec![false; self.node_count()], vec![false; self.node_count()]);
        let mut stack = Vec::new();
        for root in 0..self.node_count() {
            stack.extend((!std::mem::replace(&mut is_found[root], true)).then_some((root, 0)));
            while let Some((node, position)) = stack.pop() {
                is_open[node] = position < self.callees[node].len();
                let Some(&callee) = self.callees[node].get(position) else {
                    self.order.push(node);
                    continue;
                };
                self.closes_cycle[node] |= is_open[callee];
                stack.push((node, position + 1));
                stack.extend((!std::mem::replace(&mut is_found[callee], true)).then_some((callee, 0)));
            }
        }
    }

    pub fn node_count(&self) -> usize {
        self.callees.len()
    }

    pub fn indirect(&self) -> usize {
        self.callees.len() - 1
    }

    pub fn callees(&self, node: usize) -> &[usize] {
        &self.callees[node]
    }

    pub fn callees_first(&self) -> &[usize] {
        &self.order
    }

    pub fn closes_cycle(&self, node: usize) -> bool {
        self.closes_cycle[node]
    }

    /// Combines each node's value with those of all that it reaches.
    pub fn gather<T: Copy + PartialEq>(&self, values: &mut [T], combine: impl Fn(T, T) -> T) {
        let mut is_pending = vec![true; self.node_count()];
        let mut pending: std::collections::VecDeque<usize> = self.order.iter().copied().collect();
        while let Some(callee) = pending.pop_front() {
            is_pending[callee] = false;
            for &caller in &self.callers[callee] {
                let combined = combine(values[caller], values[callee]);
                if std::mem::replace(&mut values[caller], combined) != combined
                    && !std::mem::replace(&mut is_pending[caller], true)
                {
                    pending.push_back(caller);
                }
            }
        }
    }

    /// `nodes`, and all that reach one of them.
    pub fn reaching(&self, nodes: &[usize]) -> Vec<usize> {
        let mut found = nodes.to_vec();
        let mut is_found: rustc_hash::FxHashSet<usize> = nodes.iter().copied().collect();
        let mut done = 0;
        while let Some(&node) = found.get(done) {
            found.extend(self.callers[node].iter().filter(|&&caller| is_found.insert(caller)));
            done += 1;
        }
        found
    }
}
