//! The form of a hazard rule: two instructions, how far apart they must be, and what separates them.

use super::{Access, Footprint, Kinds, Slots, Span};
use crate::counters::AluWait;
use crate::{Inst, Op, Operand, Target};

/// An instruction that a rule speaks of, and its operands that matter.
#[derive(Clone, Copy, Debug)]
pub struct Side {
    pub kinds: Kinds,
    pub(super) slots: Slots,
}

/// Two instructions, each with an operand that overlaps the other's.
#[derive(Clone, Copy)]
pub(super) struct Pair<'a> {
    pub target: Target,
    pub first: &'a Footprint,
    pub first_access: Access,
    pub second: &'a Footprint,
    pub second_access: Access,
}

/// What makes a distance up.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Steps {
    WaitStates,
    Instructions(Kinds),
}

/// What to put before the second instruction.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Remedy {
    /// `s_nop`, for the wait states that are missing.
    Nops,
    Wait(AluWait),
    VectorNop,
    /// `v_mov_b32` of the second instruction's first source onto itself.
    VectorMove,
    /// `s_mov_b64 vcc, vcc`.
    RewriteVcc,
}

impl Remedy {
    /// Gives the instructions to put before `second` when `shortfall` steps are missing.
    pub fn for_each_inst(self, shortfall: u8, second: &Inst, target: Target, mut emit: impl FnMut(Inst)) {
        /// The most wait states that one `s_nop` gives on every processor.
        const LONGEST_NOP: u8 = 8;
        let onto_itself = |op, operand: Operand| Inst::new(op, &[operand], &[operand]);
        match self {
            Remedy::Nops => (0..shortfall).step_by(LONGEST_NOP.into()).for_each(|done| {
                emit(Inst::with_simm16(Op::s_nop, i32::from((shortfall - done).min(LONGEST_NOP)) - 1))
            }),
            Remedy::Wait(wait) => emit(wait.inst()),
            Remedy::VectorNop => emit(Inst::new(Op::v_nop, &[], &[])),
            Remedy::VectorMove => emit(onto_itself(Op::v_mov_b32, second.srcs[0])),
            Remedy::RewriteVcc => emit(onto_itself(Op::s_mov_b64, target.vcc().into())),
        }
    }
}

/// One hazard.
#[derive(Clone, Copy, Debug)]
pub struct Rule {
    /// What the second instruction does too soon, as a clause for a message.
    pub summary: &'static str,
    pub applies: fn(Target) -> bool,
    pub first: Side,
    pub second: Side,
    /// Where the two sides' operands must overlap; `None` if the rule holds whatever their registers.
    pub(super) shared: Option<Span>,
    /// The most steps that must lie between the two.
    pub distance: u8,
    /// The exact distance, where it varies.
    pub(super) refine: Option<fn(Pair) -> u8>,
    pub(super) steps: Steps,
    /// This many transcendental instructions between also do.
    pub(super) transcendentals: u8,
    /// One of these between is enough.
    pub(super) ended_by: Kinds,
    /// Unless empty, the hazard needs one of these between.
    pub(super) armed_by: Kinds,
    pub remedy: Remedy,
}

/// What has happened since a rule's first instruction.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct Elapsed {
    pub steps: u8,
    transcendentals: u8,
    armed: bool,
}

impl Elapsed {
    /// A state at least as dangerous as both.
    #[inline]
    pub fn worst(self, other: Elapsed) -> Elapsed {
        Elapsed {
            steps: self.steps.min(other.steps),
            transcendentals: self.transcendentals.min(other.transcendentals),
            armed: self.armed || other.armed,
        }
    }
}

impl Rule {
    /// The state after `between` has run, or `None` once no second instruction can be in danger.
    /// A call or a return outlasts every hazard.
    #[inline]
    pub fn advance(&self, elapsed: Elapsed, between: &Footprint) -> Option<Elapsed> {
        let steps = match self.steps {
            Steps::WaitStates => between.wait_states,
            Steps::Instructions(kinds) => u8::from(between.is(kinds)),
        };
        let elapsed = Elapsed {
            steps: elapsed.steps + steps,
            transcendentals: elapsed.transcendentals
                + u8::from(self.transcendentals > 0 && between.is(Kinds::TRANSCENDENTAL)),
            armed: elapsed.armed || between.is(self.armed_by),
        };
        let is_over = elapsed.steps >= self.distance
            || elapsed.transcendentals >= self.transcendentals.max(1)
            || between.is(self.ended_by | Kinds::TRANSFER);
        (!is_over).then_some(elapsed)
    }

    /// The steps still missing between `first`, which is of the rule's first kinds, and `second`.
    #[inline]
    pub fn shortfall(&self, target: Target, first: &Footprint, elapsed: Elapsed, second: &Footprint) -> u8 {
        if !second.is(self.second.kinds) || !(elapsed.armed || self.armed_by.is_empty()) {
            return 0;
        }
        let Some(shared) = self.shared else { return self.distance.saturating_sub(elapsed.steps) };
        let mut distance = 0;
        for first_access in first.in_slots(self.first.slots).filter(|access| access.span.overlaps(shared)) {
            for second_access in second.in_slots(self.second.slots).filter(|access| access.overlaps(first_access)) {
                let pair = Pair { target, first, first_access, second, second_access };
                distance = distance.max(self.refine.map_or(self.distance, |refine| refine(pair)));
            }
        }
        distance.saturating_sub(elapsed.steps)
    }

    /// Whether the hazard holds whatever registers the two instructions name.
    pub fn ignores_registers(&self) -> bool {
        self.shared.is_none()
    }

    /// Whether the hazard can arise in code whose instructions are of these kinds between them.
    pub fn can_arise(&self, target: Target, present: Kinds) -> bool {
        let is_armed = self.armed_by.is_empty() || present.intersects(self.armed_by);
        present.intersects(self.first.kinds)
            && present.intersects(self.second.kinds)
            && is_armed
            && (self.applies)(target)
    }
}
