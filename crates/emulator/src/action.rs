//! What an instruction does, with everything that can be known before the run already resolved.

use crate::access::Transfer;
use crate::fault::Fallible;
use crate::registers::{ScalarDestination, ScalarSource};
use crate::scalar::{Logic, ScalarOp};
use crate::vector::MicroOp;
use crate::wave::{Shared, Wave};

type Behaviour = dyn Fn(&mut Wave, &mut Shared) -> Fallible + Send + Sync;

/// The frequent kinds of instruction are data that the main loop interprets in line; the rest are closures.
#[repr(u8)]
pub(crate) enum Action {
    Nothing,
    Logic(Logic),
    Scalar(ScalarOp),
    Vector(MicroOp),
    Vectors(Box<[MicroOp]>),
    Transfer(Box<Transfer>),
    /// Goes to the instruction at position `target` if `condition` is zero, or if it is not.
    Branch {
        condition: ScalarSource,
        if_zero: bool,
        target: u32,
    },
    /// Goes to an address, after saving `return_address` in `link`.
    Jump {
        target: ScalarSource,
        link: ScalarDestination,
        return_address: u64,
    },
    /// After it, the scheduler looks at the wave's state and lets the other waves run.
    Pausing(Box<Behaviour>),
    Other(Box<Behaviour>),
}

/// An action in a kernel.
pub(crate) struct Entry {
    pub action: Action,
    /// How many instructions that do nothing are sure to follow. The main loop counts them without dispatching.
    pub idle_after: u8,
}

impl Entry {
    pub fn sequence(actions: impl Iterator<Item = Action>) -> Vec<Self> {
        let mut entries: Vec<Self> = actions.map(|action| Self { action, idle_after: 0 }).collect();
        let mut idle = 0u8;
        for Self { action, idle_after } in entries.iter_mut().rev() {
            if !matches!(action, Action::Branch { .. } | Action::Jump { .. } | Action::Pausing(_)) {
                *idle_after = idle;
            }
            idle = if matches!(action, Action::Nothing) { idle.saturating_add(1) } else { 0 };
        }
        entries
    }
}

impl Action {
    pub fn other(behaviour: impl Fn(&mut Wave, &mut Shared) -> Fallible + Send + Sync + 'static) -> Self {
        Self::Other(Box::new(behaviour))
    }

    pub fn pausing(behaviour: impl Fn(&mut Wave, &mut Shared) -> Fallible + Send + Sync + 'static) -> Self {
        Self::Pausing(Box::new(behaviour))
    }

    /// Stops the run if it is ever reached.
    pub fn failing(failure: Fallible) -> Self {
        Self::other(move |_, _| failure.clone())
    }
}
