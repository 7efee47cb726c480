//! Scalar memory instructions.

use wavelane_isa::{Inst, Op, OpFlags, Operand};

use super::buffer::Descriptor;
use super::extended;
use crate::action::Action;
use crate::fault::{Fallible, StopKind, fault};
use crate::memory::{MAX_ACCESS_DWORDS, Touch};
use crate::prepare::Preparer;
use crate::registers::{Pair, Word, slot};

/// The slot of the first of a run of scalar registers.
pub(super) fn first_slot(operand: Operand) -> Fallible<u8> {
    match operand.as_reg() {
        Some(range) if !range.first.is_any_width() && range.indices().end <= usize::from(slot::FLAT_SCRATCH) + 2 => {
            Ok(range.first.0 as u8)
        }
        _ => fault(StopKind::BadCode, "an operand must be a run of scalar registers"),
    }
}

pub(super) fn prepare(preparer: &Preparer, inst: &Inst) -> Fallible<Action> {
    let (info, target, offset) = (inst.info(), preparer.target, i64::from(inst.mods.offset));
    if matches!(inst.op, Op::s_memtime | Op::s_memrealtime) {
        let destination = preparer.scalar_destination(inst.defs[0]);
        return Ok(Action::other(move |wave, _| {
            let time = wave.read_clock();
            wave.scalars.write(destination, Pair::defined(time));
            Ok(())
        }));
    }
    let (size, is_store, signed) =
        (usize::from(info.access_bytes), info.is(OpFlags::STORE), info.is(OpFlags::SIGN_EXTENDS));
    let data = first_slot(if is_store { inst.srcs[2] } else { inst.defs[0] })?;
    let descriptor = (info.srcs[0].dwords(target) == 4).then(|| first_slot(inst.srcs[0])).transpose()?;
    let (pointer, offset_register) = (preparer.scalar(inst.srcs[0], true)?, preparer.scalar(inst.srcs[1], false)?);

    Ok(Action::other(move |wave, shared| {
        let offset = wave.known(offset_register, "decides an address")?.wrapping_add_signed(offset);
        let (base, in_range) = match descriptor {
            Some(first) => {
                let descriptor = Descriptor::read(wave, first, target, false)?;
                let room = descriptor.size().saturating_sub(offset).min(size as u64) as usize;
                (descriptor.base, room - room % size.min(4))
            }
            None => (wave.known(pointer, "decides an address")?, size),
        };
        // The hardware ignores the address bits below the element size.
        let address = base.wrapping_add(offset) & !(size.min(4) as u64 - 1);
        let mut words = [Word::default(); MAX_ACCESS_DWORDS];
        let words = &mut words[..size.div_ceil(4)];
        if is_store {
            words.iter_mut().zip(data..).for_each(|(word, slot)| *word = wave.scalars[slot]);
            return if in_range == 0 { Ok(()) } else { shared.global.write(address, in_range, &words[..in_range / 4]) };
        }
        if in_range > 0 {
            shared.global.read(Touch::Load, address, in_range, words)?;
        }
        words.iter().zip(data..).for_each(|(&word, slot)| wave.scalars[slot] = extended(word, size, signed));
        Ok(())
    }))
}
