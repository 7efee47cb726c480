//! Finds LDS accesses of different waves that conflict with no barrier between them.

use super::Touch;
use crate::fault::{Fallible, StopKind, fault};

/// The accesses to one byte since the last barrier.
#[derive(Clone, Copy, Default)]
struct History {
    epoch: u64,
    /// For each kind of [`Touch`], the waves that did it.
    waves: [u32; 3],
    /// For each kind, the instruction of the first wave that did it, and of the latest other one.
    instructions: [[(u32, u32); 2]; 3],
}

pub(crate) struct RaceDetector {
    bytes: Vec<History>,
    epoch: u64,
}

impl RaceDetector {
    pub fn new(lds_bytes: u32) -> Self {
        Self { bytes: vec![History::default(); lds_bytes as usize], epoch: 0 }
    }

    /// Orders all earlier accesses before all later ones.
    pub fn synchronize(&mut self) {
        self.epoch += 1;
    }

    /// Records an access by the instruction at `address`.
    pub fn touch(&mut self, touch: Touch, offset: u32, size: usize, wave: u32, address: u32) -> Fallible {
        for (byte, history) in self.bytes.iter_mut().enumerate().skip(offset as usize).take(size) {
            if history.epoch != self.epoch {
                *history = History { epoch: self.epoch, ..History::default() };
            }
            for earlier in [Touch::Store, Touch::Atomic, Touch::Load] {
                let conflicts = earlier != touch || touch == Touch::Store;
                if conflicts && history.waves[earlier as usize] & !(1 << wave) != 0 {
                    let [first, latest] = history.instructions[earlier as usize];
                    let (other, at) = if first.0 == wave { latest } else { first };
                    let (this, that) = (touch.noun(), earlier.noun());
                    return fault(
                        StopKind::Race,
                        format_args!(
                            "race on LDS byte {byte}: no barrier between this {this} and wave {other}'s {that} at {at:#x}"
                        ),
                    );
                }
            }
            let (waves, instructions) = (&mut history.waves[touch as usize], &mut history.instructions[touch as usize]);
            instructions[usize::from(*waves != 0 && instructions[0].0 != wave)] = (wave, address);
            *waves |= 1 << wave;
        }
        Ok(())
    }
}
