//! Proves that no register is used while a memory operation may still write it.

use crate::Category;
use crate::function::Function;
use crate::paths::{self, State};
use crate::report::Report;
use wavelane_isa::counters::{Counter, Event, Wait, loads_to_lds};
use wavelane_isa::hazards::{Access, Footprint, Kinds, Slots, Span, releases_vgprs};
use wavelane_isa::{Format, Op, OpFlags, Reg, RegRange, Target};

/// The instruction that issued an operation; `None` for the function's caller.
type Origin = Option<u32>;

/// Where an unfinished operation writes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Registers(Span),
    /// LDS, by the first of a series of loads that overlap in time. Pipelined code reads one buffer while it fills
    /// the next, and addresses are not known here, so only this one must finish before a read.
    FirstFill,
    /// LDS, by any load.
    AnyFill,
}

#[derive(Clone, Copy)]
struct Unfinished {
    place: Place,
    counter: Counter,
    /// The fewest operations that any path has added to the counter since.
    younger: u8,
    origin: Origin,
}

/// What one counter may be counting.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
struct Tally {
    /// An operation since the last wait for zero, cache control aside.
    latest: Option<Origin>,
    is_unordered: bool,
}

#[derive(Clone, Default)]
struct Counters {
    unfinished: Vec<Unfinished>,
    tallies: [Tally; Counter::COUNT],
    scratch_store: Option<u32>,
    /// Whether a load into LDS is pending on every path.
    is_filling: bool,
}

impl State for Counters {
    fn absorb(&mut self, other: &Counters) -> bool {
        let before = (self.tallies, self.scratch_store, self.is_filling);
        self.is_filling &= other.is_filling;
        for (ours, theirs) in self.tallies.iter_mut().zip(other.tallies) {
            *ours =
                Tally { latest: ours.latest.or(theirs.latest), is_unordered: ours.is_unordered || theirs.is_unordered };
        }
        self.scratch_store = self.scratch_store.or(other.scratch_store);
        let grew = before != (self.tallies, self.scratch_store, self.is_filling);
        other.unfinished.iter().fold(grew, |grew, &operation| self.note(operation) | grew)
    }
}

impl Counters {
    /// A caller may leave anything pending.
    fn at_call(target: Target) -> Counters {
        let mut counters = Counters::default();
        for (counter, _) in Wait::at_function_boundary(target).counts() {
            counters.tallies[counter as usize] = Tally { latest: Some(None), is_unordered: true };
            let is_scalar = counter == Counter::of_scalar_loads(target);
            for span in [Span::VECTORS].into_iter().chain(is_scalar.then_some(Span::SGPRS)) {
                counters.note(Unfinished { place: Place::Registers(span), counter, younger: 0, origin: None });
            }
        }
        counters
    }

    /// Keeps the younger of two operations on one place, and returns whether that is the new one.
    fn note(&mut self, operation: Unfinished) -> bool {
        match self
            .unfinished
            .iter_mut()
            .find(|known| (known.place, known.counter) == (operation.place, operation.counter))
        {
            Some(known) if known.younger <= operation.younger => return false,
            Some(known) => *known = operation,
            None => self.unfinished.push(operation),
        }
        true
    }

    fn wait(&mut self, wait: Wait) {
        for (counter, count) in wait.counts() {
            let tally = &mut self.tallies[counter as usize];
            if count == 0 {
                *tally = Tally::default();
                self.scratch_store.take_if(|_| counter == Counter::Store);
            }
            if !tally.is_unordered {
                self.unfinished.retain(|operation| operation.counter != counter || operation.younger < count);
            }
        }
        self.is_filling = self.is_filling && self.unfinished.iter().any(|operation| operation.place == Place::AnyFill);
    }

    fn issue(&mut self, function: &Function, index: usize, event: Event) {
        let (inst, origin) = (&function.insts[index], Some(index as u32));
        for counter in event.counters() {
            let tally = &mut self.tallies[counter as usize];
            tally.is_unordered |= event.unordered;
            if !inst.info().is(OpFlags::CACHE_CONTROL) {
                tally.latest = Some(origin);
            }
            for older in self.unfinished.iter_mut().filter(|older| older.counter == counter && !event.uncounted) {
                older.younger = older.younger.saturating_add(1);
            }
            let results =
                function.footprints[index].in_slots(Slots::WRITES).map(|result| Place::Registers(result.span));
            let fills: &[Place] = match loads_to_lds(inst) {
                true if std::mem::replace(&mut self.is_filling, true) => &[Place::AnyFill],
                true => &[Place::FirstFill, Place::AnyFill],
                false => &[],
            };
            for place in results.chain(fills.iter().copied()) {
                self.note(Unfinished { place, counter, younger: 0, origin });
            }
        }
        if inst.info().format == Format::Scratch && event.counter == Counter::Store {
            self.scratch_store = origin;
        }
    }

