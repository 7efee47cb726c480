//! The table of hazards between two instructions.

use super::rule::{Pair, Side, Steps};
use super::{Kinds, Remedy, Rule, Slots, Span, matrix};
use crate::counters::AluWait;
use crate::{Features, Generation, Target};

macro_rules! kinds {
    ($($kind:ident)|+) => { Kinds::empty()$(.union(Kinds::$kind))+ };
}

/// `side!(VALU | LDS, SOURCES)`: such an instruction's operands in those slots.
macro_rules! side {
    ($($kind:ident)|+ $(, $($slot:ident)|+)?) => {
        Side { kinds: kinds!($($kind)|+), slots: Slots::empty()$($(.union(Slots::$slot))+)? }
    };
}

/// A hazard over shared registers that `distance` wait states resolve.
const fn wait_states(
    applies: fn(Target) -> bool,
    distance: u8,
    (first, shared, second): (Side, Span, Side),
    summary: &'static str,
) -> Rule {
    Rule {
        summary,
        applies,
        first,
        second,
        shared: Some(shared),
        distance,
        refine: None,
        steps: Steps::WaitStates,
        transcendentals: 0,
        ended_by: Kinds::empty(),
        armed_by: Kinds::empty(),
        remedy: Remedy::Nops,
    }
}

impl Rule {
    const fn whatever_the_registers(self) -> Rule {
        Rule { shared: None, ..self }
    }

    const fn refined(self, refine: fn(Pair) -> u8) -> Rule {
        Rule { refine: Some(refine), ..self }
    }

    /// The distance is in instructions of `kinds`, and no number of `s_nop`s helps.
    const fn counting(self, kinds: Kinds, remedy: Remedy) -> Rule {
        Rule { steps: Steps::Instructions(kinds), remedy, ..self }
    }

    const fn ended_by(self, ended_by: Kinds) -> Rule {
        Rule { ended_by, ..self }
    }

    const fn armed_by(self, armed_by: Kinds) -> Rule {
        Rule { armed_by, ..self }
    }

    const fn or_transcendentals(self, transcendentals: u8) -> Rule {
        Rule { transcendentals, ..self }
    }

    /// Whether this is the rule that [`PARTIAL_FORWARDING`] narrows down.
    pub fn is_partial_forwarding(&self) -> bool {
        self.armed_by == Kinds::SALU_EXEC_WRITE
    }
}

const GCN: fn(Target) -> bool = |target| !target.is_rdna();
const GFX9: fn(Target) -> bool = |target| target.generation() == Generation::Gfx9;
const CDNA: fn(Target) -> bool = Target::is_cdna;
const CDNA2: fn(Target) -> bool = |target| target.is_cdna() && !target.is_cdna3();
const CDNA3: fn(Target) -> bool = Target::is_cdna3;
const CDNA4: fn(Target) -> bool = |target| target.has_feature(Features::CDNA4);
const GFX10: fn(Target) -> bool = |target| target.generation() == Generation::Gfx10;
const FROM_GFX11: fn(Target) -> bool = |target| target.generation() >= Generation::Gfx11;
const GFX11_WAVE64: fn(Target) -> bool = |target| target.generation() == Generation::Gfx11 && target.is_wave64();

/// Memory instructions wait for every earlier vector ALU result.
const AWAITS_VALU: Kinds = kinds!(VMEM | LDS | VALU_WAIT);

/// The limits of gfx11's partial forwarding hazard, in vector ALU instructions. In wave64, an instruction misreads
/// two sources if one was written shortly before a scalar write of EXEC and the other shortly after.
#[derive(Clone, Copy, Debug)]
pub struct PartialForwarding {
    /// The most that may lie between the two writes.
    pub between_writes: u8,
    /// The most that may lie between the later write and the read.
    pub before_read: u8,
    pub ended_by: Kinds,
}

pub const PARTIAL_FORWARDING: PartialForwarding =
    PartialForwarding { between_writes: 2, before_read: 4, ended_by: AWAITS_VALU };

const PARTIAL_FORWARDING_REACH: u8 = PARTIAL_FORWARDING.between_writes + PARTIAL_FORWARDING.before_read + 2;

