//! Finding bytes that one work-item writes and another touches, with no barrier between them.
//!
//! Only barriers count as synchronization, so a program that passes data through atomics is reported too.

use rustc_hash::FxHashMap;

/// What an access does to its bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    Read,
    Write,
    /// A write of what is there already, so that its order among the writes does not matter.
    Rewrite,
    Atomic,
}

/// The latest work-items that used a byte in one way.
#[derive(Clone, Copy)]
struct Users {
    /// The work-group of the first.
    group: u64,
    phase: u64,
    /// `None` if there were several in that phase.
    item: Option<u32>,
}

#[derive(Default)]
pub struct Races {
    /// Count the work-groups, and the stretches between barriers.
    group: u64,
    phase: u64,
    /// By flat address: the readers, the writers and the users of atomics.
    global: FxHashMap<u64, [Option<Users>; 3]>,
    local: FxHashMap<u64, [Option<Users>; 3]>,
}

impl Races {
    pub fn start_group(&mut self) {
        self.group += 1;
        self.local.clear();
    }

    pub fn pass_barrier(&mut self) {
        self.phase += 1;
    }

    /// Records a use of one byte by the work-item numbered `item` in its group, and returns whether it races.
    pub fn record(&mut self, is_local: bool, address: u64, item: u32, usage: Use) -> bool {
        let (own, conflicts) = match usage {
            Use::Read => (0, [false, true, true]),
            Use::Write => (1, [true, true, true]),
            Use::Rewrite => (1, [true, false, true]),
            Use::Atomic => (2, [true, true, false]),
        };
        let history = if is_local { &mut self.local } else { &mut self.global }.entry(address).or_default();
        let is_other = |users: Users| users.phase == self.phase && users.item != Some(item);
        let is_unordered = |users: Users| users.group != self.group || is_other(users);
        let races =
            history.iter().zip(conflicts).any(|(users, conflicts)| conflicts && users.is_some_and(is_unordered));
        let group = history[own].map_or(self.group, |users| users.group);
        let item = Some(item).filter(|_| !history[own].is_some_and(is_other));
        history[own] = Some(Users { group, phase: self.phase, item });
        races
    }
}
