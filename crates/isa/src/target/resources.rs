//! Register and LDS limits, and the occupancy that follows from them.

use super::{Features, Generation, Target};

/// The most SGPRs, special ones included, that allow 10, 9 and 8 waves before RDNA.
const SGPR_STEPS: [(u32, u32); 3] = [(80, 10), (88, 9), (100, 8)];

impl Target {
    /// The most work-items in a work-group.
    pub const MAX_GROUP_SIZE: u32 = 1024;
    /// The most user SGPRs, preloaded kernel arguments included.
    pub const MAX_USER_SGPRS: u32 = 16;
    /// The most VGPRs that instructions can name, and the most AGPRs.
    pub const ADDRESSABLE_VGPRS: u32 = 256;
    /// What every kernel declares where [`Target::has_sgpr_init_bug`].
    pub const SGPRS_WITH_INIT_BUG: u32 = 96;

    /// The numbered SGPRs that instructions can name.
    pub fn addressable_sgprs(self) -> u32 {
        if self.is_rdna() { 106 } else { 102 }
    }

    /// The SGPRs that a wave needs beyond its numbered ones, for VCC, the xnack mask and the flat scratch base.
    pub fn extra_sgprs(self, uses_vcc: bool, uses_flat_scratch: bool) -> u32 {
        match self.is_rdna() {
            false if uses_flat_scratch || self.has_architected_scratch() => 6,
            false if self.may_replay_memory() => 4,
            _ => 2 * u32::from(uses_vcc),
        }
    }

    /// The numbered SGPRs that code may use, whichever special ones it needs, and still run `waves` to a SIMD.
    pub fn sgpr_budget(self, waves: u32) -> u32 {
        let extra = self.extra_sgprs(true, true);
        if self.has_sgpr_init_bug() {
            return Self::SGPRS_WITH_INIT_BUG - extra;
        }
        match SGPR_STEPS.iter().rev().find(|&&(_, allowed)| allowed >= waves) {
            Some(&(sgprs, _)) if !self.is_rdna() && waves > 7 => sgprs - extra,
            _ => self.addressable_sgprs(),
        }
    }

    /// The vector registers per lane that the waves of one SIMD share.
    pub fn vgpr_file_size(self) -> u32 {
        match self.is_rdna() {
            true if self.has_feature(Features::LARGE_VGPR_FILE) => 1536 >> u32::from(self.wave64),
            true => 1024 >> u32::from(self.wave64),
            false => 256 << u32::from(self.cdna),
        }
    }

    /// The unit in which the hardware hands out vector registers.
    pub fn vgpr_allocation_granule(self) -> u32 {
        self.vgpr_file_size() / 64
    }

    /// The unit in which a kernel descriptor counts vector registers.
    pub fn vgpr_encoding_granule(self) -> u32 {
        if self.cdna || !self.wave64 { 8 } else { 4 }
    }

    /// The vector registers of a wave with this many VGPRs and AGPRs.
    pub fn total_vgprs(self, vgprs: u32, agprs: u32) -> u32 {
        if agprs == 0 { vgprs } else { vgprs.next_multiple_of(4) + agprs }
    }

    /// The vector registers, AGPRs included, that code may use and still run `waves` to a SIMD.
    pub fn vgpr_budget(self, waves: u32) -> u32 {
        let granule = self.vgpr_allocation_granule();
        let share = self.vgpr_file_size() / waves.clamp(1, self.max_waves_per_simd()) / granule * granule;
        share.min(Self::ADDRESSABLE_VGPRS << u32::from(self.has_agprs()))
    }

    pub fn max_waves_per_simd(self) -> u32 {
        match self.is_rdna() {
            true => 16,
            false if self.cdna => 8,
            false => 10,
        }
    }

    /// The SIMDs over which one work-group's waves spread.
    pub fn simds_per_group(self) -> u32 {
        if self.is_rdna() && self.cumode { 2 } else { 4 }
    }

    /// The waves that each SIMD must hold for one whole work-group to fit.
    pub fn min_waves_for_group(self, group_size: u32) -> u32 {
        group_size.max(1).div_ceil(self.wave_size()).div_ceil(self.simds_per_group())
    }

    /// The most LDS bytes that one work-group may have.
    pub fn max_lds_bytes(self) -> u32 {
        if self.has_feature(Features::LARGE_LDS) { 160 << 10 } else { 64 << 10 }
    }

    /// The most scratch bytes that one lane may have.
    pub fn max_scratch_bytes(self) -> u32 {
        let per_wave = match self.generation {
            Generation::Gfx12 => 256 * ((1 << 18) - 1),
            Generation::Gfx11 => 256 * ((1 << 15) - 1),
            _ => 1024 * ((1 << 13) - 1),
        };
        per_wave / self.wave_size()
    }

    /// Waves per SIMD with `vgprs` vector registers (see [`Target::total_vgprs`]).
    pub fn occupancy_by_vgprs(self, vgprs: u32) -> u32 {
        let allocated = vgprs.max(1).next_multiple_of(self.vgpr_allocation_granule());
        (self.vgpr_file_size() / allocated).clamp(1, self.max_waves_per_simd())
    }

    /// Waves per SIMD with `sgprs` scalar registers, [`Target::extra_sgprs`] included.
    pub fn occupancy_by_sgprs(self, sgprs: u32) -> u32 {
        if self.is_rdna() {
            return self.max_waves_per_simd();
        }
        let waves = SGPR_STEPS.iter().find(|&&(limit, _)| sgprs <= limit).map_or(7, |&(_, waves)| waves);
        waves.min(self.max_waves_per_simd())
    }

    /// Waves per SIMD when work-groups of `group_size` work-items each take `lds_bytes`.
    pub fn occupancy_by_lds(self, lds_bytes: u32, group_size: u32) -> u32 {
        let spans_two_units = u32::from(!self.cumode);
        let waves_per_group = group_size.max(1).div_ceil(self.wave_size());
        let wave_slots = self.max_waves_per_simd() * self.simds_per_group();
        let barriers = if waves_per_group == 1 { wave_slots } else { 16 << spans_two_units };
        let by_lds = (self.max_lds_bytes() << spans_two_units) / lds_bytes.max(1);
        let groups = by_lds.min(barriers).min(wave_slots / waves_per_group);
        (groups * waves_per_group).div_ceil(self.simds_per_group()).clamp(1, self.max_waves_per_simd())
    }

    /// Waves per SIMD under all three limits.
    pub fn occupancy(self, vgprs: u32, sgprs: u32, lds_bytes: u32, group_size: u32) -> u32 {
        let by_registers = self.occupancy_by_vgprs(vgprs).min(self.occupancy_by_sgprs(sgprs));
        by_registers.min(self.occupancy_by_lds(lds_bytes, group_size))
    }
}
