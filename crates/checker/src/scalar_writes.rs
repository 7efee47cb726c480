//! Proves that scalar registers which the vector ALU has read are not read again too soon after a write:
//! see [`ScalarWriteRule`].

use crate::Category;
use crate::function::Function;
use crate::paths::{self, State};
use crate::report::Report;
use wavelane_isa::Reg;
use wavelane_isa::counters::AluWait;
use wavelane_isa::hazards::{Kinds, ScalarWriteRule, Slots};

#[derive(Clone, Copy)]
struct Marked(u128);

impl State for Marked {
    fn absorb(&mut self, other: &Marked) -> bool {
        let is_news = other.0 & !self.0 != 0;
        self.0 |= other.0;
        is_news
    }
}

/// A write of a marked register that may not have landed.
#[derive(Clone, Copy)]
struct Write {
    register: u8,
    /// What makes it land.
    wait: AluWait,
    writer: usize,
}

#[derive(Clone, Default)]
struct InFlight(Vec<Write>);

impl InFlight {
    fn add(&mut self, write: Write) -> bool {
        let is_news = !self.0.iter().any(|known| (known.register, known.wait) == (write.register, write.wait));
        self.0.extend(is_news.then_some(write));
        is_news
    }

    fn wait(&mut self, wait: AluWait) {
        self.0.retain(|write| !wait.contains(write.wait));
    }
}

impl State for InFlight {
    fn absorb(&mut self, other: &InFlight) -> bool {
        other.0.iter().fold(false, |grew, &write| self.add(write) | grew)
    }
}

/// The registers that may be marked before each instruction.
fn find_marks(function: &Function, rule: ScalarWriteRule) -> Vec<u128> {
    let mut marks = vec![0; function.insts.len()];
    let entry = |is_called| Marked(if is_called { rule.marked_by_other_functions() } else { 0 });
    paths::follow(function, entry, |Marked(marked), index| {
        let footprint = &function.footprints[index];
        marks[index] = *marked;
        // llc waits after the first half of VCC that it rewrites, and not after the second.
        if rule == ScalarWriteRule::LaneMasks && footprint.is(Kinds::HALF_VCC_WRITE) {
            *marked &= !(3 << Reg::VCC_LO.0);
        }
        *marked = rule.marked_after(footprint, *marked);
    });
    marks
}

pub(crate) fn check(function: &Function, report: &mut Report) {
    let Some(rule) = ScalarWriteRule::of(function.target) else { return };
    let marks = find_marks(function, rule);
    paths::follow(
        function,
        |_| InFlight::default(),
        |in_flight, index| {
            let footprint = &function.footprints[index];
            in_flight.wait(AluWait::decode(&function.insts[index]) | rule.implied_wait(footprint, marks[index]));
            let leaves = function.changes_function(index) && rule == ScalarWriteRule::Pairs;
            let read = if leaves { u128::MAX } else { ScalarWriteRule::registers(footprint, Slots::READS) };
            let mut early = in_flight.0.iter().filter(|write| read >> write.register & 1 != 0);
            if let Some(&write) = early.next() {
                let wait = early.fold(write.wait, |wait, other| wait | other.wait);
                let (register, event) =
                    (Reg(write.register.into()), if leaves { "control leaves the function" } else { "it is read" });
                let problem =
                    format!("{register} is rewritten after a vector ALU read, and {event} before the write has landed");
                report.add(Category::Hazard, Some(write.writer), index, problem, report.insert([wait.inst()]));
                in_flight.wait(wait);
            }
            // A call's return address is for the callee, which takes every register to be marked but none to be in flight.
            let mut written = rule.marked_writes(footprint, marks[index]);
            while written != 0 && !footprint.is(Kinds::TRANSFER) {
                let register = written.trailing_zeros() as u8;
                let is_vector = footprint.is(Kinds::VALU);
                let wait =
                    if is_vector { ScalarWriteRule::wait_for_vector_writes(1 << register) } else { AluWait::SALU_SGPR };
                in_flight.0.retain(|older| older.register != register);
                in_flight.add(Write { register, wait, writer: index });
                written &= written - 1;
            }
        },
    );
}
