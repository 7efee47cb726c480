//! A quick guess at which values are divergent, for choosing between forms that are both correct.

use wavelane_ir::{Block, EntityRef, Function, Opcode, ParameterFlags, Predecessors, Value};

use super::Dominators;
use super::uniformity::{is_always_uniform, is_source};
use crate::Context;

/// Follows operands exactly, but joins only roughly and cycles' exits not at all. It may err either way.
pub struct DivergenceEstimate {
    divergent: Vec<bool>,
}

impl DivergenceEstimate {
    pub fn new(context: &Context, function: &Function, predecessors: &Predecessors, dominators: &Dominators) -> Self {
        let mut estimate = Self { divergent: vec![false; function.value_count()] };
        if !context.declaration.is_kernel() {
            for (argument, parameter) in function.arguments().zip(&context.declaration.signature.parameters) {
                estimate.divergent[argument.index()] = !parameter.flags.contains(ParameterFlags::IN_REGISTER);
            }
        }
        let order = dominators.preorder();
        order.iter().for_each(|&block| estimate.visit(context, function, predecessors, dominators, block));
        // One more sweep carries divergence round the back edges.
        let is_stale = |&block: &Block| {
            function
                .phis(block)
                .iter()
                .any(|&phi| !estimate.is_divergent(phi) && estimate.reads_divergent(function, phi))
        };
        if let Some(first) = order.iter().position(is_stale) {
            order[first..].iter().for_each(|&block| estimate.visit(context, function, predecessors, dominators, block));
        }
        estimate
    }

    fn visit(
        &mut self,
        context: &Context,
        function: &Function,
        predecessors: &Predecessors,
        dominators: &Dominators,
        block: Block,
    ) {
        let branches_apart = |source: Block| self.is_divergent(function.terminator(source));
        let mut sources =
            predecessors.of(block).iter().copied().filter(|&source| !dominators.leads_back(source, block));
        let is_join = sources.clone().nth(1).is_some()
            && (branches_apart(dominators.parent(block)) || sources.any(branches_apart));
        for &value in function.instructions(block) {
            self.divergent[value.index()] = if self.reads_divergent(function, value) {
                !is_always_uniform(function, value)
            } else {
                is_source(context, function, value) || (is_join && function.opcode(value) == Opcode::Phi)
            };
        }
    }

    #[inline]
    pub fn is_divergent(&self, value: Value) -> bool {
        self.divergent.get(value.index()) == Some(&true)
    }

    #[inline]
    fn reads_divergent(&self, function: &Function, value: Value) -> bool {
        function.operands(value).iter().any(|&operand| self.is_divergent(operand))
    }

    /// Takes in the instructions made since the last call, in which divergence only passes from operands to results.
    pub fn extend(&mut self, function: &Function) {
        for value in (self.divergent.len()..function.value_count()).map(Value::new) {
            self.divergent.push(self.reads_divergent(function, value));
        }
    }
}
