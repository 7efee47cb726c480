//! `i1` values: one bit per wave or one bit per lane, and the logic on them.
//!
//! Negation costs nothing, since each reader can take either sense. SCC is never kept: a uniform boolean remembers the
//! comparison that sets it, and a reader repeats that comparison unless SCC still holds its result.

use wavelane_ir::{Opcode, Type, Value};
use wavelane_isa::Op;

use super::{Dwords, Selector};
use crate::analysis::Node;
use crate::mir::{File, Inst, LaneBool, LaneMaskKind, MaskOp, Operand};

/// How far back to look for the instruction that last set SCC.
const SCC_LOOKBACK: usize = 8;

#[derive(Clone, Copy)]
pub(crate) enum Boolean {
    Constant(bool),
    Uniform(UniformBool),
    /// The kind holds in the given node.
    Lane(LaneBool, Node),
}

/// A boolean on which all active lanes agree.
#[derive(Clone, Copy)]
pub(crate) struct UniformBool {
    test: Test,
    /// The same answer for each lane. Dead code removal drops it if no lane asks.
    mask: Operand,
    spread: Spread,
    negated: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Test {
    /// This scalar instruction sets SCC.
    Scalar(Op, [Operand; 2]),
    /// This mask from the vector unit is not zero, which a branch can test in VCC.
    Vector(Operand),
}

/// What the inactive lanes' bits of a uniform boolean's mask hold.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Spread {
    Garbage,
    /// They are clear if the boolean is false.
    ClearIfFalse,
    /// They equal the active lanes' bits.
    Full,
}

impl std::ops::Not for Boolean {
    type Output = Boolean;

    fn not(self) -> Boolean {
        match self {
            Boolean::Constant(truth) => Boolean::Constant(!truth),
            Boolean::Uniform(uniform) => Boolean::Uniform(UniformBool { negated: !uniform.negated, ..uniform }),
            Boolean::Lane(lanes, node) => Boolean::Lane(lanes.negated_if(true), node),
        }
    }
}

