//! Replaces branches round cheap, harmless arms by selects, and joins nested conditions with a common target.
//!
//! A divergent wave usually runs both arms anyway, so there a branch buys little and costs mask instructions.

use smallvec::SmallVec;
use wavelane_ir::{Block, EntityRef, Function, Opcode, Replacements, Type, Value};

use super::combine::{inverse_opcode, is_pure};
use super::cost;
use super::graph::{Graph, MAX_SEARCHED_EDGES, set_jump};
use crate::analysis::DivergenceEstimate;

/// The most that a conversion may cost: in instructions that lose their guard, and in selects.
#[derive(Clone, Copy)]
struct Limits {
    arms: u32,
    selects: u32,
}

const DIVERGENT: Limits = Limits { arms: 8, selects: 3 };
const UNIFORM: Limits = Limits { arms: 1, selects: 1 };
/// Longer blocks are neither arms nor worth moving to become part of one.
const MAX_LENGTH: usize = 24;

/// Returns whether anything changed. It leaves work for the usual clean-ups.
pub(super) fn run(function: &mut Function, graph: &Graph, estimate: &mut DivergenceEstimate) -> bool {
    let source_counts = function.blocks().map(|block| graph.predecessors.of(block).len()).collect();
    let mut converter = Converter { function, estimate, source_counts, replacements: Replacements::new() };
    let mut changed = false;
    for &head in graph.dominators.preorder().iter().rev() {
        while converter.convert(head) {
            changed = true;
        }
    }
    if changed {
        converter.replacements.apply(function);
        function.remove_unreachable_blocks();
    }
    changed
}

struct Converter<'a> {
    function: &'a mut Function,
    estimate: &'a mut DivergenceEstimate,
    source_counts: Vec<usize>,
    replacements: Replacements,
}

