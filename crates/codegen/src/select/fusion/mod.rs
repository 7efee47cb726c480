//! Joins nearby instructions of one block that a single instruction can replace.
//!
//! This runs once dead code is gone, because only then is it known which results have a single reader.

mod dpp;
mod halves;
mod lds_pairs;

use wavelane_isa::{Form, Op, OpFlags};

use crate::mir::{DwordFlags, Function, Inst, Marks, Operand};

/// How far back a partner is looked for.
const WINDOW: usize = 48;

struct Fuser<'a> {
    function: &'a mut Function,
    /// How often each dword is read.
    uses: &'a mut Vec<u32>,
    /// The block so far.
    done: Vec<Inst>,
}

pub(crate) fn run(function: &mut Function, uses: &mut Vec<u32>) {
    let fills_halves = halves::are_loadable(function.target);
    let may_fuse = |inst: &Inst| {
        inst.form == Form::Dpp16
            || inst.op().is_some_and(|op| lds_pairs::is_half_of_pair(op) || (fills_halves && halves::is_half_load(op)))
    };
    for index in 0..function.blocks.len() {
        let Some(first) = function.blocks[index].insts.iter().position(may_fuse) else { continue };
        let mut done = std::mem::take(&mut function.blocks[index].insts);
        let rest = done.split_off(first);
        let mut fuser = Fuser { function, uses, done };
        // Only what follows a candidate closely can have a partner.
        let mut since_candidate = 0;
        for inst in &rest {
            let is_fused = since_candidate <= WINDOW
                && inst.op().is_some_and(|op| match op {
                    Op::v_perm_b32 | Op::v_lshl_or_b32 => fills_halves && fuser.load_both_halves(inst).is_some(),
                    _ if lds_pairs::is_half_of_pair(op) => fuser.pair_lds_accesses(inst).is_some(),
                    _ => fuser.absorb_dpp_move(inst).is_some(),
                });
            if !is_fused {
                fuser.done.push(*inst);
            }
            since_candidate = if may_fuse(inst) { 0 } else { since_candidate + 1 };
        }
        function.blocks[index].insts = fuser.done;
    }
}

impl Fuser<'_> {
    /// The latest instructions with their positions, back to one that `stops` or that changes the active lanes.
    fn recent(&self, stops: impl Fn(&Inst) -> bool) -> impl Iterator<Item = (usize, &Inst)> {
        let latest = self.done.iter().enumerate().rev().take(WINDOW);
        latest.take_while(move |(_, inst)| !inst.marks.contains(Marks::BARRIER) && !stops(inst))
    }

    /// Whether an operand holds the same value wherever it is live.
    fn is_stable(&self, operand: Operand) -> bool {
        operand
            .as_run()
            .map_or(!matches!(operand, Operand::Reg(_)), |run| !self.function.flags(run).contains(DwordFlags::VARIABLE))
    }

    fn has_one_reader(&self, operand: Operand) -> bool {
        operand.as_run().is_some_and(|run| run.count() == 1 && self.uses[run.first()] == 1) && self.is_stable(operand)
    }

    /// Counts the dwords made since the last call as read once.
    fn count_new_dwords(&mut self) {
        self.uses.resize(self.function.dwords.len(), 1);
    }
}

/// Whether a load may not move past `inst`.
fn may_write_memory(inst: &Inst) -> bool {
    inst.marks.contains(Marks::ORDERED)
        || inst.is(OpFlags::STORE | OpFlags::ATOMIC | OpFlags::LOADS_TO_LDS | OpFlags::SIDE_EFFECTS)
}
