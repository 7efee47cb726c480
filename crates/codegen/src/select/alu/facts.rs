//! What selection remembers about each dword it has computed: its known bits and how it was made.
//!
//! Patterns match these definitions rather than the IR, so one pattern serves scalars, vector elements and the halves
//! of wide integers alike.

use std::hash::BuildHasher;

use wavelane_isa::Op;

use super::IntOp;
use super::float::Precision;
use crate::analysis::KnownBits;
use crate::mir::{File, Operand};
use crate::select::Selector;

const CACHE_ENTRIES: usize = 128;
/// How many instructions later a result is still used again. Beyond that, computing it costs less than the register.
const REUSE_DISTANCE: usize = 128;

/// What a dword equals, whichever instruction computed it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Definition {
    Opaque,
    Int(IntOp, Operand, Operand),
    /// As `v_perm_b32`: the high source, the low source and the selector.
    Permute(Operand, Operand, u32),
    /// The high dword of a scalar and, or or exclusive or of two pairs.
    WideLogic(IntOp, Operand, Operand),
    /// The high dword of a pair shifted left.
    WideShift(Operand, u32),
    /// 1 in the lanes of this mask, else 0.
    Flag(Operand),
    /// The `float` that equals this `half`.
    FromHalf(Operand),
    /// A float of these dwords, unless that is a signalling NaN.
    Quieted([Operand; 2], Precision),
    /// The result of the instruction at this position in the block.
    Instruction(u32),
    /// A float minimum or maximum.
    Extreme(Op, Operand, Operand),
}

#[derive(Clone, Copy)]
pub(super) struct Fact {
    pub known: KnownBits,
    pub definition: Definition,

    /// Its instruction would disappear if its one reader absorbed it.
    pub absorbable: bool,
    /// The width of the float arithmetic that made it, which leaves no signalling NaN; else 0.
    pub quiet_bits: u8,
}

impl Fact {
    const NONE: Fact =
        Fact { known: KnownBits::UNKNOWN, definition: Definition::Opaque, absorbable: false, quiet_bits: 0 };
}

pub(super) struct Facts {
    by_dword: Vec<Fact>,
    /// The first dword whose definition patterns may read.
    first_visible: usize,
    /// The first dword since EXEC last changed within a block.
    first_in_same_lanes: usize,
    /// Results by the hash of their definition, each with the position of its last use.
    recent: [(Operand, u32); CACHE_ENTRIES],
}

impl Facts {
    pub fn new(capacity: usize) -> Self {
        Facts {
            by_dword: Vec::with_capacity(capacity),
            first_visible: 0,
            first_in_same_lanes: 0,
            recent: [(Operand::None, 0); CACHE_ENTRIES],
        }
    }
}

#[inline]
fn slot_of(definition: Definition) -> usize {
    rustc_hash::FxBuildHasher.hash_one(definition) as usize % CACHE_ENTRIES
}

