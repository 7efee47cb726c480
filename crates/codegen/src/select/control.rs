//! Phis, branches, and values that outlive a cycle with a divergent exit.
//!
//! Each phi has a variable. A predecessor copies to it *before* branching, so no edge is ever split: lanes that take
//! the other edge are merely given a value they never read. Lane booleans cannot be copied that way where lanes from
//! several edges meet, because a scalar write covers all lanes. There each edge contributes its own lanes instead.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavelane_ir::{EntityRef, Opcode as IrOpcode, Type, Value};
use wavelane_isa::Op;

use super::boolean::Test;
use super::values::Span;
use super::{Boolean, Dwords, Part, Parts, Selector};
use crate::analysis::{Cycle, Layout, Node, Uniformity};
use crate::mir::{File, Inst, LaneBool, LaneMaskKind, Marks, Opcode, Operand, Run};
use crate::wave::{Previous, merge_lanes};

pub(super) struct Phis {
    /// Each predecessor with a phi and its input, last node first.
    inputs: Vec<(Node, Value, Value)>,
    /// Each phi's variable: its dwords, and for a boolean a mask.
    variables: FxHashMap<Value, Span>,
    /// For an enter or latch node: the mask variables of the header, each with the mask that collects its lanes.
    collected: FxHashMap<Node, Vec<(Run, Run)>>,
    accumulators: FxHashMap<(Node, Run), Run>,
}

impl Phis {
    pub fn new(ir: &wavelane_ir::Function, layout: &Layout, uniformity: &Uniformity) -> Self {
        let mut inputs = Vec::new();
        for (node, block) in layout.blocks() {
            for &phi in ir.phis(block) {
                let first = inputs.len();
                inputs
                    .extend(ir.phi_incoming(phi).filter_map(|(from, input)| Some((layout.node_of(from)?, phi, input))));
                if uniformity.is_divergent(phi)
                    && let Some(default) = default_input(ir, layout, node, &inputs[first..])
                {
                    inputs.extract_if(first.., |&mut (.., input)| input == default).for_each(drop);
                    inputs.push((layout.anchor(node), phi, default));
                }
            }
        }
        inputs.sort_by_key(|&(from, ..)| from);
        inputs.reverse();
        Phis {
            inputs,
            variables: FxHashMap::default(),
            collected: FxHashMap::default(),
            accumulators: FxHashMap::default(),
        }
    }
}

/// A constant that is better written once at the dominator of `node` than in each predecessor that gives it.
fn default_input(
    ir: &wavelane_ir::Function,
    layout: &Layout,
    node: Node,
    inputs: &[(Node, Value, Value)],
) -> Option<Value> {
    let depth = |node: Node| layout.cycle(layout.cycle_of(node)).depth;
    let is_number = |input: Value| ir.constant_bits(input).is_some() && ir.ty(input) != Type::I1;
    let &(deepest, _, default) =
        inputs.iter().filter(|&&(.., input)| is_number(input)).max_by_key(|&&(from, ..)| depth(from))?;
    let givers = || inputs.iter().filter(|&&(.., input)| input == default).map(|&(from, ..)| from);
    let last_giver = givers().max()?;
    // A predecessor that branches writes its input for lanes that go elsewhere too, and they may still need the default.
    let spoils = |from: Node| {
        layout.edges(from).len() > 1 && (from < last_giver || layout.cycle_of(from) != layout.cycle_of(node))
    };
    let is_safe = layout.cycle_of(layout.anchor(node)) == layout.cycle_of(node)
        && layout.cycle_headed_by(node).is_none()
        && !inputs.iter().any(|&(from, _, input)| input != default && spoils(from));
    (is_safe && (depth(deepest) > depth(node) || givers().count() > 1)).then_some(default)
}

/// The work that a block does for its successors' phis.
#[derive(Default)]
struct Outgoing {
    copies: SmallVec<[(Run, Dwords); 4]>,
    masks: Vec<Inst>,
    contributions: Vec<Inst>,
}

