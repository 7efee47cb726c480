//! Joins two LDS loads, or two stores, at different offsets from one address register.

use wavelane_isa::{Format, Op, OpFlags};

use super::{Fuser, may_write_memory};
use crate::mir::{File, Inst, Marks};

/// In the `stride64` forms, each offset counts this many elements.
const STRIDE: i32 = 64;

/// The opcodes that do twice what `op` does, without and with the stride.
#[inline]
fn pair_ops(op: Op) -> Option<[Op; 2]> {
    match op {
        Op::ds_load_b32 => Some([Op::ds_load_2addr_b32, Op::ds_load_2addr_stride64_b32]),
        Op::ds_load_b64 => Some([Op::ds_load_2addr_b64, Op::ds_load_2addr_stride64_b64]),
        Op::ds_store_b32 => Some([Op::ds_store_2addr_b32, Op::ds_store_2addr_stride64_b32]),
        Op::ds_store_b64 => Some([Op::ds_store_2addr_b64, Op::ds_store_2addr_stride64_b64]),
        _ => None,
    }
}

#[inline]
pub(super) fn is_half_of_pair(op: Op) -> bool {
    pair_ops(op).is_some()
}

/// `first` with the opcode and offsets that make it access `second`'s place too.
fn paired(first: &Inst, second: &Inst) -> Option<Inst> {
    if (first.opcode, first.srcs[0], first.marks) != (second.opcode, second.srcs[0], second.marks)
        || first.mods.offset == second.mods.offset
    {
        return None;
    }
    let element = i32::from(first.info()?.access_bytes);
    pair_ops(first.op()?)?.into_iter().zip([element, element * STRIDE]).find_map(|(op, unit)| {
        let in_units =
            |inst: &Inst| u8::try_from(inst.mods.offset / unit).ok().filter(|_| inst.mods.offset % unit == 0);
        let mut pair = Inst { opcode: op.into(), ..*first };
        pair.mods.set_offset_pair([in_units(first)?, in_units(second)?]);
        Some(pair)
    })
}

fn may_touch_lds(inst: &Inst) -> bool {
    inst.marks.contains(Marks::ORDERED)
        || inst
            .info()
            .is_some_and(|info| matches!(info.format, Format::Ds | Format::Flat) || info.is(OpFlags::SIDE_EFFECTS))
}

impl Fuser<'_> {
    pub(super) fn pair_lds_accesses(&mut self, access: &Inst) -> Option<()> {
        if access.marks.contains(Marks::ORDERED) || !self.is_stable(access.srcs[0]) {
            return None;
        }
        if access.is(OpFlags::STORE) { self.pair_stores(access) } else { self.pair_loads(access) }
    }

    /// The later load moves up.
    fn pair_loads(&mut self, load: &Inst) -> Option<()> {
        let stops = |inst: &Inst| may_write_memory(inst) && may_touch_lds(inst);
        let (position, mut pair) =
            self.recent(stops).find_map(|(position, earlier)| Some((position, paired(earlier, load)?)))?;
        let (first, second) = (pair.defs[0].as_run()?, load.defs[0].as_run()?);
        if !self.is_stable(first.into()) || !self.is_stable(second.into()) {
            return None;
        }
        let (count, both) = (first.count(), self.function.tuple(File::Vector, 2 * first.count()));
        self.count_new_dwords();
        pair.defs[0] = both.into();
        self.done[position] = pair;
        self.done.insert(position + 1, Inst { origin: pair.origin, ..Inst::copy(first, both.slice(0, count)) });
        self.done.push(Inst { origin: load.origin, ..Inst::copy(second, both.slice(count, count)) });
        Some(())
    }

    /// The store before this one moves down.
    fn pair_stores(&mut self, store: &Inst) -> Option<()> {
        let (position, earlier) = self.recent(|_| false).find(|(_, inst)| may_touch_lds(inst))?;
        let mut pair = paired(earlier, store).filter(|_| self.is_stable(earlier.srcs[1]))?;
        pair.srcs[2] = store.srcs[1];
        self.done.remove(position);
        self.done.push(pair);
        Some(())
    }
}