impl Selector<'_> {
    #[inline]
    pub(super) fn fact(&self, dword: Operand) -> &Fact {
        dword.as_run().and_then(|run| self.alu.facts.by_dword.get(run.first())).unwrap_or(&Fact::NONE)
    }

    #[inline]
    pub(super) fn update_fact(&mut self, dword: Operand, update: impl FnOnce(&mut Fact)) {
        let Some(run) = dword.as_run() else { return };
        let facts = &mut self.alu.facts.by_dword;
        if facts.len() <= run.first() {
            facts.resize(run.first() + 32, Fact::NONE);
        }
        update(&mut facts[run.first()]);
    }

    #[inline]
    pub(in crate::select) fn known_bits(&self, dword: Operand) -> KnownBits {
        dword.as_u32().map_or_else(|| self.fact(dword).known, KnownBits::constant)
    }

    /// Records what holds for a dword wherever it is read, and returns the dword.
    #[inline]
    pub(in crate::select) fn assume(&mut self, dword: Operand, known: KnownBits) -> Operand {
        self.update_fact(dword, |fact| fact.known = known);
        dword
    }

    /// Hides all definitions so far, which were computed in other lanes or another mode.
    pub(in crate::select) fn forget_definitions(&mut self) {
        self.alu.facts.first_in_same_lanes = self.function.dwords.len();
        self.begin_block();
    }

    /// Keeps patterns from reading the operands of earlier blocks' definitions, which may be stale or far away.
    pub(in crate::select) fn begin_block(&mut self) {
        self.alu.facts.first_visible = self.function.dwords.len();
        self.alu.divisions.clear();
    }

    /// The definition of a dword made in this block.
    #[inline]
    pub(super) fn definition(&self, dword: Operand) -> Definition {
        let run = dword.as_run().filter(|run| run.first() >= self.alu.facts.first_visible);
        run.and_then(|run| self.alu.facts.by_dword.get(run.first())).map_or(Definition::Opaque, |fact| fact.definition)
    }

    /// Like [`Selector::definition`], but an operation on a vector register and a constant may be in any block. Unlike
    /// a scalar register, that still has each lane's value after a loop.
    #[inline]
    pub(super) fn distant_definition(&self, dword: Operand) -> Definition {
        match self.fact(dword).definition {
            Definition::Opaque => Definition::Opaque,
            found @ Definition::Int(_, Operand::Run(source), Operand::Const(_))
                if source.file() == File::Vector && source.first() >= self.alu.facts.first_in_same_lanes =>
            {
                found
            }
            _ => self.definition(dword),
        }
    }

    /// The operands of `dword`, if `op` made it.
    #[inline]
    pub(super) fn made_by(&self, op: IntOp, dword: Operand) -> Option<(Operand, Operand)> {
        match self.definition(dword) {
            Definition::Int(found, left, right) if found == op => Some((left, right)),
            _ => None,
        }
    }

    /// Like [`Selector::made_by`], with a constant on the right.
    #[inline]
    pub(super) fn made_with_constant(&self, op: IntOp, dword: Operand) -> Option<(Operand, u32)> {
        self.made_by(op, dword).and_then(|(left, right)| Some((left, right.as_u32()?)))
    }

    /// The definition of a dword whose instruction a pattern would save.
    #[inline]
    pub(super) fn absorbable(&self, dword: Operand) -> Definition {
        if self.fact(dword).absorbable { self.definition(dword) } else { Definition::Opaque }
    }

    /// Describes a new dword, and returns it.
    #[inline]
    pub(super) fn record(
        &mut self,
        dword: Operand,
        definition: Definition,
        known: KnownBits,
        absorbable: bool,
    ) -> Operand {
        // A physical register, such as the stack pointer, may change before a pattern reads it.
        if let Definition::Int(_, left, right) | Definition::Permute(left, right, _) = definition
            && (matches!(left, Operand::Reg(_)) || matches!(right, Operand::Reg(_)))
        {
            return self.assume(dword, known);
        }

        self.update_fact(dword, |fact| *fact = Fact { known, definition, absorbable, ..*fact });
        self.alu.facts.recent[slot_of(definition)] = (dword, self.insts.len() as u32);
        dword
    }

    /// A dword with this definition that was used a short while ago.
    #[inline]
    pub(super) fn recall(&mut self, definition: Definition) -> Option<Operand> {
        let (slot, now) = (slot_of(definition), self.insts.len());
        let (dword, last_use) = self.alu.facts.recent[slot];
        if now.wrapping_sub(last_use as usize) > REUSE_DISTANCE || self.definition(dword) != definition {
            return None;
        }
        self.alu.facts.recent[slot].1 = now as u32;
        Some(self.shared(dword))
    }

    /// Stops the reuse of results computed so far.
    pub(in crate::select) fn forget_results(&mut self) {
        self.alu.facts.recent.fill((Operand::None, 0));
    }

    /// Notes that `dword` has several readers, and returns it.
    #[inline]
    pub(super) fn shared(&mut self, dword: Operand) -> Operand {
        if self.fact(dword).absorbable {
            self.update_fact(dword, |fact| fact.absorbable = false);
        }
        dword
    }
}
