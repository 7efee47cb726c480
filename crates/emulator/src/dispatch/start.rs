//! Starts a wave as the hardware does: the inputs that the descriptor asks for, and poison everywhere else.

use wavelane_isa::{Reg, RegRange};

use super::{Dispatch, region};
use crate::access::scratch_descriptor;
use crate::float::Mode;
use crate::memory::{LocalMemory, Region, SCRATCH_BACKING, SCRATCH_WAVE_OFFSET};
use crate::registers::{MAX_LANES, Pair, Row, ScalarDestination, ScalarFile, VectorFile, Word, low_bits, row, slot};
use crate::wave::{State, Wave};

/// The work-item id of the `index`th work-item in a group of `size`.
pub(super) fn work_item(index: u32, size: [u32; 3]) -> [u32; 3] {
    [index % size[0], index / size[0] % size[1], index / (size[0] * size[1])]
}

impl Dispatch<'_> {
    /// The storage of a wave, which every work-group uses in turn.
    pub(super) fn allocate_wave(&self, index: u32) -> Wave {
        let (counts, lanes) = (self.kernel.counts, self.kernel.target().wave_size());
        Wave {
            scalars: ScalarFile::default(),
            vectors: VectorFile::new(usize::from(counts.vgprs + counts.agprs), &self.kernel.constants),
            scratch: LocalMemory::new("the lane's scratch", self.scratch_bytes, lanes as usize),
            mode: Mode(0),
            all_lanes: low_bits(lanes),
            next: 0,
            state: State::Ended,
            index,
            barriers_signalled: 0,
            clock: 0,
        }
    }

    pub(super) fn start_wave(&self, wave: &mut Wave, group: [u32; 3]) {
        let (descriptor, target, counts) = (&self.kernel.info.descriptor, self.kernel.target(), self.kernel.counts);
        let poison = Word::poison(self.options.undefined_values);
        wave.scalars.fill(poison);
        wave.scalars[slot::SCC] = poison.moved(|bits| bits & 1);
        (0..counts.vgprs + counts.agprs)
            .for_each(|number| wave.vectors.fill(row::FIRST_VGPR + number, poison, wave.all_lanes));
        wave.scratch.clear();
        (wave.next, wave.state, wave.barriers_signalled, wave.clock) = (self.kernel.entry, State::Running, 0, 0);

        // Without the IEEE bit, a GPU behaves as if it were clear and the DX10 clamp bit set.
        let bits = [
            (descriptor.dx10_clamp || !target.has_ieee_mode(), Mode::DX10_CLAMP),
            (descriptor.ieee_mode, Mode::IEEE),
            (descriptor.fp16_overflow, Mode::SATURATE_OVERFLOW),
        ];
        wave.mode =
            Mode(bits.iter().filter(|(set, _)| *set).fold(descriptor.float_mode.into(), |mode, (_, bit)| mode | bit));

        let size = self.launch.group_size(group);
        let (work_items, first) = (size.iter().product::<u32>(), wave.index * target.wave_size());
        let lanes = (work_items - first).min(target.wave_size());
        wave.scalars.write(ScalarDestination::registers(slot::EXEC, true), Pair::defined(low_bits(lanes)));
        self.set_work_item_ids(wave, work_item(first, size), size, lanes);
        self.set_input_sgprs(wave, group, work_items.div_ceil(target.wave_size()));
    }

    fn set_work_item_ids(&self, wave: &mut Wave, first: [u32; 3], size: [u32; 3], lanes: u32) {
        let last_dimension = Row::from(self.kernel.info.descriptor.last_workitem_dimension.min(2));
        let (mut ids, [mut x, mut y, mut z]) = ([[0; 3]; MAX_LANES], first);
        for id in &mut ids[..lanes as usize] {
            *id = [x, y, z];
            (x, y) = if x + 1 == size[0] { (0, y + 1) } else { (x + 1, y) };
            (y, z) = if y == size[1] { (0, z + 1) } else { (y, z) };
        }
        for axis in 0..=last_dimension {
            let is_packed = self.kernel.target().has_packed_workitem_ids() && axis > 0;
            let row = row::FIRST_VGPR + if is_packed { 0 } else { axis };
            wave.vectors.mark_defined(row, low_bits(lanes));
            for (value, id) in wave.vectors.lanes_mut(row).iter_mut().zip(&ids[..lanes as usize]) {
                let id = id[usize::from(axis)];
                *value = if is_packed { *value | id << (10 * axis) } else { id };
            }
        }
    }

    fn set_input_sgprs(&self, wave: &mut Wave, group: [u32; 3], waves: u32) {
        let (descriptor, target, index) = (&self.kernel.info.descriptor, self.kernel.target(), wave.index);
        let inputs = descriptor.entry_state(target);
        let mut set = |registers: Option<RegRange>, values: &[u64]| {
            let words = values.iter().flat_map(|&value| Pair::defined(value).split());
            registers
                .into_iter()
                .flat_map(RegRange::iter)
                .zip(words)
                .for_each(|(reg, word)| wave.scalars[reg.0 as u8] = word);
        };
        let one = |reg: Option<Reg>| reg.map(RegRange::from);
        let scratch_bytes = u64::from(self.scratch_bytes);
        let flat_scratch = match target.has_flat_scratch_pointer() {
            true => SCRATCH_BACKING,
            false => SCRATCH_BACKING & low_bits(32) | scratch_bytes << 32,
        };
        set(inputs.scratch_descriptor, &scratch_descriptor());
        set(inputs.dispatch_ptr, &[Region::base_at(region::PACKET)]);
        set(inputs.queue_ptr, &[Region::base_at(region::QUEUE)]);
        set(inputs.kernarg_ptr, &[Region::base_at(region::KERNARG)]);
        set(inputs.dispatch_id, &[0]);
        set(inputs.flat_scratch_init, &[flat_scratch]);
        set(inputs.scratch_size, &[scratch_bytes]);
        set(one(inputs.scratch_wave_offset), &[SCRATCH_WAVE_OFFSET.into()]);
        set(one(inputs.group_info), &[(u32::from(index == 0) << 31 | index << 20 | waves).into()]);

        let arguments = self.kernarg.as_chunks().0.iter().skip(descriptor.preload_offset.into());
        for (reg, dword) in inputs.preloaded.into_iter().flat_map(RegRange::iter).zip(arguments) {
            set(one(Some(reg)), &[u32::from_le_bytes(*dword).into()]);
        }
        let [x, y, z] = [0, 1, 2].map(|axis| inputs.group_ids[axis].map_or(0, |_| u64::from(group[axis])));
        if target.has_architected_group_ids() {
            set(one(inputs.group_ids[0]), &[x]);
            set(one(inputs.group_ids[1].or(inputs.group_ids[2])), &[y & 0xffff | z << 16]);
            set(one(Some(Reg::ttmp(8))), &[(index << 25).into()]);
        } else {
            inputs.group_ids.into_iter().zip([x, y, z]).for_each(|(reg, id)| set(one(reg), &[id]));
        }
    }
}
