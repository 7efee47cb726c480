//! Watching a run step by step: execution counts, statistics and the cycle model.

mod cycles;
mod statistics;

pub use statistics::Statistics;

use crate::Kernel;

/// An instruction that a wave is about to execute.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    pub group: [u32; 3],
    /// The wave's position in its work-group.
    pub wave: u32,
    /// The position in [`Kernel::instructions`].
    pub position: usize,
    pub exec: u64,
}

/// Sees a run. Work-groups come one after another, and the waves of each in turns. A closure can serve as one.
pub trait Observer {
    /// The run begins, with this much LDS for each work-group.
    fn begin(&mut self, _lds_bytes: u32) {}

    fn step(&mut self, step: &Step);

    /// The work-group has completed a barrier.
    fn barrier(&mut self) {}

    fn group_ended(&mut self) {}
}

impl<F: FnMut(&Step)> Observer for F {
    fn step(&mut self, step: &Step) {
        self(step);
    }
}

/// How often one instruction ran.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Count {
    /// Times that a wave executed it.
    pub executions: u64,
    /// The sum of the active lanes over those times.
    pub active_lanes: u64,
}

/// Counts executions of each instruction, over any number of runs.
#[derive(Clone, Debug)]
pub struct Profile {
    /// One for each of [`Kernel::instructions`].
    pub counts: Vec<Count>,
}

impl Profile {
    pub fn new(kernel: &Kernel) -> Self {
        Self { counts: vec![Count::default(); kernel.instructions().len()] }
    }

    /// How many instructions ran at least once, and how many there are in the kernel and the functions it entered.
    pub fn coverage(&self, kernel: &Kernel) -> (usize, usize) {
        let function_of =
            |position: usize| kernel.object.function_at(kernel.instructions()[position].address).map(|f| f.address);
        let positions: Vec<usize> =
            (0..self.counts.len()).filter(|&at| !kernel.instructions()[at].parts.is_empty()).collect();
        positions.chunk_by(|&a, &b| function_of(a) == function_of(b)).fold((0, 0), |(reached, total), function| {
            let ran = function.iter().filter(|&&position| self.counts[position].executions > 0).count();
            let counts = ran > 0 || function_of(function[0]) == Some(kernel.info.entry);
            (reached + ran, total + if counts { function.len() } else { 0 })
        })
    }
}

impl Observer for Profile {
    fn step(&mut self, step: &Step) {
        let count = &mut self.counts[step.position];
        count.executions += 1;
        count.active_lanes += u64::from(step.exec.count_ones());
    }
}
