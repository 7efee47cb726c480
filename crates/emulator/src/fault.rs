//! Why a run stops early.

use std::fmt;

use wavelane_launch::LaunchError;

/// A run that could not start or did not finish.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// The code object cannot be loaded.
    CodeObject(String),
    /// The launch does not fit the kernel.
    Launch(LaunchError),
    /// The kernel did something wrong.
    Stopped(Box<Stop>),
}

/// The kinds of mistake that stop a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StopKind {
    /// An access outside every buffer, the LDS or the scratch, a misaligned atomic or a store to constant memory.
    BadAccess,
    /// A register that the descriptor does not allocate.
    BadRegister,
    /// A value from a never-written register decided an address or a branch, or was stored to a buffer.
    UndefinedValue,
    /// Waves wait at a barrier that another can no longer reach.
    Barrier,
    Trap,
    StepLimit,
    /// Two waves accessed the same LDS with no barrier between them.
    Race,
    /// Execution left the code, or met bytes that are no instruction.
    BadCode,
    /// An instruction or a use of one that the emulator does not have.
    Unsupported,
}

/// What stopped a kernel, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stop {
    pub kind: StopKind,
    pub message: String,
    /// The instruction's address in the code object.
    pub address: u64,
    /// The address as `function+0x1c`.
    pub place: String,
    /// The instruction as assembly.
    pub instruction: String,
    /// `file:line`, if the code object has a line table.
    pub source: Option<String>,
    pub group: [u32; 3],
    /// The wave's position in its work-group.
    pub wave: u32,
    /// The lane at fault and its work-item id, unless the fault is the whole wave's.
    pub lane: Option<(u32, [u32; 3])>,
}

/// The part of a [`Stop`] that an instruction knows.
#[derive(Clone, Debug)]
pub(crate) struct Fault {
    pub kind: StopKind,
    pub message: String,
    pub lane: Option<usize>,
}

pub(crate) type Fallible<T = ()> = Result<T, Box<Fault>>;

#[cold]
pub(crate) fn fault<T>(kind: StopKind, message: impl fmt::Display) -> Fallible<T> {
    Err(Box::new(Fault { kind, message: message.to_string(), lane: None }))
}

#[cold]
pub(crate) fn unsupported<T>(what: impl fmt::Display) -> Fallible<T> {
    fault(StopKind::Unsupported, format_args!("the emulator does not support {what}"))
}

/// `consequence` completes "an undefined value ...".
#[cold]
pub(crate) fn undefined<T>(consequence: &str) -> Fallible<T> {
    fault(StopKind::UndefinedValue, format_args!("an undefined value, from a register never written, {consequence}"))
}

pub(crate) trait InLane {
    /// Blames `lane` for a fault.
    fn in_lane(self, lane: usize) -> Self;
}

impl<T> InLane for Fallible<T> {
    #[inline]
    fn in_lane(mut self, lane: usize) -> Self {
        if let Err(fault) = &mut self {
            fault.lane = Some(lane);
        }
        self
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}\n  at {} ({:#x}): {}", self.message, self.place, self.address, self.instruction)?;
        if let Some(source) = &self.source {
            write!(out, "\n  from {source}")?;
        }
        write!(out, "\n  in work-group {:?}, wave {}", self.group, self.wave)?;
        match self.lane {
            Some((lane, work_item)) => write!(out, ", lane {lane} (work-item {work_item:?})"),
            None => Ok(()),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CodeObject(problem) => out.write_str(problem),
            Self::Launch(error) => error.fmt(out),
            Self::Stopped(stop) => stop.fmt(out),
        }
    }
}

impl std::error::Error for Error {}

impl From<LaunchError> for Error {
    fn from(error: LaunchError) -> Self {
        Self::Launch(error)
    }
}
