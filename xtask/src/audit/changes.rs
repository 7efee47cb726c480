//! Compares the waits and hazard fixes before and after LLVM's passes.

use wavelane_isa::counters::{AluWait, Wait};
use wavelane_isa::hazards::{Footprint, Kinds, ScalarWriteRule, Slots};
use wavelane_isa::{Inst, Op, OpFlags, Target};

use super::mir::Printed;
use crate::support::listing::Listing;

/// Why the hardware does not need something that LLVM adds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Excuse {
    VgprRelease,
    LoopEntry,
    VccRefresh,
    MaskWait,
}

impl Excuse {
    pub fn explanation(self) -> &'static str {
        match self {
            Excuse::VgprRelease => "the optional message that releases the VGPRs early",
            Excuse::LoopEntry => "a wait for zero on entering a loop, which LLVM adds for speed",
            Excuse::VccRefresh => "a refresh of VCCZ, in a function that never writes half of VCC",
            Excuse::MaskWait => "a wait after a mask write, which every path already has before the mask is read",
        }
    }
}

/// Something that LLVM added or tightened.
pub struct Change {
    /// The index of the instruction that it precedes.
    pub before: usize,
    pub text: String,
    pub excuse: Option<Excuse>,
}

/// What stands between two working instructions.
#[derive(Clone, Copy, Default)]
struct Gap {
    wait: Wait,
    alu_wait: AluWait,
    nops: u32,
}

impl Gap {
    /// Returns whether `inst` is a wait or an `s_nop`.
    fn add(&mut self, inst: &Inst, target: Target) -> bool {
        self.wait = self.wait.and(Wait::decode(inst, target).unwrap_or_default());
        self.alu_wait |= AluWait::decode(inst);
        self.nops += if inst.op == Op::s_nop { u32::from(inst.mods.simm16()) + 1 } else { 0 };
        inst.op == Op::s_nop || inst.info().is(OpFlags::WAIT)
    }
}

/// A wait or `s_nop` of MIR as one of ours.
fn as_inst(text: &str) -> Option<Inst> {
    let (name, operands) = text.split_once(' ')?;
    let op = Op::from_name(&name.to_lowercase()).filter(|op| *op == Op::s_nop || op.info().is(OpFlags::WAIT))?;
    Some(Inst::with_simm16(op, operands.rsplit(' ').next()?.parse().ok()?))
}

/// The last entry of `printed` is the `s_endpgm` that closes the MIR function.
pub fn find(listing: &Listing, printed: &[Printed]) -> Vec<Change> {
    let target = listing.target;
    let mut changes = Vec::new();
    let (mut theirs, mut added, mut gap_start) = (Gap::default(), Vec::new(), 0);
    for entry in printed {
        let is_filler = as_inst(entry.text).is_some_and(|inst| theirs.add(&inst, target));
        let Some(index) = entry.origin.filter(|_| !is_filler) else {
            added.push(entry);
            continue;
        };
        let mut ours = Gap::default();
        listing.lines[gap_start..index].iter().for_each(|line| _ = ours.add(&line.inst, target));
        let foreign = added.iter().find(|entry| as_inst(entry.text).is_none());
        let waits_longer = ours.wait.and(theirs.wait) != ours.wait;
        let new_alu_wait = theirs.alu_wait - ours.alu_wait;
        if waits_longer || !new_alu_wait.is_empty() || theirs.nops > ours.nops || foreign.is_some() {
            let is_only = |this: bool| {
                this && u8::from(waits_longer) + u8::from(!new_alu_wait.is_empty()) + u8::from(theirs.nops > ours.nops)
                    == 1
            };
            let excuse = match foreign.map(|entry| entry.text) {
                Some("S_SENDMSG 3") => Some(Excuse::VgprRelease),
                Some("$vcc = S_MOV_B64 $vcc") if !writes_half_of_vcc(listing) => Some(Excuse::VccRefresh),
                Some(_) => None,
                None if is_only(waits_longer) && added.iter().any(|entry| enters_loop(listing, entry.block, index)) => {
                    Some(Excuse::LoopEntry)
                }
                None if is_only(!new_alu_wait.is_empty())
                    && waits_before_reading(listing, gap_start.saturating_sub(1), new_alu_wait) =>
                {
                    Some(Excuse::MaskWait)
                }
                None => None,
            };
            let text = added.iter().map(|entry| entry.text).collect::<Vec<_>>().join("; ");
            changes.push(Change { before: index, text, excuse });
        }
        (theirs, gap_start) = (Gap::default(), index + 1);
        added.clear();
    }
    changes
}

fn writes_half_of_vcc(listing: &Listing) -> bool {
    listing.lines.iter().any(|line| Footprint::of(&line.inst, listing.target).is(Kinds::HALF_VCC_WRITE))
}

/// Whether a wait in the block that starts at `block`, just before the instruction `next`, is the last thing
/// before a loop. The loop's header may come later in the layout than the rest of it.
fn enters_loop(listing: &Listing, block: usize, next: usize) -> bool {
    let is_jumped_to_from = |start: usize, lines: &[crate::support::listing::Line]| {
        lines.iter().any(|line| line.destination == Some(start))
    };
    match listing.lines[next].inst.op {
        Op::s_branch => listing.lines[next].destination.is_some_and(|header| listing.reaches_itself(header)),
        _ => {
            (block + 1..=next).any(|header| is_jumped_to_from(header, &listing.lines) && listing.reaches_itself(header))
        }
    }
}

/// Whether, in gfx11's wave64, every path from the scalar write at `writer` has `wait` before it reads the result.
fn waits_before_reading(listing: &Listing, writer: usize, wait: AluWait) -> bool {
    let footprint = |index: usize| Footprint::of(&listing.lines[index].inst, listing.target);
    let written = ScalarWriteRule::registers(&footprint(writer), Slots::WRITES);
    let is_vector = footprint(writer).is(Kinds::VALU);
    // LLVM also gathers earlier waits here, for writes that had them already.
    let own = wait & if is_vector { ScalarWriteRule::wait_for_vector_writes(written) } else { AluWait::SALU_SGPR };
    let (mut paths, mut seen) = (Vec::from_iter(listing.successors(writer)), std::collections::BTreeSet::new());
    while let Some(index) = paths.pop() {
        if !seen.insert(index) || AluWait::decode(&listing.lines[index].inst).contains(own) {
            continue;
        }
        if ScalarWriteRule::registers(&footprint(index), Slots::READS) & written != 0 {
            return false;
        }
        paths.extend(listing.successors(index));
    }
    ScalarWriteRule::of(listing.target) == Some(ScalarWriteRule::LaneMasks) && !wait.contains(AluWait::VALU_VGPR)
}
