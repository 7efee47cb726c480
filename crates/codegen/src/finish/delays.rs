//! `s_delay_alu` hints, which let another wave use the vector ALU while this one waits for a recent result.
//!
//! They affect only speed, so the walk follows the layout and forgets everything at a jump.

use super::{Facts, Function};
use wavelane_isa::hazards::{Footprint, Kinds, Slots, is_joined_to_next};
use wavelane_isa::{Op, OpFlags, OperandType, Reg};

/// Cycles from issue to result.
const SALU_LATENCY: u64 = 2;
const VALU_LATENCY: u64 = 5;
const TRANSCENDENTAL_LATENCY: u64 = 10;
const DOUBLE_LATENCY: u64 = 38;

/// A hint names one of the last four vector instructions (codes 1 to 4), one of the last three transcendental ones
/// (5 to 7), or a cycle for the scalar ALU (9).
const VALU_REACH: u64 = 4;
const TRANSCENDENTAL_REACH: u64 = 3;
const SALU_CYCLE: u16 = 9;

/// A hint has room for a second dependency, of an instruction up to five further on.
const SKIP_SHIFT: u16 = 4;
const SECOND_SHIFT: u16 = 7;
const LONGEST_SKIP: u64 = 5;

#[derive(Clone, Copy, PartialEq, Eq, Default)]
enum Pipe {
    #[default]
    Scalar,
    Vector,
    Transcendental,
}

/// The last ALU write of a register.
#[derive(Clone, Copy, Default)]
struct Write {
    pipe: Pipe,
    /// Its position among the pipe's instructions, from 1.
    number: u64,
    ready_at: u64,
}

/// The clock and the counts run on from one function to the next, so that `writes` never needs clearing.
#[derive(Default)]
pub(super) struct Delays {
    writes: Vec<Write>,
    /// One cycle for each instruction.
    clock: u64,
    /// By pipe: the instructions issued, and how many of them are known to have finished.
    issued: [u64; 3],
    finished: [u64; 3],
}

impl Delays {
    pub fn insert(&mut self, function: &mut Function) {
        let target = function.target;
        if !target.has(Op::s_delay_alu) {
            return;
        }
        self.writes.resize(Reg::COUNT, Write::default());
        self.finished = self.issued;
        for block in 0..function.block_count() {
            let range = function.code.block(block);
            let first_terminator = function.terminators(block).start;
            // The hint with room left, and the clock at the instruction that it precedes.
            let mut half_used: Option<(usize, u64)> = None;
            let mut index = range.start;
            while index < range.end {
                let inst = &function.code.insts[index];
                let group = index..index + 1 + usize::from(is_joined_to_next(inst));
                let prefix = &function.prefixes[index];
                if !prefix.is_empty() {
                    prefix.for_each_inst(inst, target, |_| self.clock += 1);
                    if !prefix.alu_wait.is_empty() {
                        self.finished = self.issued;
                    }
                }
                let footprints = &function.footprints[group.clone()];
                if footprints[0].is(Kinds::VALU)
                    && index <= first_terminator
                    && !function.has_fact(index, Facts::VERBATIM)
                {
                    match (self.await_sources(footprints), half_used) {
                        ([0, 0], _) => {}
                        ([code, 0], Some((hint, at))) if self.clock - at <= LONGEST_SKIP => {
                            function.prefixes[hint].delay |=
                                ((self.clock - at) as u16) << SKIP_SHIFT | code << SECOND_SHIFT;
                            half_used = None;
                        }
                        ([first, second], _) => {
                            function.prefixes[index].delay = first | second << SECOND_SHIFT;
                            half_used = (second == 0).then_some((index, self.clock));
                        }
                    }
                }
                self.issue(footprints);
                index = group.end;
            }
        }
    }

    /// The codes of up to two results that the instructions must wait for, which then count as finished.
    #[inline]
    fn await_sources(&mut self, footprints: &[Footprint]) -> [u16; 2] {
        let mut latest = [0; 3];
        for source in footprints.iter().flat_map(|footprint| footprint.in_slots(Slots::SOURCES)) {
            for write in self.writes[source.span.indices()].iter().filter(|write| write.ready_at > self.clock) {
                latest[write.pipe as usize] = latest[write.pipe as usize].max(write.number);
            }
        }
        let mut codes = [0; 2];
        let pipes = [
            (Pipe::Transcendental, TRANSCENDENTAL_REACH, 4),
            (Pipe::Vector, VALU_REACH, 0),
            (Pipe::Scalar, 1, SALU_CYCLE - 1),
        ];
        for (pipe, reach, base) in pipes {
            let pipe = pipe as usize;
            let distance = self.issued[pipe] + 1 - latest[pipe];
            if latest[pipe] > self.finished[pipe] && distance <= reach && codes[1] == 0 {
                codes[usize::from(codes[0] != 0)] = base + distance as u16;
                self.finished[pipe] = latest[pipe];
            }
        }
        codes
    }

    #[inline]
    fn issue(&mut self, footprints: &[Footprint]) {
        let (first, info) = (&footprints[0], footprints[0].op.info());
        let issued_at = self.clock;
        self.clock += u64::from(!first.kinds.is_empty());
        if first.is(Kinds::VMEM | Kinds::LDS | Kinds::TRANSFER) || info.is(OpFlags::NO_FALLTHROUGH) {
            self.finished = self.issued;
        }
        let (pipe, latency) = match first.kinds {
            kinds if kinds.contains(Kinds::SALU) => (Pipe::Scalar, SALU_LATENCY),
            kinds if !kinds.contains(Kinds::VALU) => return,
            kinds => {
                let is_slow = info.defs[0].ty == OperandType::F64 || kinds.contains(Kinds::WMMA);
                match kinds.contains(Kinds::TRANSCENDENTAL) {
                    true => (Pipe::Transcendental, if is_slow { DOUBLE_LATENCY } else { TRANSCENDENTAL_LATENCY }),
                    false => (Pipe::Vector, if is_slow { DOUBLE_LATENCY } else { VALU_LATENCY }),
                }
            }
        };
        self.issued[pipe as usize] += 1;
        let write = Write { pipe, number: self.issued[pipe as usize], ready_at: issued_at + latency };
        for result in footprints.iter().flat_map(|footprint| footprint.in_slots(Slots::RESULT | Slots::SECOND_RESULT)) {
            self.writes[result.span.indices()].fill(write);
        }
    }
}
