//! Narrows EXEC at a divergent branch: with `v_cmpx` where the condition is made of comparisons that nothing else
//! reads, and with `s_and_saveexec` where EXEC is saved too.

use smallvec::SmallVec;
use wavelane_isa::{Form, Format, Op};

use crate::mir::{Function, Inst, LaneBool, LaneMaskKind, MaskOp, Opcode, Operand, Run};

/// How deep a tree of mask logic is taken apart.
const MAX_DEPTH: u32 = 4;

/// The code that computes a branch's condition.
pub(super) struct Condition<'a> {
    pub function: &'a mut Function,
    pub body: &'a mut Vec<Inst>,
    pub uses: &'a [u32],
}

/// One of the conditions that a lane must all meet.
enum Term {
    /// The comparison at this index of the body, with the opcode that gives the wanted sense.
    Comparison(usize, Op),
    Mask(LaneBool),
}

impl Condition<'_> {
    /// Rewrites the comparisons behind a negated subset so that it needs no negation, if nothing else reads them.
    pub fn remove_negation(&mut self, lanes: LaneBool) -> LaneBool {
        let mut changes = SmallVec::new();
        if !lanes.negated || !self.plan_inversion(lanes.mask, MAX_DEPTH, &mut changes) {
            return lanes;
        }
        changes.into_iter().for_each(|(index, op)| self.body[index].opcode = op.into());
        LaneBool::new(lanes.mask, LaneMaskKind::Subset)
    }

    fn plan_inversion(&self, mask: Operand, depth: u32, changes: &mut SmallVec<[(usize, Op); 4]>) -> bool {
        let Some((index, inst)) = self.private_definition(mask) else { return false };
        let target = self.function.target;
        let inverse = match MaskOp::of(inst, target) {
            Some(MaskOp::And) => Some(MaskOp::Or.op(target)),
            Some(MaskOp::Or) => Some(MaskOp::And.op(target)),
            _ => return self.comparison(inst, true).inspect(|&op| changes.push((index, op))).is_some(),
        };
        changes.extend(inverse.map(|op| (index, op)));
        depth > 0 && inst.srcs[..2].iter().all(|&source| self.plan_inversion(source, depth - 1, changes))
    }

    /// Appends to `tail` what leaves only `lanes` in EXEC, after saving EXEC to `save`. If `exclusive`, nothing else will
    /// read the condition. Returns a mask that equals the new EXEC, if there is one.
    pub fn narrow(
        &mut self,
        lanes: LaneBool,
        exclusive: bool,
        mut save: Option<Run>,
        tail: &mut Vec<Inst>,
    ) -> Option<Operand> {
        let (target, exec) = (self.function.target, self.function.exec());
        let mut terms = SmallVec::new();
        self.split(lanes, if exclusive { MAX_DEPTH } else { 0 }, &mut terms);
        // Masks go first, since one of them can also do the saving. If there is none, a comparison makes one.
        terms.sort_by_key(|term| matches!(term, Term::Comparison(..)));
        if let (Some(_), Term::Comparison(index, op)) = (save, &terms[0]) {
            self.body[*index].opcode = (*op).into();
            terms[0] = Term::Mask(LaneBool::new(self.body[*index].defs[0], LaneMaskKind::Subset));
        }
        let mut equals_exec = None;
        for (position, term) in terms.into_iter().enumerate() {
            match term {
                Term::Mask(LaneBool { mask, kind, negated }) => {
                    let fused = (if negated { MaskOp::SaveAndNot } else { MaskOp::SaveAnd }).op(target);
                    match save.take() {
                        Some(saved) if target.has(fused) => tail.push(Inst::new(fused, &[saved.into()], &[mask])),
                        saved => {
                            tail.extend(saved.map(|saved| Inst::copy(saved, exec)));
                            tail.push(Inst::new(
                                (if negated { MaskOp::AndNot } else { MaskOp::And }).op(target),
                                &[exec],
                                &[exec, mask],
                            ));
                        }
                    }
                    equals_exec = (position == 0 && !negated && kind == LaneMaskKind::Subset).then_some(mask);
                }
                Term::Comparison(index, op) => {
                    let mut comparison = self.take(index);
                    comparison.opcode = op.exec_comparison().expect("checked when the term was made").into();
                    equals_exec = target.cmpx_writes_mask().then_some(comparison.defs[0]);
                    comparison.defs[0] = equals_exec.unwrap_or_default();
                    tail.push(comparison);
                }
            }
        }
        equals_exec
    }

    /// Takes a conjunction apart, removing the mask logic that joined its terms.
    fn split(&mut self, lanes: LaneBool, depth: u32, terms: &mut SmallVec<[Term; 4]>) {
        let Some((index, &inst)) = self.private_definition(lanes.mask).filter(|_| depth > 0) else {
            return terms.push(Term::Mask(lanes));
        };
        let negations = match (MaskOp::of(&inst, self.function.target), lanes.negated) {
            (Some(MaskOp::And), false) => [false, false],
            (Some(MaskOp::AndNot), false) => [false, true],
            (Some(MaskOp::Or), true) => [true, true],
            _ => {
                let has_exec_form = |op: &Op| op.exec_comparison().is_some_and(|op| self.function.target.has(op));
                let op = self.comparison(&inst, lanes.negated).filter(has_exec_form);
                return terms.push(op.map_or(Term::Mask(lanes), |op| Term::Comparison(index, op)));
            }
        };
        self.take(index);
        for (source, negated) in inst.srcs.into_iter().zip(negations) {
            self.split(LaneBool::new(source, LaneMaskKind::Unknown).negated_if(negated), depth - 1, terms);
        }
    }

    /// The opcode of a plain vector comparison, or of its inverse.
    fn comparison(&self, inst: &Inst, inverted: bool) -> Option<Op> {
        let op = inst.op().filter(|op| op.info().format == Format::Vopc && inst.form == Form::Auto)?;
        if inverted { op.inverse_comparison().filter(|&op| self.function.target.has(op)) } else { Some(op) }
    }

    /// The instruction in this block that defines a mask with a single reader.
    fn private_definition(&self, mask: Operand) -> Option<(usize, &Inst)> {
        let run = mask.as_run()?;
        let is_variable = self.function.flags(run).contains(crate::mir::DwordFlags::VARIABLE);
        if is_variable || !self.uses.get(run.dwords())?.iter().all(|&count| count == 1) {
            return None;
        }
        let index = self.body.iter().rposition(|inst| inst.defs[0] == mask)?;
        let scc_is_read = self.body[index + 1..]
            .iter()
            .find(|inst| inst.reads_scc() || inst.writes_scc())
            .is_some_and(Inst::reads_scc);
        let inst = &self.body[index];
        (!(inst.has_effects() || inst.writes_scc() && scc_is_read)).then_some((index, inst))
    }

    /// Removes an instruction, leaving a placeholder so that the other indices stay valid.
    fn take(&mut self, index: usize) -> Inst {
        std::mem::replace(&mut self.body[index], Inst::new(Opcode::Define, &[], &[]))
    }
}