impl Selector<'_> {
    /// The SCC result of the scalar instruction `op`, such as a comparison.
    pub(super) fn scalar_test(&mut self, op: Op, left: Operand, right: Operand) -> Boolean {
        self.boolean_from_test(Test::Scalar(op, [left, right]))
    }

    pub(super) fn boolean_from_test(&mut self, test: Test) -> Boolean {
        self.run_test(test);
        Boolean::Uniform(UniformBool { test, mask: self.mask_from_scc(), spread: Spread::Full, negated: false })
    }

    /// What the last instruction left in SCC, such as a carry.
    pub(super) fn boolean_from_scc(&mut self) -> Boolean {
        let mask = self.mask_from_scc();
        let test = Test::Scalar(Op::s_cmp_lg_u32, [mask.dword(0), Operand::ZERO]);
        Boolean::Uniform(UniformBool { test, mask, spread: Spread::Full, negated: false })
    }

    /// The mask that a vector comparison or carry has just written, in which inactive lanes' bits are clear.
    pub(super) fn boolean_from_vector_result(&mut self, mask: Operand, uniform: bool) -> Boolean {
        match uniform {
            true => Boolean::Uniform(UniformBool {
                test: Test::Vector(mask),
                mask,
                spread: Spread::ClearIfFalse,
                negated: false,
            }),
            false => Boolean::Lane(LaneBool::new(mask, LaneMaskKind::Subset), self.node),
        }
    }

    /// A mask whose inactive lanes' bits may be anything.
    pub(super) fn boolean_from_mask(&mut self, mask: Operand, uniform: bool) -> Boolean {
        if !uniform {
            return Boolean::Lane(LaneBool::new(mask, LaneMaskKind::Unknown), self.node);
        }
        let test = Test::Scalar(MaskOp::And.op(self.target), [mask, self.function.exec()]);
        Boolean::Uniform(UniformBool { test, mask, spread: Spread::Garbage, negated: false })
    }

    /// Any boolean as one bit per lane.
    pub(super) fn lanes(&self, boolean: Boolean) -> LaneBool {
        match boolean {
            Boolean::Constant(truth) => LaneBool::FALSE.negated_if(truth),
            Boolean::Uniform(uniform) => LaneBool::new(uniform.mask, LaneMaskKind::Unknown).negated_if(uniform.negated),
            Boolean::Lane(lanes, node) if node == self.node => lanes,
            Boolean::Lane(lanes, _) => LaneBool { kind: lanes.kind.narrowed(), ..lanes },
        }
    }

    /// A mask with the active lanes' bits of `boolean`, not negated. May clobber SCC.
    pub(super) fn plain_mask(&mut self, boolean: Boolean) -> Operand {
        match (boolean, self.lanes(boolean)) {
            (Boolean::Constant(truth), _) => Operand::int(-i32::from(truth)),
            (_, lanes) if lanes.negated => self.emit(MaskOp::Not.op(self.target), &[lanes.mask]),
            (_, lanes) => lanes.mask,
        }
    }

    /// How to test a boolean on which all active lanes agree, and whether the test gives its negation.
    pub(super) fn test_of(&self, boolean: Boolean) -> (Test, bool) {
        match (boolean, self.lanes(boolean)) {
            (Boolean::Uniform(uniform), _) => (uniform.test, uniform.negated),
            (_, lanes) => {
                (Test::Scalar(MaskOp::And.op(self.target), [lanes.mask, self.function.exec()]), lanes.negated)
            }
        }
    }

    /// Puts a boolean on which all active lanes agree in SCC. Returns whether SCC holds its negation instead.
    pub(super) fn set_scc(&mut self, boolean: Boolean) -> bool {
        let (test, negated) = self.test_of(boolean);
        self.run_test(test);
        negated
    }

    pub(super) fn run_test(&mut self, test: Test) {
        let (op, sources) = match test {
            Test::Scalar(op, sources) => (op, sources),
            Test::Vector(mask) => (MaskOp::IsNotEqual.op(self.target), [mask, Operand::ZERO]),
        };
        let mut recent = self.insts.iter().rev().take(SCC_LOOKBACK);
        let already_set = recent.find(|inst| inst.writes_scc() || inst.has_effects()).is_some_and(|last| {
            let tests_nonzero =
                matches!(op, Op::s_cmp_lg_u32 | Op::s_cmp_lg_u64) && sources == [last.defs[0], Operand::ZERO];
            (last.op() == Some(op) && last.srcs[..2] == sources) || (tests_nonzero && sets_scc_if_nonzero(last))
        });
        if !already_set {
            self.emit(op, &sources);
        }
    }

    fn mask_from_scc(&mut self) -> Operand {
        self.emit(MaskOp::Select.op(self.target), &[Operand::int(-1), Operand::ZERO])
    }

    pub(super) fn boolean_and(&mut self, left: Boolean, right: Boolean) -> Boolean {
        if let (Boolean::Constant(truth), other) | (other, Boolean::Constant(truth)) = (left, right) {
            return if truth { other } else { Boolean::Constant(false) };
        }
        let (op, sources, kind, negated) = self.lanes(left).and(self.lanes(right));
        let spread = match (left, right) {
            (Boolean::Uniform(left), Boolean::Uniform(right)) => {
                // The complement of a partial mask has stray bits.
                let complemented = [left, right].into_iter().find(|side| side.negated).filter(|_| op == MaskOp::AndNot);
                Some(if complemented.is_some_and(|side| side.spread != Spread::Full) {
                    Spread::Garbage
                } else {
                    left.spread.min(right.spread)
                })
            }
            _ => None,
        };
        self.mask_logic(op, sources, kind, spread, negated)
    }

    pub(super) fn boolean_or(&mut self, left: Boolean, right: Boolean) -> Boolean {
        !self.boolean_and(!left, !right)
    }

    pub(super) fn boolean_xor(&mut self, left: Boolean, right: Boolean) -> Boolean {
        if let (Boolean::Constant(truth), other) | (other, Boolean::Constant(truth)) = (left, right) {
            return if truth { !other } else { other };
        }
        let spread = match (left, right) {
            (Boolean::Uniform(left), Boolean::Uniform(right)) => {
                Some(if left.spread.min(right.spread) == Spread::Full { Spread::Full } else { Spread::Garbage })
            }
            _ => None,
        };
        let (left, right) = (self.lanes(left), self.lanes(right));
        let kind = if left.kind == LaneMaskKind::Subset { right.kind } else { LaneMaskKind::Unknown };
        self.mask_logic(MaskOp::Xor, [left.mask, right.mask], kind, spread, left.negated != right.negated)
    }

    pub(super) fn boolean_select(&mut self, condition: Boolean, if_true: Boolean, if_false: Boolean) -> Boolean {
        match (if_true, if_false) {
            (Boolean::Constant(true), other) => self.boolean_or(condition, other),
            (other, Boolean::Constant(true)) => self.boolean_or(!condition, other),
            _ => {
                let (taken, not_taken) = (self.boolean_and(condition, if_true), self.boolean_and(!condition, if_false));
                self.boolean_or(taken, not_taken)
            }
        }
    }

    /// `spread` is given if both sources are uniform.
    fn mask_logic(
        &mut self,
        op: MaskOp,
        sources: [Operand; 2],
        kind: LaneMaskKind,
        spread: Option<Spread>,
        negated: bool,
    ) -> Boolean {
        let op = op.op(self.target);
        let mask = self.emit(op, &sources);
        let result = match spread {
            None => Boolean::Lane(LaneBool::new(mask, kind), self.node),
            Some(Spread::Garbage) => self.boolean_from_mask(mask, true),
            Some(spread) => {
                let test = Test::Scalar(MaskOp::IsNotEqual.op(self.target), [mask, Operand::ZERO]);
                Boolean::Uniform(UniformBool { test, mask, spread, negated: false })
            }
        };
        if negated { !result } else { result }
    }

    /// Chooses between two lists of dwords, on the scalar unit if `uniform` and neither is in vector registers.
    pub(super) fn select_dwords(
        &mut self,
        condition: Boolean,
        if_true: &[Operand],
        if_false: &[Operand],
        uniform: bool,
    ) -> Dwords {
        if let Boolean::Constant(truth) = condition {
            return Dwords::from_slice(if truth { if_true } else { if_false });
        }
        let scalar = uniform && !if_true.iter().chain(if_false).any(|dword| dword.is_vector());
        let lanes = self.lanes(condition);
        let negated = if scalar { self.set_scc(condition) } else { lanes.negated };
        let (set, clear) = if negated { (if_false, if_true) } else { (if_true, if_false) };
        let is_whole =
            |selector: &Self, dwords: &[Operand]| selector.leading_run(dwords).is_some_and(|run| run.count() == 2);
        if scalar && set.len() == 2 && is_whole(self, set) && is_whole(self, clear) {
            let sources = [self.join(set), self.join(clear)];
            let pair = self.emit(Op::s_cselect_b64, &sources);
            return Dwords::from_slice(&[pair.dword(0), pair.dword(1)]);
        }
        let pair = (set.len() == 2).then(|| self.function.tuple(if scalar { File::Scalar } else { File::Vector }, 2));
        let choices = set.iter().zip(clear).enumerate().map(|(index, (&set, &clear))| {
            let def = pair.map_or(Operand::None, |pair| pair.dword(index as u8).into());
            match (set, clear) {
                (Operand::Undef, same) | (same, Operand::Undef) => same,
                _ if set == clear => set,
                _ if scalar => self.emit_inst(Inst::new(Op::s_cselect_b32, &[def], &[set, clear]))[0],
                _ => self.emit_inst(Inst::new(Op::v_cndmask_b32, &[def], &[clear, set, lanes.mask]))[0],
            }
        });
        choices.collect()
    }

    /// Selects `and`, `or`, `xor` and `select` on scalar `i1`.
    #[inline]
    pub(super) fn select_logic(&mut self, value: Value) -> bool {
        let opcode = self.ir.opcode(value);
        if self.ir.ty(value) != Type::I1 || !matches!(opcode, Opcode::And | Opcode::Or | Opcode::Xor | Opcode::Select) {
            return false;
        }
        let [first, second] = [0, 1].map(|index| self.boolean(self.ir.operand(value, index)));
        let result = match opcode {
            Opcode::And => self.boolean_and(first, second),
            Opcode::Or => self.boolean_or(first, second),
            Opcode::Xor => self.boolean_xor(first, second),
            _ => {
                let third = self.boolean(self.ir.operand(value, 2));
                self.boolean_select(first, second, third)
            }
        };
        self.define_boolean(value, result);
        true
    }
}

fn sets_scc_if_nonzero(inst: &Inst) -> bool {
    use Op::*;
    matches!(
        inst.op(),
        Some(
            s_and_b32
                | s_and_b64
                | s_or_b32
                | s_or_b64
                | s_xor_b32
                | s_xor_b64
                | s_and_not1_b32
                | s_and_not1_b64
                | s_or_not1_b32
                | s_or_not1_b64
        ) | Some(
            s_not_b32
                | s_not_b64
                | s_lshl_b32
                | s_lshl_b64
                | s_lshr_b32
                | s_lshr_b64
                | s_ashr_i32
                | s_ashr_i64
                | s_bfe_u32
                | s_bfe_i32
        )
    )
}
