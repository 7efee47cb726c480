//! Checks an allocation for `--verify`, without the coalescer's or the assigner's help.

use wavelane_isa::Reg;

use super::liveness::{Graph, Liveness};
use super::{Allocation, Limits};
use crate::mir::{DwordFlags, File, Function};

/// Describes the first dword that is out of place, or that shares a register with another value or a callee.
pub(crate) fn check(function: &Function, limits: &Limits, allocation: &Allocation) -> Result<(), String> {
    let live = Liveness::new(function, &Graph::new(function));
    let mut occupants = Vec::new();
    for (dword, data) in function.dwords.iter().enumerate() {
        let reg = allocation.registers[dword];
        for segment in live.segments(dword) {
            let next_call = live.calls.get(live.calls.partition_point(|&call| call < segment.start));
            if next_call.is_some_and(|&call| call < segment.end)
                && !limits.clobbers.spare(reg)
                && !data.flags.contains(DwordFlags::PINNED)
            {
                return Err(format!("dword {dword} is in {reg:?} during a call"));
            }
            if (data.file == File::WholeWave) != allocation.whole_wave.contains(&reg) {
                return Err(format!("dword {dword} is on the wrong side of the whole-wave registers"));
            }
            occupants.push((reg, segment.start, segment.end, segment.value, dword));
        }
    }
    for run in function
        .blocks
        .iter()
        .flat_map(|block| &block.insts)
        .flat_map(|inst| inst.used_runs().chain(inst.defined_runs()))
    {
        let first = allocation.registers[run.first()];
        if !allocation.registers[run.dwords()].iter().copied().eq((first.0..first.0 + u16::from(run.count())).map(Reg))
        {
            return Err(format!("{run} is not in consecutive registers"));
        }
    }
    occupants.sort_unstable();
    let mut holder = None;
    for (reg, start, end, value, dword) in occupants {
        match holder {
            Some((held, until, other_value, other)) if held == reg && start < until => {
                if other_value != value {
                    return Err(format!("dwords {other} and {dword} are both in {reg:?}"));
                }
                holder = Some((reg, end.max(until), value, dword));
            }
            _ => holder = Some((reg, end, value, dword)),
        }
    }
    Ok(())
}
