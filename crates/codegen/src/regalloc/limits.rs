//! How many registers a function may use, and which of them survive a call.

use wavelane_isa::{Reg, Target};

use super::liveness::Liveness;
use super::spill::Slots;
use crate::mir::File;
use crate::{Context, Options};

pub(crate) struct Limits {
    pub target: Target,
    /// Numbered SGPRs. One more is left for the frame to reach distant spill slots with.
    pub sgprs: u32,
    /// VGPRs and AGPRs together.
    pub vector_registers: u32,
    /// The SGPRs that the allocator must leave alone, as bits.
    pub reserved_sgprs: u128,
    /// The most waves per SIMD that are worth aiming for.
    pub max_waves: u32,
    pub clobbers: Clobbers,
}

/// How many SGPRs, VGPRs and AGPRs a function's callees use. The registers above survive its calls.
#[derive(Clone, Copy)]
pub(crate) struct Clobbers(pub [u32; 3]);

impl Clobbers {
    /// For callees of which only the calling convention is known.
    pub const ANY: Clobbers = Clobbers([u32::MAX; 3]);

    pub fn and(self, other: Clobbers) -> Clobbers {
        Clobbers(std::array::from_fn(|file| self.0[file].max(other.0[file])))
    }

    pub(super) fn spare(self, reg: Reg) -> bool {
        // Up to s31 lie the callee's inputs and its return address.
        let is_unused = u32::from(reg.number()) >= self.0[File::of(reg) as usize];
        is_callee_saved(reg) || (is_unused && (reg.is_vector() || (reg.is_sgpr() && reg.number() >= 32)))
    }
}

impl Limits {
    /// One whole work-group must fit, and so must the waves that `amdgpu-waves-per-eu` asks for.
    pub fn new(context: &Context, options: &Options, reserved_sgprs: u128, clobbers: Clobbers) -> Self {
        let (target, declaration) = (context.target, context.declaration);
        let attributes = &declaration.attributes;
        let group_size = crate::module::max_group_size(declaration);
        let (fewest, most) = attributes.waves_per_eu.unwrap_or((1, None));
        let waves = target.min_waves_for_group(group_size).max(fewest).min(target.max_waves_per_simd());
        let lowest = |budget: u32, limits: [Option<u32>; 2]| {
            limits.into_iter().flatten().filter(|&limit| limit > 0).fold(budget, u32::min)
        };
        let asked_vgprs = attributes.vgpr_limit.map(|limit| limit.saturating_mul(1 + u32::from(target.has_agprs())));
        // A kernel in another object gives half of the registers to AGPRs.
        let is_shared = target.has_agprs() && !declaration.is_kernel() && !declaration.linkage.is_local();
        Limits {
            target,
            sgprs: lowest(target.sgpr_budget(waves) - 1, [attributes.sgpr_limit, options.max_sgprs]),
            vector_registers: lowest(
                target.vgpr_budget(waves) >> u32::from(is_shared),
                [asked_vgprs, options.max_vgprs],
            ),
            reserved_sgprs,
            clobbers,
            max_waves: most.filter(|&most| most > 0).unwrap_or(u32::MAX).clamp(waves, target.max_waves_per_simd()),
        }
    }

    /// How many dwords of `file` can be in registers at once.
    pub(super) fn available(&self, file: File, live: &Liveness, slots: &Slots) -> u32 {
        let accumulators = live.peak(File::Accumulator).next_multiple_of(4);
        let vgprs = self.vector_registers.saturating_sub(accumulators).min(Target::ADDRESSABLE_VGPRS);
        match file {
            File::Scalar => self.sgprs - (self.reserved_sgprs & ((1 << self.sgprs) - 1)).count_ones(),
            // One more, in case whole-wave tuples need aligning.
            File::Vector => vgprs.saturating_sub(
                live.peak(File::WholeWave)
                    + u32::from(live.peak(File::WholeWave) > 1)
                    + slots.lane_registers(self.target),
            ),
            File::Accumulator => self.vector_registers.min(Target::ADDRESSABLE_VGPRS),
            File::WholeWave => vgprs,
        }
    }

    /// How many of the first `count` registers of `file` can hold a value during a call.
    pub(super) fn kept_by_calls(&self, file: File, count: u32) -> u32 {
        let usable = |&number: &u32| file != File::Scalar || self.reserved_sgprs >> number & 1 == 0;
        (0..count)
            .filter(usable)
            .filter(|&number| self.clobbers.spare(file.first_register().offset(number as u16)))
            .count() as u32
    }
}

/// Whether LLVM's calling convention makes a callee preserve `reg`. The return address, s\[30:31\], does not count:
/// the call itself overwrites it.
pub(crate) fn is_callee_saved(reg: Reg) -> bool {
    let number = reg.number();
    match File::of(reg) {
        File::Scalar => reg.is_sgpr() && number >= 32 && (number >= 96 || number & 8 == 0),
        File::Accumulator => number >= 32,
        File::Vector | File::WholeWave => number >= 40 && number & 8 != 0,
    }
}