    /// The weakest wait after which `operation` has finished.
    fn wait_for(&self, operation: &Unfinished, target: Target) -> Wait {
        let is_unordered = self.tallies[operation.counter as usize].is_unordered;
        let mut wait = Wait::NONE;
        wait.require(
            operation.counter,
            if is_unordered { 0 } else { operation.younger.min(operation.counter.limit(target) - 1) },
        );
        wait
    }
}

pub(crate) fn check(function: &Function, report: &mut Report) {
    let target = function.target;
    let entry = |is_called| if is_called { Counters::at_call(target) } else { Counters::default() };
    paths::follow(function, entry, |counters, index| {
        let (inst, footprint) = (&function.insts[index], &function.footprints[index]);
        check_uses(function, index, counters, report);
        if footprint.is(Kinds::VALU) {
            return;
        }
        check_drains(function, index, counters, report);
        // Without global instructions every global access is flat, and the code does not show which ones can reach LDS.
        if let Some(event) = Event::of(inst, target, target.has_global_instructions()) {
            counters.issue(function, index, event);
        } else if footprint.is(Kinds::WAIT) {
            counters.wait(Wait::decode(inst, target).unwrap_or_default());
        } else if inst.info().is(OpFlags::CALL) {
            counters.wait(Wait::at_function_boundary(target));
        }
    });
}

/// Whether `access` is a vector load's write, which lands after those of earlier vector loads.
fn queues_behind_loads(footprint: &Footprint, access: Access, target: Target) -> bool {
    let info = footprint.op.info();
    let is_kept_half = info.is(OpFlags::LOAD) && info.tied_source().is_some() && access.slot == Slots::SOURCE_1;
    footprint.is(Kinds::VMEM)
        && info.format != Format::Flat
        && target.loads_write_in_order()
        && (access.is_write() || is_kept_half)
}

fn check_uses(function: &Function, index: usize, counters: &mut Counters, report: &mut Report) {
    let (footprint, target) = (&function.footprints[index], function.target);
    let clash = |operation: &Unfinished| match operation.place {
        Place::Registers(span) => footprint.accesses().iter().find_map(|&access| {
            let is_safe = || operation.counter == Counter::Load && queues_behind_loads(footprint, access, target);
            (access.span.overlaps(span) && !is_safe()).then(|| {
                let register = RegRange::from(Reg(access.span.start.max(span.start)));
                let verb = if access.is_write() { "overwritten" } else { "read" };
                format!("{register} is {verb} while {} may still write it", writer(operation.origin))
            })
        }),
        Place::AnyFill => None,
        Place::FirstFill => (footprint.is(Kinds::LDS) && footprint.op.info().is(OpFlags::LOAD))
            .then(|| "LDS is read while a load from memory may still write it".to_owned()),
    };
    let Some((origin, problem)) =
        counters.unfinished.iter().rev().find_map(|operation| Some((operation.origin, clash(operation)?)))
    else {
        return;
    };
    let clashing = counters.unfinished.iter().filter(|operation| clash(operation).is_some());
    let wait = clashing.fold(Wait::NONE, |wait, operation| wait.and(counters.wait_for(operation, target)));
    miss(function, (origin, index), problem, wait, counters, report);
}

fn writer(origin: Origin) -> &'static str {
    if origin.is_some() { "a memory operation" } else { "a memory operation of the caller" }
}

/// Checks the instructions before which whole counters must be zero.
fn check_drains(function: &Function, index: usize, counters: &mut Counters, report: &mut Report) {
    let (inst, target) = (&function.insts[index], function.target);
    if releases_vgprs(inst, target) && counters.scratch_store.is_some() {
        let problem = "the VGPRs are released while a scratch store may be pending".to_owned();
        return miss(
            function,
            (counters.scratch_store, index),
            problem,
            Wait::zero(target, &[Counter::Store]),
            counters,
            report,
        );
    }
    let (drained, problem) = match inst.op {
        Op::s_setpc_b64 if function.is_return(index) => (Wait::at_function_boundary(target), "the function returns"),
        Op::s_barrier if target.drains_before_barrier() => (Wait::zero(target, &Counter::ALL), "a barrier is entered"),
        _ => return,
    };
    let latest = |counter: Counter| counters.tallies[counter as usize].latest;
    let busy: Vec<Counter> =
        drained.counts().map(|(counter, _)| counter).filter(|&counter| latest(counter).is_some()).collect();
    if let Some(origin) = busy.first().and_then(|&counter| latest(counter)) {
        let problem = format!("{problem} while {} may be pending", writer(origin));
        miss(function, (origin, index), problem, Wait::zero(target, &busy), counters, report);
    }
}

/// Reports a missing wait, and goes on as if it were there, so that one fault gives one finding.
fn miss(
    function: &Function,
    pair: (Origin, usize),
    problem: String,
    wait: Wait,
    counters: &mut Counters,
    report: &mut Report,
) {
    let mut insts = Vec::new();
    wait.for_each_inst(function.target, |inst| insts.push(inst));
    report.add(Category::Wait, pair.0.map(|first| first as usize), pair.1, problem, report.insert(insts));
    counters.wait(wait);
}
