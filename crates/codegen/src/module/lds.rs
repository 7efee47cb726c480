//! Gives LDS variables their addresses.
//!
//! A variable that a callable function uses has one address in every kernel that reaches it, so callees need no table.
//! Each kernel's other variables follow, and dynamic LDS comes last.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use wavelane_ir::{EntityRef, Error, FunctionId, GlobalId, Initializer, Module};
use wavelane_isa::Target;

use super::call_graph::CallGraph;
use super::function_error;
use super::usage::Usage;

const WIDEST_ACCESS_BYTES: u64 = 16;

#[derive(Default)]
pub(super) struct LdsLayout {
    /// Of the variables that callable functions use.
    shared: FxHashMap<GlobalId, u32>,
    own: FxHashMap<(FunctionId, GlobalId), u32>,
    /// By node of the call graph: where static LDS ends.
    ends: Vec<u64>,
    is_dynamic: Vec<bool>,
}

fn is_dynamic(module: &Module, variable: GlobalId) -> bool {
    let global = &module.globals[variable];
    global.initializer == Initializer::External && module.types.size(global.ty) == 0
}

/// Raised with the size, since wide LDS instructions want their data aligned as a whole.
fn alignment(module: &Module, variable: GlobalId) -> u64 {
    let global = &module.globals[variable];
    global.align.bytes().max(module.types.size(global.ty).min(WIDEST_ACCESS_BYTES).next_power_of_two())
}

/// Fixed addresses first, then the most aligned, so that little is lost to padding.
fn placement_order(module: &Module, variable: GlobalId) -> impl Ord + use<> {
    let global = &module.globals[variable];
    (global.absolute_address.is_none(), is_dynamic(module, variable), Reverse(alignment(module, variable)), variable)
}

impl LdsLayout {
    pub fn new(module: &Module, target: Target, graph: &CallGraph, usages: &[Usage]) -> Result<LdsLayout, Error> {
        let mut layout = LdsLayout {
            ends: vec![0; graph.node_count()],
            is_dynamic: vec![false; graph.node_count()],
            ..LdsLayout::default()
        };
        let (kernels, callables): (Vec<&Usage>, Vec<&Usage>) =
            usages.iter().partition(|usage| module.declarations[usage.id].is_kernel());
        for usage in usages {
            layout.ends[usage.id.index()] = module.declarations[usage.id].attributes.lds_size.unwrap_or(0).into();
            let initialized = usage
                .lds
                .iter()
                .map(|&id| &module.globals[id])
                .find(|global| matches!(global.initializer, Initializer::Zero | Initializer::Data { .. }));
            if let Some(global) = initialized.filter(|global| module.types.size(global.ty) > 0) {
                return Err(Error::new(
                    global.line,
                    format!("the LDS variable `@{}` cannot have an initializer", global.name.escape_debug()),
                ));
            }
        }
        let mut users: BTreeMap<_, (GlobalId, Vec<usize>)> = BTreeMap::new();
        for &variable in callables.iter().flat_map(|usage| &usage.lds) {
            users.insert(placement_order(module, variable), (variable, Vec::new()));
        }
        for usage in usages.iter().filter(|_| !callables.is_empty()) {
            for &variable in &usage.lds {
                users.entry(placement_order(module, variable)).and_modify(|(_, nodes)| nodes.push(usage.id.index()));
            }
        }
        let (dynamic, fixed): (Vec<_>, Vec<_>) =
            users.into_values().partition(|&(variable, _)| is_dynamic(module, variable));
        for (variable, nodes) in fixed {
            let address = layout.place(module, variable, &graph.reaching(&nodes));
            layout.shared.insert(variable, address);
        }
        let mut own_dynamic = Vec::new();
        for kernel in &kernels {
            let mut variables: Vec<GlobalId> =
                kernel.lds.iter().copied().filter(|variable| !layout.shared.contains_key(variable)).collect();
            variables.sort_by_key(|&variable| placement_order(module, variable));
            for variable in variables {
                let address = layout.place(module, variable, &[kernel.id.index()]);
                layout.own.insert((kernel.id, variable), address);
                own_dynamic.extend(is_dynamic(module, variable).then_some((kernel.id, variable)));
            }
        }
        // All dynamic variables name the same memory, which starts where the kernel's static LDS ends.
        let reaching_dynamic =
            graph.reaching(&dynamic.iter().flat_map(|(_, nodes)| nodes.iter().copied()).collect::<Vec<_>>());
        let sharing = own_dynamic
            .iter()
            .filter(|(kernel, _)| reaching_dynamic.contains(&kernel.index()))
            .map(|&(_, variable)| variable);
        let most_aligned = dynamic
            .iter()
            .map(|&(variable, _)| variable)
            .chain(sharing)
            .max_by_key(|&variable| module.globals[variable].align);
        if let Some(variable) = most_aligned {
            let address = layout.place(module, variable, &reaching_dynamic);
            layout.shared.extend(dynamic.iter().map(|&(variable, _)| (variable, address)));
        }
        for (kernel, variable) in own_dynamic {
            layout.own.insert((kernel, variable), layout.static_bytes(kernel));
        }
        let limit = u64::from(target.max_lds_bytes());
        match kernels.iter().map(|kernel| (kernel.id, layout.ends[kernel.id.index()])).find(|&(_, bytes)| bytes > limit)
        {
            Some((id, bytes)) => Err(function_error(
                &module.declarations[id],
                format_args!("needs {bytes} bytes of LDS, but {} has {limit}", target.name()),
            )),
            None => Ok(layout),
        }
    }

    /// Puts `variable` after all that `nodes` have so far.
    fn place(&mut self, module: &Module, variable: GlobalId, nodes: &[usize]) -> u32 {
        let global = &module.globals[variable];
        let first_free = nodes.iter().map(|&node| self.ends[node]).max().unwrap_or(0);
        let address = global
            .absolute_address
            .map_or(first_free.min(1 << 62).next_multiple_of(alignment(module, variable)), u64::from);
        for &node in nodes {
            self.ends[node] = self.ends[node].max(address + module.types.size(global.ty));
            self.is_dynamic[node] |= is_dynamic(module, variable);
        }
        address as u32
    }

    pub fn address(&self, function: FunctionId, variable: GlobalId) -> u32 {
        self.own
            .get(&(function, variable))
            .or(self.shared.get(&variable))
            .copied()
            .expect("every variable in use has been placed")
    }

    pub fn static_bytes(&self, function: FunctionId) -> u32 {
        self.ends[function.index()] as u32
    }

    pub fn has_dynamic(&self, kernel: FunctionId) -> bool {
        self.is_dynamic[kernel.index()]
    }
}
