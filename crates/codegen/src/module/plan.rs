//! What the functions of a module agree on before any is selected.

use wavelane_ir::{Declaration, EntityRef, Error, FunctionId, GlobalId, Module, UnusedInputs};
use wavelane_isa::Target;

use super::call_graph::CallGraph;
use super::kernel_entry::KernelEntry;
use super::lds::LdsLayout;
use super::usage::{Inputs, Needs, Traits, Usage};
use crate::Context;
use crate::regalloc::Clobbers;

pub(super) struct ModulePlan {
    pub version: u8,
    pub graph: CallGraph,
    pub lds: LdsLayout,
    /// By node of the call graph, with what its callees need.
    needs: Vec<Needs>,
    /// By node of the call graph: the function's traits, and how many of its arguments it may read.
    bodies: Vec<(Traits, usize)>,
}

impl ModulePlan {
    pub fn new(module: &Module, target: Target, version: u8, usages: Vec<Usage>) -> Result<ModulePlan, Error> {
        let graph = CallGraph::new(module, &usages);
        let unseen = |unused| Needs { inputs: Inputs::allowed_by(unused), hidden_dwords: 0 };
        let mut needs: Vec<Needs> =
            module.declarations.values().map(|declaration| unseen(declaration.attributes.unused_inputs)).collect();
        needs.push(if graph.callees(graph.indirect()).is_empty() {
            unseen(UnusedInputs::empty())
        } else {
            Needs::default()
        });
        let mut bodies = vec![(Traits::empty(), 0); graph.node_count()];
        for usage in &usages {
            let (node, declaration) = (usage.id.index(), &module.declarations[usage.id]);
            // A linker may put another body in the place of a weak one.
            let is_replaceable = declaration.linkage.is_interposable() && !declaration.is_kernel();
            needs[node] = if is_replaceable { needs[node].and(usage.needs) } else { usage.needs };
            bodies[node] = (usage.traits, usage.arguments_read);
        }
        graph.gather(&mut needs, Needs::and);
        Ok(ModulePlan { version, lds: LdsLayout::new(module, target, &graph, &usages)?, graph, needs, bodies })
    }
}

/// One function's part of the plan.
pub(crate) struct Plan<'a> {
    module: &'a Module,
    whole: &'a ModulePlan,
    id: FunctionId,
    pub needs: Needs,
    pub traits: Traits,
    pub max_group_size: u32,
    pub clobbers: Clobbers,
    pub kernel: Option<KernelEntry>,
}

/// The most work-items in a work-group that runs the function.
pub(crate) fn max_group_size(declaration: &Declaration) -> u32 {
    let required = declaration.required_work_group_size.map(|size| size.into_iter().fold(1, u32::saturating_mul));
    let stated = required.or(declaration.attributes.flat_work_group_size.map(|(_, most)| most));
    stated.filter(|size| (1..Target::MAX_GROUP_SIZE).contains(size)).unwrap_or(Target::MAX_GROUP_SIZE)
}

impl<'a> Plan<'a> {
    pub(super) fn new(
        context: &Context<'a>,
        whole: &'a ModulePlan,
        id: FunctionId,
        clobbers: Clobbers,
    ) -> Result<Plan<'a>, Error> {
        let (declaration, (traits, arguments_read)) = (context.declaration, whole.bodies[id.index()]);
        let mut needs = whole.needs[id.index()];
        let kernel = declaration
            .is_kernel()
            .then(|| KernelEntry::new(context, whole.version, &mut needs, arguments_read))
            .transpose()?;
        Ok(Plan {
            module: context.module,
            whole,
            id,
            needs,
            traits,
            max_group_size: max_group_size(declaration),
            clobbers,
            kernel,
        })
    }

    pub fn code_object_version(&self) -> u8 {
        self.whole.version
    }

    pub fn lds_address(&self, variable: GlobalId) -> u32 {
        self.whole.lds.address(self.id, variable)
    }

    pub fn static_lds_bytes(&self) -> u32 {
        self.whole.lds.static_bytes(self.id)
    }

    /// What to pass to `callee`, or in an indirect call.
    pub fn inputs_of(&self, callee: Option<FunctionId>) -> Inputs {
        self.whole.needs[callee.map_or(self.whole.graph.indirect(), EntityRef::index)].inputs
    }

    /// The inputs whose registers `inreg` arguments avoid. As in LLVM, that depends on the callee's attributes.
    pub fn reserved_inputs(&self, callee: Option<FunctionId>) -> Inputs {
        let graph = &self.whole.graph;
        let called_directly =
            callee.filter(|callee| graph.callees(graph.indirect()).binary_search(&callee.index()).is_err());
        let unused = called_directly
            .map_or(UnusedInputs::empty(), |callee| self.module.declarations[callee].attributes.unused_inputs);
        Inputs::allowed_by(unused) | self.inputs_of(callee)
    }
}
