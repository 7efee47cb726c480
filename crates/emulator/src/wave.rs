//! The state of a wave, and what the waves of a work-group share.

use crate::fault::{Fallible, InLane, undefined};
use crate::float::Mode;
use crate::memory::{GlobalMemory, LocalMemory, RaceDetector};
use crate::registers::{Pair, ScalarFile, ScalarSource, VectorFile, lanes_of, slot};

/// Whether a wave can go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum State {
    Running,
    /// At a barrier that is not complete.
    Waiting,
    Ended,
}

pub(crate) struct Wave {
    pub scalars: ScalarFile,
    pub vectors: VectorFile,
    pub scratch: LocalMemory,
    pub mode: Mode,
    /// One bit for each lane that the wave size has.
    pub all_lanes: u64,
    /// The position of the next instruction in the program.
    pub next: usize,
    pub state: State,
    /// The position in the work-group.
    pub index: u32,
    /// How many barriers the wave has signalled.
    pub barriers_signalled: u64,
    /// Every clock. It advances only when read, so that runs repeat.
    pub clock: u64,
}

impl Wave {
    #[inline(always)]
    fn exec_with_shadow(&self) -> Pair {
        self.scalars.read(ScalarSource::registers(slot::EXEC, true))
    }

    /// The active lanes. An undefined EXEC stops a wave where it is used, not where it is written.
    #[inline(always)]
    pub fn exec(&self) -> Fallible<u64> {
        let exec = self.exec_with_shadow();
        match lanes_of(exec.undefined & self.all_lanes).next() {
            None => Ok(exec.bits & self.all_lanes),
            Some(lane) => undefined("in EXEC decides which lanes run").in_lane(lane),
        }
    }

    /// The active lanes, for observers.
    pub fn exec_bits(&self) -> u64 {
        self.exec_with_shadow().bits & self.all_lanes
    }

    /// A scalar operand that must be defined; `consequence` completes "an undefined value ...".
    #[inline]
    pub fn known(&self, source: ScalarSource, consequence: &str) -> Fallible<u64> {
        self.scalars.read(source).known().map_or_else(|| undefined(consequence), Ok)
    }

    pub fn read_clock(&mut self) -> u64 {
        self.clock += 1000;
        self.clock
    }

    pub fn m0(&self) -> Fallible<u32> {
        self.known(ScalarSource::registers(slot::M0, false), "in M0 decides an address").map(|m0| m0 as u32)
    }
}

/// What the waves of the running work-group share.
pub(crate) struct Shared<'a> {
    pub global: GlobalMemory<'a>,
    pub lds: LocalMemory,
    pub races: Option<RaceDetector>,
    /// The most barriers that any wave has signalled.
    pub barriers_signalled: u64,
    /// How many barriers every wave has signalled.
    pub barriers_completed: u64,
}