impl Converter<'_> {
    fn convert(&mut self, head: Block) -> bool {
        let Some(&branch) = self.function.instructions(head).last() else { return false };
        let (Opcode::CondBr, &[if_true, if_false]) = (self.function.opcode(branch), self.function.targets(branch))
        else {
            return false;
        };
        let condition = self.function.operand(branch, 0);
        let limits = if self.estimate.is_divergent(condition) { DIVERGENT } else { UNIFORM };
        let costs = [if_true, if_false].map(|arm| self.arm_cost(arm).filter(|&cost| cost <= limits.arms));
        if if_true == if_false || costs == [None, None] {
            return false;
        }
        let jump_of = |arm: Block| if let &[target] = self.function.successors(arm) { Some(target) } else { None };
        let (true_jump, false_jump) = (costs[0].and(jump_of(if_true)), costs[1].and(jump_of(if_false)));
        let (join, sides) = match (true_jump, false_jump) {
            (Some(join), _) if join == if_false => (join, [if_true, head]),
            (_, Some(join)) if join == if_true => (join, [head, if_false]),
            (Some(join), Some(other)) if join == other && costs.iter().flatten().sum::<u32>() <= limits.arms => {
                (join, [if_true, if_false])
            }
            _ => {
                return (costs[0].is_some() && self.join_conditions(head, [if_true, head], if_false, limits))
                    || (costs[1].is_some() && self.join_conditions(head, [head, if_false], if_true, limits));
            }
        };
        if !self.selects_fit(join, sides, limits) {
            return false;
        }
        self.absorb_arms(head, join, sides);
        set_jump(self.function, head, join);
        self.absorb_join(head, join);
        true
    }

    /// What it costs to run `arm` for all lanes of its only predecessor; `None` if it cannot be.
    fn arm_cost(&self, arm: Block) -> Option<u32> {
        let (_, body) = self.function.instructions(arm).split_last()?;
        if self.source_counts[arm.index()] != 1 || body.len() > MAX_LENGTH {
            return None;
        }
        body.iter().try_fold(0, |sum: u32, &value| {
            is_pure(self.function, value).then(|| sum.saturating_add(cost::of(self.function, value)))
        })
    }

    fn selects_fit(&self, join: Block, sides: [Block; 2], limits: Limits) -> bool {
        let function = &*self.function;
        let cost_of = |&phi: &Value| match sides.map(|side| function.phi_value(phi, side)) {
            [Some(left), Some(right)]
                if left == right || function.is_undefined(left) || function.is_undefined(right) =>
            {
                0
            }
            // The phi would need a mask operation or a move in its place.
            _ if function.ty(phi) == Type::I1 => 0,
            [Some(left), Some(right)] if function.is_constant(left) && function.is_constant(right) => {
                cost::dwords(function.ty(phi)) - 1
            }
            _ => cost::dwords(function.ty(phi)),
        };
        function.phis(join).is_empty()
            || (self.source_counts[join.index()] <= MAX_SEARCHED_EDGES
                && function.phis(join).iter().map(cost_of).sum::<u32>() <= limits.selects)
    }

    /// Moves the code of the `sides` of `head`, true one first, into it, and selects what they gave to `join`.
    fn absorb_arms(&mut self, head: Block, join: Block, sides: [Block; 2]) {
        let function = &mut *self.function;
        let condition = function.operand(function.terminator(head), 0);
        for arm in sides.into_iter().filter(|&side| side != head) {
            let length = function.instructions(arm).len() - 1;
            let body: SmallVec<[Value; MAX_LENGTH]> = function.instructions_mut(arm).drain(..length).collect();
            for instruction in body {
                function.clear_range(instruction);
                function.insert_before_terminator(head).place(instruction);
            }
        }
        for index in 0..function.phis(join).len() {
            let phi = function.instructions(join)[index];
            let [if_true, if_false] =
                sides.map(|side| function.phi_value(phi, side).expect("a phi has an entry for each predecessor"));
            let merged = if if_true == if_false {
                if_true
            } else {
                function.insert_before_terminator(head).select(condition, if_true, if_false)
            };
            function.retain_phi_incoming(phi, |source, _| !sides.contains(&source));
            function.add_phi_incoming(phi, head, merged);
        }
        self.source_counts[join.index()] -= 1;
        self.estimate.extend(function);
    }

    /// Appends a short block that now follows only `head`, so that the whole can be an arm of an outer branch.
    fn absorb_join(&mut self, head: Block, join: Block) {
        let function = &mut *self.function;
        let is_short = function.instructions(join).len() <= MAX_LENGTH && function.successors(join).len() <= 2;
        let has_few_edges =
            function.successors(join).iter().all(|next| self.source_counts[next.index()] <= MAX_SEARCHED_EDGES);
        if self.source_counts[join.index()] != 1 || !is_short || !has_few_edges {
            return;
        }
        let phi_count = function.phis(join).len();
        function.phis(join).iter().for_each(|&phi| self.replacements.replace(phi, function.operand(phi, 0)));
        let moved = std::mem::take(function.instructions_mut(join));
        function.instructions_mut(head).pop();
        function.instructions_mut(head).extend_from_slice(&moved[phi_count..]);
        for index in 0..function.successors(head).len() {
            function.replace_phi_predecessor(function.successors(head)[index], join, head);
        }
    }

    /// Folds the branch of the arm among `sides` into that of `head`, when both can lead to `common`.
    fn join_conditions(&mut self, head: Block, sides: [Block; 2], common: Block, limits: Limits) -> bool {
        let (arm_is_true, function) = (sides[0] != head, &*self.function);
        let arm = sides[usize::from(!arm_is_true)];
        let (outer, inner) = (function.terminator(head), function.terminator(arm));
        let (&[second], &[if_true, if_false]) = (function.operands(inner), function.targets(inner)) else {
            return false;
        };
        let first = function.operand(outer, 0);
        let other = if if_true == common { if_false } else { if_true };
        if (if_true == common) == (if_false == common)
            || self.estimate.is_divergent(first) != self.estimate.is_divergent(second)
            || self.source_counts[other.index()] > MAX_SEARCHED_EDGES
            || !self.selects_fit(common, sides, limits)
        {
            return false;
        }
        self.absorb_arms(head, common, sides);
        let function = &mut *self.function;
        let mut cursor = function.insert_before_terminator(head);
        let second = match inverse_opcode(cursor.function.opcode(second)) {
            _ if (other == if_true) == arm_is_true => second,
            Some(inverse) => {
                let inverted = cursor.function.duplicate(second);
                cursor.function[inverted].opcode = inverse;
                cursor.place(inverted)
            }
            None => cursor.not(second),
        };
        let both = cursor.binary(if arm_is_true { Opcode::And } else { Opcode::Or }, first, second);
        function.operands_mut(outer)[0] = both;
        function.replace_successor(head, arm, other);
        function.replace_phi_predecessor(other, arm, head);
        self.estimate.extend(function);
        true
    }
}
