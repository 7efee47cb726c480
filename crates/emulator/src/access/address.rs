//! The address of each lane of a vector memory instruction. All are flat: LDS and scratch lie in their apertures.

use wavelane_isa::{Format, Inst, InstFlags, Op, OpFlags, Target};

use super::buffer::Descriptor;
use crate::fault::{Fallible, InLane, StopKind, fault, undefined};
use crate::memory::{LDS_APERTURE, SCRATCH_APERTURE, SCRATCH_BACKING, SCRATCH_WAVE_OFFSET};
use crate::prepare::Preparer;
use crate::registers::{MAX_LANES, Row, ScalarSource, lanes_of, low_bits, row, slot};
use crate::wave::Wave;

const DECIDES_AN_ADDRESS: &str = "decides an address";

pub(super) struct Addresses {
    pub flat: [u64; MAX_LANES],
    /// For a buffer access, how many bytes of each lane's access are in range.
    pub in_range: Option<[u8; MAX_LANES]>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Lds,
    Flat,
    Global,
    Scratch,
    Buffer { descriptor: u8, has_index: bool },
}

pub(super) struct Addressing {
    kind: Kind,
    target: Target,
    /// The low and high dword; for a buffer, the offset and the index.
    vector: [Row; 2],
    scalar: ScalarSource,
    offset: i32,
    /// What each lane adds for every lane below it.
    lane_stride: u64,
    size: usize,
}

impl Addressing {
    pub fn new(preparer: &Preparer, inst: &Inst) -> Fallible<Self> {
        let (info, flags) = (inst.info(), inst.mods.flags);
        let first = preparer.vector_row(inst.srcs[0]).unwrap_or(row::ZERO);
        let is_pair = inst.srcs[0].as_reg().is_some_and(|range| range.count == 2);
        let mut vector = [first, if is_pair { first + 1 } else { row::ZERO }];
        let (kind, scalar) = match info.format {
            Format::Ds if inst.srcs[0].is_none() => (Kind::Lds, ScalarSource::registers(slot::M0, false)),
            Format::Ds => (Kind::Lds, ScalarSource::constant(0)),
            Format::Flat => (Kind::Flat, ScalarSource::constant(0)),
            Format::Global => (Kind::Global, preparer.scalar_source(inst, 2)?),
            Format::Scratch => (Kind::Scratch, preparer.scalar_source(inst, 2)?),
            _ => {
                let has_index = flags.contains(InstFlags::IDXEN);
                if has_index {
                    vector.reverse();
                }
                let descriptor = super::scalar::first_slot(inst.srcs[2])?;
                (Kind::Buffer { descriptor, has_index }, preparer.scalar_source(inst, 3)?)
            }
        };
        let by_lane =
            [Op::ds_load_addtid_b32, Op::ds_store_addtid_b32, Op::global_load_addtid_b32, Op::global_store_addtid_b32];
        Ok(Self {
            kind,
            target: preparer.target,
            vector,
            scalar,
            offset: if info.is(OpFlags::TWO_ADDRESSES) { 0 } else { inst.mods.offset },
            lane_stride: if by_lane.contains(&inst.op) { 4 } else { 0 },
            size: info.access_bytes.into(),
        })
    }

    /// Whether addresses in the apertures mean LDS and scratch.
    pub fn sees_apertures(&self) -> bool {
        self.kind != Kind::Global
    }

    /// Fills in the addresses of the `active` lanes.
    #[inline(always)]
    pub fn resolve(&self, wave: &Wave, active: u64, addresses: &mut Addresses) -> Fallible {
        let [low, high] = self.vector.map(|row| wave.vectors.lanes(row));
        if let Some(lane) =
            lanes_of((wave.vectors.tainted(self.vector[0]) | wave.vectors.tainted(self.vector[1])) & active).next()
        {
            return undefined(DECIDES_AN_ADDRESS).in_lane(lane);
        }
        let scalar = wave.known(self.scalar, DECIDES_AN_ADDRESS)?;
        if let Kind::Buffer { descriptor, has_index } = self.kind {
            let descriptor = Descriptor::read(wave, descriptor, self.target, has_index)?;
            let in_range = addresses.in_range.insert([0; MAX_LANES]);
            for lane in lanes_of(active) {
                let offset = low[lane].wrapping_add_signed(self.offset);
                let (flat, room) = descriptor.locate(lane, high[lane], offset, scalar as u32);
                // Each dword is checked on its own.
                let bytes = room.min(self.size as u64) as usize;
                (addresses.flat[lane], in_range[lane]) = (flat, (bytes - bytes % self.size.min(4)) as u8);
            }
            return Ok(());
        }
        let (scalar_part, kept, aperture) = match self.kind {
            Kind::Lds => (scalar & 0xffff, low_bits(32), LDS_APERTURE),
            Kind::Scratch => (scalar, low_bits(32), SCRATCH_APERTURE),
            _ => (scalar, u64::MAX, 0),
        };
        let base = scalar_part.wrapping_add_signed(self.offset.into());
        for lane in 0..MAX_LANES - active.leading_zeros() as usize {
            let vector = u64::from(high[lane]) << 32 | u64::from(low[lane]);
            addresses.flat[lane] = base.wrapping_add(vector) & kept | aperture;
        }
        if self.lane_stride != 0 {
            addresses
                .flat
                .iter_mut()
                .zip(0..)
                .for_each(|(flat, lane)| *flat = flat.wrapping_add(lane * self.lane_stride));
        }
        if self.kind != Kind::Global {
            self.check_set_up(wave, active, scalar, addresses)?;
        }
        Ok(())
    }

    /// Checks what the hardware needs beside a valid address.
    fn check_set_up(&self, wave: &Wave, active: u64, scalar: u64, addresses: &Addresses) -> Fallible {
        let first_lane_where = |test: &dyn Fn(usize) -> bool| lanes_of(active).find(|&lane| test(lane));
        if self.kind == Kind::Scratch && !self.target.has_signed_scratch_base() {
            let vector = wave.vectors.lanes(self.vector[0]);
            if let Some(lane) = first_lane_where(&|lane| ((vector[lane] | scalar as u32) as i32) < 0) {
                return fault(StopKind::BadAccess, "a scratch address register is negative").in_lane(lane);
            }
        }
        if self.kind == Kind::Lds && self.target.lds_needs_m0() {
            let limit = wave.m0()?;
            if let Some(lane) = first_lane_where(&|lane| addresses.flat[lane] as u32 >= limit) {
                return fault(StopKind::BadAccess, format_args!("LDS access beyond the limit {limit} in M0"))
                    .in_lane(lane);
            }
        }
        let in_scratch = |lane: usize| addresses.flat[lane] >> 32 == SCRATCH_APERTURE >> 32;
        if !self.target.has_architected_scratch() && first_lane_where(&in_scratch).is_some() {
            let (base, actual) =
                (SCRATCH_BACKING + u64::from(SCRATCH_WAVE_OFFSET), ScalarSource::registers(slot::FLAT_SCRATCH, true));
            let is_set_up = match self.target.has_flat_scratch_pointer() {
                true => wave.scalars.read(actual).known() == Some(base),
                false => wave.scalars.read(actual.half(1)).known() == Some((base & low_bits(32)) >> 8),
            };
            if !is_set_up {
                return fault(StopKind::BadAccess, "flat access to scratch, but FLAT_SCRATCH is not this wave's base");
            }
        }
        Ok(())
    }
}
