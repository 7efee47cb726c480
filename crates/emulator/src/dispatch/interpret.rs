//! The main loop: one wave executes actions until it pauses.

use super::IMAGE_BASE;
use crate::action::{Action, Entry};
use crate::fault::{Fallible, StopKind, fault, undefined};
use crate::kernel::Kernel;
use crate::observe::{Observer, Step};
use crate::registers::Pair;
use crate::scalar::is_nonzero;
use crate::vector::operation::{host_has_simd, with_simd};
use crate::wave::{Shared, Wave};

pub(super) struct Watch<'a> {
    pub observer: &'a mut dyn Observer,
    pub group: [u32; 3],
}

/// Executes at most `budget` instructions and gives their number. After a fault, `wave.next` is the one at fault.
#[allow(unsafe_code)]
pub(super) fn interpret(
    kernel: &Kernel,
    wave: &mut Wave,
    shared: &mut Shared,
    budget: u64,
    watch: Option<Watch>,
) -> Fallible<u64> {
    with_simd! {
        unsafe fn vectorized(kernel: &Kernel, wave: &mut Wave, shared: &mut Shared, budget: u64) -> Fallible<u64> {
            main_loop(kernel, wave, shared, budget, None)
        }
    }
    if watch.is_none() && host_has_simd() {
        // SAFETY: the processor has the features that the function was compiled for.
        return unsafe { vectorized(kernel, wave, shared, budget) };
    }
    main_loop(kernel, wave, shared, budget, watch)
}

#[inline(always)]
fn main_loop(
    kernel: &Kernel,
    wave: &mut Wave,
    shared: &mut Shared,
    budget: u64,
    mut watch: Option<Watch>,
) -> Fallible<u64> {
    let (actions, mut next) = (&kernel.actions[..], wave.next);
    let mut left = budget;
    while left > 0 {
        left -= 1;
        if let Some(Watch { observer, group }) = &mut watch {
            observer.step(&Step { group: *group, wave: wave.index, position: next, exec: wave.exec_bits() });
        }
        wave.next = next;
        let Entry { action, idle_after } = &actions[next];
        next += 1;
        if watch.is_none() && left >= u64::from(*idle_after) {
            (next, left) = (next + usize::from(*idle_after), left - u64::from(*idle_after));
        }
        match action {
            Action::Nothing => {}
            Action::Logic(logic) => logic.execute(&mut wave.scalars),
            Action::Scalar(op) => op.execute(&mut wave.scalars, wave.mode),
            Action::Vector(op) => op.execute(wave, wave.exec()?)?,
            Action::Vectors(ops) => {
                let active = wave.exec()?;
                for op in ops {
                    op.execute(wave, active)?;
                }
            }
            Action::Transfer(transfer) => transfer.execute(wave, shared)?,
            Action::Branch { condition, if_zero, target } => {
                let Some(is_nonzero) = is_nonzero(wave.scalars.read(*condition)).known() else {
                    return undefined("decides a branch");
                };
                if (is_nonzero == 0) == *if_zero {
                    next = *target as usize;
                }
            }
            Action::Jump { target, link, return_address } => {
                next = jump_target(kernel, wave.known(*target, "decides where a call or return goes")?)?;
                wave.scalars.write(*link, Pair::defined(*return_address));
            }
            Action::Pausing(behaviour) => {
                behaviour(wave, shared)?;
                wave.next = next;
                return Ok(budget - left);
            }
            Action::Other(behaviour) => behaviour(wave, shared)?,
        }
    }
    wave.next = next;
    Ok(budget)
}

fn jump_target(kernel: &Kernel, address: u64) -> Fallible<usize> {
    match kernel.position_of(address.wrapping_sub(IMAGE_BASE)) {
        Some(position) => Ok(position),
        None => {
            fault(StopKind::BadCode, format_args!("jump to {address:#x}, which is not an instruction of a function"))
        }
    }
}