impl Selector<'_> {
    pub(super) fn select_phi(&mut self, phi: Value) -> bool {
        let mut parts = self.phi_variable(phi, &[]);
        let collected = self.uniformity.routes.gathers_lanes(self.node) && !self.is_uniform(phi);
        let mut index = 0;
        while index < parts.len() {
            if let Part::Dword(Operand::Run(first)) = parts[index] {
                let variable = self.function.tuple_of(first.first());
                let result = self.function.tuple(variable.file(), variable.count());
                self.copy_into(result, variable.into());
                for offset in 0..result.count() {
                    parts[index + usize::from(offset)] = Part::Dword(result.dword(offset).into());
                }
                index += usize::from(result.count());
                continue;
            }
            let result = self.function.mask();
            self.copy_into(result, self.lanes(self.boolean_of(parts[index])).mask);
            let boolean = match collected {
                true => Boolean::Lane(LaneBool::new(result, LaneMaskKind::Subset), self.node),
                false => self.boolean_from_mask(result.into(), self.is_uniform(phi)),
            };
            parts[index] = self.boolean_part(boolean);
            index += 1;
        }
        self.define_parts(phi, parts);
        true
    }

    /// The phi's variable, made on first sight of an input. It is scalar if the scalar unit is likely to work on it.
    fn phi_variable(&mut self, phi: Value, input: &[Part]) -> Parts {
        if let Some(&span) = self.phis.variables.get(&phi) {
            return Parts::from_slice(self.values.get(span));
        }
        let ty = self.ir.ty(phi);
        let from_vector_unit =
            (!ty.is_aggregate() && ty.element().is_float() && !(self.target.has_scalar_float() && ty.bits() == 32))
                || input.iter().any(|part| matches!(part, Part::Dword(dword) if dword.is_vector()));
        let file = if self.is_uniform(phi) && !from_vector_unit && !self.counts_for_lanes(phi) {
            File::Scalar
        } else {
            File::Vector
        };
        let mut parts = Parts::new();
        self.push_filled(ty, Operand::Undef, &mut parts);
        let mut index = 0;
        while index < parts.len() {
            let dwords = parts[index..]
                .iter()
                .take(Run::MAX_COUNT.into())
                .take_while(|part| matches!(part, Part::Dword(_)))
                .count();
            if dwords == 0 {
                let mask = self.function.mask_variable();
                let boolean = self.boolean_from_mask(mask.into(), false);
                parts[index] = self.boolean_part(boolean);
            } else {
                let variable = self.function.variable(file, dwords as u8);
                (0..dwords).for_each(|offset| parts[index + offset] = Part::Dword(variable.dword(offset as u8).into()));
            }
            index += dwords.max(1);
        }
        let span = self.values.add(parts.iter().copied());
        self.phis.variables.insert(phi, span);
        parts
    }

    /// Whether a uniform phi and its next value matter only to single lanes, some of them after a divergent exit. Counting
    /// on the scalar unit would then take a copy in every iteration.
    fn counts_for_lanes(&self, phi: Value) -> bool {
        let uniformity = self.uniformity;
        let mut uniform_users = uniformity.users(phi).filter(|&user| self.is_uniform(user));
        let (Some(next), None) = (uniform_users.next(), uniform_users.next()) else { return false };
        (uniformity.escapes(phi)
            || uniformity.escapes(next)
            || uniformity.users(next).any(|user| user != phi && self.ir.opcode(user) == IrOpcode::Phi))
            && self.ir.opcode(next) == IrOpcode::Add
            && uniformity.users(next).all(|user| user == phi || !self.is_uniform(user))
    }

    pub(super) fn select_branch(&mut self, terminator: Value) -> bool {
        let outgoing = self.outgoing();
        let condition = (self.layout.edges(self.node).len() == 2 && self.ir.opcode(terminator) == IrOpcode::CondBr)
            .then(|| self.boolean(self.ir.operand(terminator, 0)));
        // The test comes before the copies, so that the old value of a phi can die before the new one is written.
        let mut branch = condition.map(|condition| self.branch_on(condition));
        for (variable, dwords) in &outgoing.copies {
            self.copy_dwords_into(*variable, dwords);
        }
        outgoing.masks.into_iter().for_each(|copy| self.push(copy));
        if let Some(branch) = branch.as_mut().filter(|branch| branch.op().is_some() && branch.srcs[0] != Operand::None)
        {
            branch.srcs[0] = self.in_vcc(branch.srcs[0]);
        }
        outgoing.contributions.into_iter().chain(branch).for_each(|inst| self.push(inst));
        true
    }

    /// The instruction that sends lanes to the first successor where `condition` holds.
    fn branch_on(&mut self, condition: Boolean) -> Inst {
        if self.uniformity.routes.is_divergent(self.node) {
            return self.lanes(condition).into_inst(Opcode::Diverge, &[]);
        }
        let branch = match self.test_of(condition) {
            (Test::Vector(mask), negated) => {
                Inst::new(if negated { Op::s_cbranch_vccz } else { Op::s_cbranch_vccnz }, &[], &[mask])
            }
            (test, negated) => {
                self.run_test(test);
                Inst::new(if negated { Op::s_cbranch_scc0 } else { Op::s_cbranch_scc1 }, &[], &[])
            }
        };
        branch.with_offset(self.layout.successors(self.node)[0].index() as i32).marked(Marks::TERMINATOR)
    }

    /// Reads the inputs that this block gives to phis. Whatever clobbers SCC happens here.
    fn outgoing(&mut self) -> Outgoing {
        let mut outgoing = Outgoing::default();
        while let Some((_, phi, input)) = self.phis.inputs.pop_if(|(from, ..)| *from == self.node) {
            if self.use_count(phi) == 0 || self.check_part_count(phi).is_err() {
                continue;
            }
            let input = self.parts(input);
            let variable = self.phi_variable(phi, &input);
            let mut index = 0;
            while index < variable.len() {
                if let Part::Dword(Operand::Run(first)) = variable[index] {
                    let tuple = self.function.tuple_of(first.first());
                    let dwords = input[index..][..tuple.count().into()].iter().map(|part| part.dword());
                    outgoing.copies.push((tuple, dwords.collect()));
                    index += usize::from(tuple.count());
                } else {
                    self.pass_boolean(
                        phi,
                        self.boolean_of(variable[index]),
                        self.boolean_of(input[index]),
                        &mut outgoing,
                    );
                    index += 1;
                }
            }
        }
        // A copy from a phi's old value goes before the copy that replaces it, so that the two can share a register.
        let defined_first = |dwords: &Dwords| dwords[0].as_run().map_or(usize::MAX, Run::first);
        outgoing.copies.sort_by_key(|(_, dwords)| defined_first(dwords));
        outgoing
    }

    fn pass_boolean(&mut self, phi: Value, variable: Boolean, input: Boolean, outgoing: &mut Outgoing) {
        let mut variable = self.lanes(variable).mask.as_run().expect("a phi's variable is in registers");
        let phi_node = self.uniformity.defined_at(phi);
        let join = self.layout.edge_target(self.node, phi_node);
        if self.is_uniform(phi) || !self.uniformity.routes.gathers_lanes(join) {
            return outgoing.masks.push(Inst::copy(variable, self.plain_mask(input)));
        }
        if join != phi_node {
            variable = *self.phis.accumulators.entry((join, variable)).or_insert_with(|| {
                let accumulator = self.function.mask_variable();
                self.phis.collected.entry(join).or_default().push((variable, accumulator));
                accumulator
            });
        }
        outgoing
            .contributions
            .push(self.lanes(input).into_inst(Opcode::Contribute, &[variable.into()]).with_offset(join.index() as i32));
    }

    /// In an enter or latch node: hands the lane booleans collected there to the header, and writes default inputs.
    pub(super) fn serve_phis(&mut self) {
        for (variable, dwords) in &self.outgoing().copies {
            self.copy_dwords_into(*variable, dwords);
        }
        for (variable, accumulator) in self.phis.collected.remove(&self.node).unwrap_or_default() {
            self.copy_into(variable, accumulator.into());
        }
    }

    /// Keeps each lane's latest `value` for after the cycle, where scalar registers hold only the last lanes' value.
    pub(super) fn keep_for_departed_lanes(&mut self, value: Value) {
        let mut parts = self.parts(value);
        let in_scalar_register = |part: &Part| matches!(part, Part::Dword(dword) if dword.file() == Some(File::Scalar));
        for group in parts.chunk_by_mut(|left, right| in_scalar_register(left) && in_scalar_register(right)) {
            if in_scalar_register(&group[0]) {
                for group in group.chunks_mut(Run::MAX_COUNT.into()) {
                    let copy = self.join_in(File::Vector, &group.iter().map(|part| part.dword()).collect::<Dwords>());
                    group.iter_mut().zip(0..).for_each(|(part, offset)| *part = Part::Dword(copy.dword(offset).into()));
                }
            } else if matches!(group[0], Part::Dword(dword) if self.is_whole_wave(dword)) {
                group[0] = Part::Dword(self.copy_of(group[0].dword()));
            } else if matches!(group[0], Part::Boolean(_)) && !matches!(self.boolean_of(group[0]), Boolean::Constant(_))
            {
                let merged = self.merge_across_iterations(self.boolean_of(group[0]));
                group[0] = self.boolean_part(merged);
            }
        }
        self.values.set_departed(value, parts);
    }

    fn merge_across_iterations(&mut self, boolean: Boolean) -> Boolean {
        let (layout, lanes) = (self.layout, self.lanes(boolean));
        let mut outermost = self.uniformity.temporal_cycle(layout, self.node);
        while let outer = self.uniformity.temporal_cycle(layout, layout.cycle(outermost).enter())
            && outer != Cycle::FUNCTION
        {
            outermost = outer;
        }
        let merged = self.function.mask_variable();
        let before = layout.anchor(layout.cycle(outermost).header);
        self.function.blocks[before.index()].insts.insert(0, Inst::new(Opcode::Define, &[merged.into()], &[]));
        merge_lanes(
            &mut self.function,
            &mut self.insts,
            merged,
            Previous::Anything,
            LaneBool { negated: false, ..lanes },
        );
        Boolean::Lane(LaneBool::new(merged, LaneMaskKind::Unknown).negated_if(lanes.negated), self.node)
    }
}
