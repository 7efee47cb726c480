//! The instructions that the passes put in front of one of the function's own.

use wavelane_isa::counters::{AluWait, Wait};
use wavelane_isa::hazards::Remedy;
use wavelane_isa::{Inst, Op, Target};

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Prefix {
    pub wait: Wait,
    pub alu_wait: AluWait,
    /// A remedy other than waiting: an instruction that computes nothing new.
    pub filler: Option<Remedy>,
    /// Wait states.
    pub nops: u8,
    /// The length of the clause that starts here, or zero.
    pub clause: u8,
    /// The field of an `s_delay_alu`, or zero.
    pub delay: u16,
}

impl Prefix {
    #[inline]
    pub fn is_empty(&self) -> bool {
        *self == Prefix::default()
    }

    /// Gives the instructions in order; `next` is the one that they precede.
    pub fn for_each_inst(&self, next: &Inst, target: Target, mut emit: impl FnMut(Inst)) {
        self.wait.for_each_inst(target, &mut emit);
        if !self.alu_wait.is_empty() {
            emit(self.alu_wait.inst());
        }
        if let Some(filler) = self.filler {
            filler.for_each_inst(1, next, target, &mut emit);
        }
        Remedy::Nops.for_each_inst(self.nops, next, target, &mut emit);
        if self.delay != 0 {
            emit(Inst::with_simm16(Op::s_delay_alu, self.delay.into()));
        }
        if self.clause != 0 {
            emit(Inst::with_simm16(Op::s_clause, i32::from(self.clause) - 1));
        }
    }
}