/// The later write needs an instruction between, and a second VGPR source to go to.
fn partial_forwarding(pair: Pair) -> u8 {
    let is_other_vgpr = |span: Span| span.overlaps(Span::VGPRS) && span != pair.second_access.span;
    if pair.second.in_slots(Slots::SOURCES).any(|source| is_other_vgpr(source.span)) {
        PARTIAL_FORWARDING_REACH
    } else {
        0
    }
}

/// A chain of one dot product opcode forwards its accumulator.
fn dot_result(pair: Pair) -> u8 {
    let is_chained =
        pair.first.op == pair.second.op && pair.second_access.slot.intersects(Slots::SOURCE_2 | Slots::RESULT);
    if is_chained { 0 } else { 3 }
}

/// Every hazard between two instructions, other than those of [`ScalarWriteRule`](super::ScalarWriteRule).
#[rustfmt::skip]
pub static RULES: &[Rule] = &[
    // gfx8 and gfx9.
    wait_states(GCN, 5, (side!(VALU_SCALAR_WRITE, WRITES), Span::SCALARS, side!(VMEM, READS)),
        "a vector memory instruction reads a scalar register that the vector ALU has just written"),
    wait_states(GCN, 4, (side!(VALU_SCALAR_WRITE, WRITES), Span::SCALARS, side!(LANE_READ | LANE_WRITE, SOURCE_1)),
        "a lane is selected by a register that the vector ALU has just written"),
    wait_states(GCN, 4, (side!(VALU_SCALAR_WRITE, WRITES), Span::VCC, side!(DIV_FMAS, READS)),
        "`v_div_fmas` reads VCC, which the vector ALU has just written"),
    wait_states(GCN, 2, (side!(VALU | LDS | VMEM, WRITES), Span::VGPRS, side!(DPP, SOURCES | RESULT)),
        "a DPP instruction uses a VGPR that has just been written"),
    wait_states(GCN, 5, (side!(VALU_EXEC_WRITE, WRITES), Span::EXEC, side!(DPP)),
        "a DPP instruction follows a vector ALU write of EXEC").whatever_the_registers(),
    wait_states(GCN, 2, (side!(WIDE_STORE, SOURCE_1), Span::VECTORS, side!(VALU, WRITES)),
        "the data of a store above 64 bits is overwritten").refined(|pair| 1 + u8::from(pair.target.is_cdna3())),
    wait_states(GCN, 2, (side!(SETREG, WRITES), Span::HARDWARE, side!(SETREG | GETREG, IMPLICIT_READ | IMPLICIT_WRITE)),
        "a hardware register is used just after `s_setreg` wrote it"),
    wait_states(GCN, 1, (side!(SALU_M0_WRITE), Span::M0, side!(MESSAGE)),
        "a message follows a scalar write of M0").whatever_the_registers(),
    wait_states(GFX9, 1, (side!(SALU_M0_WRITE), Span::M0, side!(M0_ADDRESSED)),
        "M0 gives an address just after a scalar instruction wrote it").whatever_the_registers(),
    wait_states(GCN, 1, (side!(HALF_VCC_WRITE), Span::VCC, side!(VCCZ_BRANCH)),
        "a branch tests VCCZ, which a write to half of VCC does not update")
        .whatever_the_registers().counting(Kinds::WHOLE_VCC_WRITE, Remedy::RewriteVcc),

    // CDNA.
    wait_states(CDNA, 3, (side!(DOT, RESULT), Span::VECTORS, side!(NON_MFMA_VALU | LDS | VMEM, SOURCES | WRITES)),
        "a dot product's result is used").refined(dot_result),
    wait_states(CDNA, 2, (side!(PLAIN_VALU, WRITES), Span::VECTORS, side!(MFMA, SOURCES)),
        "an MFMA reads a register that the vector ALU has just written"),
    wait_states(CDNA, 4, (side!(VALU_EXEC_WRITE), Span::EXEC, side!(MFMA)),
        "an MFMA follows a vector ALU write of EXEC").whatever_the_registers(),
    wait_states(CDNA, matrix::LONGEST,
        (side!(MFMA, RESULT), Span::VECTORS, side!(NON_MFMA_VALU | LDS | VMEM, SOURCES | WRITES)),
        "an MFMA's result is used").refined(matrix::result_to_other),
    wait_states(CDNA, matrix::LONGEST, (side!(MFMA, RESULT), Span::VECTORS, side!(MFMA, SOURCES)),
        "an MFMA reads another's result").refined(matrix::result_to_matrix),
    wait_states(CDNA, 15, (side!(MFMA, SOURCE_2), Span::VECTORS, side!(NON_MFMA_VALU | LDS | VMEM, WRITES)),
        "an MFMA's accumulator is overwritten").refined(matrix::accumulator_to_write),
    wait_states(CDNA, 2, (side!(DOUBLE_MFMA), Span::ALL, side!(DOUBLE_FMA)),
        "a 64-bit FMA follows a 64-bit MFMA").whatever_the_registers(),
    wait_states(CDNA2, 2, (side!(VALU, WRITES), Span::VECTORS, side!(LDS | VMEM, SOURCES)),
        "a memory instruction reads a vector ALU result, with a 64-bit MFMA between").armed_by(Kinds::DOUBLE_MFMA),
    wait_states(CDNA3, 2, (side!(VALU_SCALAR_WRITE, WRITES), Span::SCALARS, side!(VALU, SOURCES)),
        "the vector ALU reads a scalar register that it has just written"),
    wait_states(CDNA3, 1, (side!(TRANSCENDENTAL, RESULT), Span::VECTORS, side!(NON_TRANSCENDENTAL, SOURCES)),
        "a transcendental result is read"),
    wait_states(CDNA3, 1, (side!(PARTIAL_WRITE, RESULT), Span::VECTORS, side!(VALU, SOURCES | WRITES)),
        "a register is used just after a partial or packed write"),
    wait_states(CDNA3, 1, (side!(VALU, WRITES), Span::VECTORS, side!(LANE_READ, SOURCE_0)),
        "a lane is read from a VGPR that has just been written"),
    wait_states(CDNA3, 4, (side!(VALU_EXEC_WRITE), Span::EXEC, side!(LANE_READ | LANE_WRITE)),
        "a lane access follows a vector ALU write of EXEC").whatever_the_registers(),
    wait_states(CDNA4, 2, (side!(VALU, WRITES), Span::VGPRS, side!(PERMLANE, SOURCES)),
        "a lane swap reads a VGPR that has just been written"),
    wait_states(CDNA4, 4, (side!(VALU_EXEC_WRITE), Span::EXEC, side!(PERMLANE)),
        "a lane swap follows `v_cmpx`").whatever_the_registers(),

    // RDNA.
    wait_states(GFX10, 3, (side!(FLOAT_ATOMIC), Span::ALL, side!(DENORM_MODE)),
        "`s_denorm_mode` follows a floating-point atomic").whatever_the_registers().ended_by(kinds!(VALU | WAIT)),
    wait_states(Target::has_transcendental_use_hazard, 6,
        (side!(TRANSCENDENTAL, RESULT), Span::VGPRS, side!(VALU, SOURCES)),
        "a transcendental result is read")
        .counting(Kinds::VALU_ISSUE, Remedy::Wait(AluWait::VALU_VGPR)).or_transcendentals(2).ended_by(AWAITS_VALU),
    wait_states(GFX11_WAVE64, PARTIAL_FORWARDING_REACH, (side!(VALU, WRITES), Span::VGPRS, side!(VALU, SOURCES)),
        "two sources were written on either side of a scalar write of EXEC")
        .counting(Kinds::VALU_ISSUE, Remedy::Wait(AluWait::VALU_VGPR)).ended_by(AWAITS_VALU)
        .armed_by(Kinds::SALU_EXEC_WRITE).refined(partial_forwarding),
    wait_states(FROM_GFX11, 1, (side!(VALU_EXEC_WRITE), Span::EXEC, side!(PERMLANE)),
        "a lane permutation follows `v_cmpx`").whatever_the_registers().counting(Kinds::WORKING_VALU, Remedy::VectorMove),
    wait_states(FROM_GFX11, 1, (side!(WMMA, RESULT), Span::VGPRS, side!(WMMA, SOURCE_0 | SOURCE_1)),
        "a WMMA multiplies the result of the one before").counting(Kinds::VALU, Remedy::VectorNop),
    wait_states(FROM_GFX11, 1, (side!(WMMA, RESULT), Span::VGPRS, side!(SPARSE_WMMA, SOURCE_3)),
        "a sparse WMMA's index is the result of the one before").counting(Kinds::VALU, Remedy::VectorNop),
];
