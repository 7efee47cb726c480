//! The 64-byte kernel descriptor, and the state in which it starts a wave.

use crate::error::ensure;
use crate::{Generation, Reg, RegRange, Result, Target};

bitflags::bitflags! {
    /// The user SGPRs that a kernel asks for. They are packed from s0 in this order.
    #[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
    pub struct UserSgprs: u8 {
        const SCRATCH_DESCRIPTOR = 1;
        const DISPATCH_PTR = 2;
        const QUEUE_PTR = 4;
        const KERNARG_PTR = 8;
        const DISPATCH_ID = 16;
        const FLAT_SCRATCH_INIT = 32;
        const SCRATCH_SIZE = 64;
    }
}

impl UserSgprs {
    /// The registers that these inputs take together.
    pub fn dwords(self) -> u8 {
        [4, 2, 2, 2, 2, 2, 1].iter().enumerate().map(|(bit, dwords)| dwords * (self.bits() >> bit & 1)).sum()
    }

    /// Where one of these inputs arrives.
    pub fn position(self, input: UserSgprs) -> Option<RegRange> {
        let earlier = self & UserSgprs::from_bits_retain(input.bits().wrapping_sub(1));
        self.contains(input).then(|| RegRange::new(Reg::sgpr(earlier.dwords().into()), input.dwords()))
    }
}

/// How the hardware starts a kernel's waves.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct KernelDescriptor {
    /// Static LDS per work-group.
    pub lds_bytes: u32,
    /// Scratch per lane.
    pub scratch_bytes: u32,
    pub kernarg_bytes: u32,
    /// The entry's address minus the descriptor's. The writers set it.
    pub entry_offset: i64,
    /// See [`Target::total_vgprs`]. Encoding rounds it up to the granule.
    pub vgprs: u32,
    /// [`Target::extra_sgprs`] included. Encoding rounds it up; RDNA encodes none and always has them all.
    pub sgprs: u32,
    /// On CDNA, the VGPRs that come before the AGPRs. Encoding rounds it up to 4.
    pub accum_offset: u32,
    /// From gfx11, the code to prefetch in units of 128 bytes; see [`KernelDescriptor::set_code_size`].
    pub prefetch_size: u8,
    /// The low byte of the mode register: two bits each for f32 rounding, other rounding, f32 denormals and other
    /// denormals. A denormal field of 3 keeps them and 0 flushes them.
    pub float_mode: u8,
    pub dx10_clamp: bool,
    pub ieee_mode: bool,
    pub fp16_overflow: bool,
    pub wgp_mode: bool,
    pub memory_ordered: bool,
    pub forward_progress: bool,
    pub tg_split: bool,
    pub wave32: bool,
    pub enable_scratch: bool,
    pub dynamic_stack: bool,
    pub user_sgprs: UserSgprs,
    /// Where the system SGPRs begin; see [`KernelDescriptor::count_user_sgprs`].
    pub user_sgpr_count: u8,
    /// The kernel argument dwords that follow the user SGPRs, and the first of them.
    pub preload_dwords: u8,
    pub preload_offset: u16,
    pub group_ids: [bool; 3],
    pub group_info: bool,
    /// The highest dimension whose work-item id is set up: 0, 1 or 2.
    pub last_workitem_dimension: u8,
}

/// Where a wave finds its inputs. Those it did not ask for are `None`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct EntryState {
    pub scratch_descriptor: Option<RegRange>,
    pub dispatch_ptr: Option<RegRange>,
    pub queue_ptr: Option<RegRange>,
    pub kernarg_ptr: Option<RegRange>,
    pub dispatch_id: Option<RegRange>,
    pub flat_scratch_init: Option<RegRange>,
    pub scratch_size: Option<RegRange>,
    pub preloaded: Option<RegRange>,
    /// Where [`Target::has_architected_group_ids`], X is ttmp9, and Y and Z are the low and high halves of ttmp7.
    pub group_ids: [Option<Reg>; 3],
    pub group_info: Option<Reg>,
    pub scratch_wave_offset: Option<Reg>,
    /// The numbered SGPRs up to the last that is set up.
    pub sgpr_count: u16,
}

impl KernelDescriptor {
    pub const SIZE: usize = 64;
    /// The position of `entry_offset` among the bytes.
    pub const ENTRY_OFFSET_POSITION: usize = 16;

    /// The default modes of the target, and no inputs or resources.
    pub fn new(target: Target) -> KernelDescriptor {
        KernelDescriptor {
            float_mode: 0xf0,
            dx10_clamp: target.has_ieee_mode(),
            ieee_mode: target.has_ieee_mode(),
            wgp_mode: !target.cumode(),
            memory_ordered: target.is_rdna(),
            forward_progress: target.is_rdna(),
            wave32: !target.is_wave64(),
            ..KernelDescriptor::default()
        }
    }

    /// Sets `user_sgpr_count` from the inputs asked for, with the padding that some processors need.
    pub fn count_user_sgprs(&mut self, target: Target) {
        self.user_sgpr_count = self.user_sgprs.dwords() + self.preload_dwords;
        if target.has_user_sgpr_init_bug() {
            let system = self.group_ids.iter().filter(|&&id| id).count() as u8 + u8::from(self.group_info);
            self.user_sgpr_count = self.user_sgpr_count.max(16 - system);
        }
    }

    /// Asks for as much of the kernel's code to be prefetched as the target can.
    pub fn set_code_size(&mut self, target: Target, bytes: usize) {
        self.prefetch_size = bytes.div_ceil(128).min((1 << prefetch_width(target)) - 1) as u8;
    }

    /// `target` with this kernel's wave size and CU mode.
    pub fn refine(&self, target: Target) -> Result<Target> {
        Ok(target.with_wave_size(if self.wave32 { 32 } else { 64 })?.with_cumode(!self.wgp_mode))
    }

    pub fn entry_state(&self, target: Target) -> EntryState {
        let user = |input| self.user_sgprs.position(input);
        let mut next = u16::from(self.user_sgpr_count);
        let mut system = |enabled: bool| {
            next += u16::from(enabled);
            enabled.then(|| Reg::sgpr(next - 1))
        };
        let group_ids = [0, 1, 2].map(|axis| match target.has_architected_group_ids() {
            true => self.group_ids[axis].then_some(Reg::ttmp([9, 7, 7][axis])),
            false => system(self.group_ids[axis]),
        });
        let preloaded = RegRange::new(Reg::sgpr(self.user_sgprs.dwords().into()), self.preload_dwords);
        EntryState {
            scratch_descriptor: user(UserSgprs::SCRATCH_DESCRIPTOR),
            dispatch_ptr: user(UserSgprs::DISPATCH_PTR),
            queue_ptr: user(UserSgprs::QUEUE_PTR),
            kernarg_ptr: user(UserSgprs::KERNARG_PTR),
            dispatch_id: user(UserSgprs::DISPATCH_ID),
            flat_scratch_init: user(UserSgprs::FLAT_SCRATCH_INIT),
            scratch_size: user(UserSgprs::SCRATCH_SIZE),
            preloaded: (preloaded.count > 0).then_some(preloaded),
            group_ids,
            group_info: system(self.group_info),
            scratch_wave_offset: system(self.enable_scratch && !target.has_architected_scratch()),
            sgpr_count: next,
        }
    }

    /// Fails if a value does not fit its field.
    pub fn to_bytes(&self, target: Target) -> Result<[u8; Self::SIZE]> {
        let field = |name: &str, value: u32, shift: u32, width: u32| {
            ensure!(value >> width == 0, "the kernel descriptor cannot hold this {name} on {target}");
            Ok(value << shift)
        };
        let granules = |count: u32, granule: u32| count.max(1).div_ceil(granule) - 1;
        let flags = |flags: &[(bool, u32)]| flags.iter().map(|&(set, bit)| u32::from(set) << bit).sum::<u32>();
        let sgprs = match target.has_sgpr_init_bug() {
            true => self.sgprs.max(Target::SGPRS_WITH_INIT_BUG),
            false if target.is_rdna() => 0,
            false => self.sgprs,
        };
        let rsrc1 = field("VGPR count", granules(self.vgprs, self.refine(target)?.vgpr_encoding_granule()), 0, 6)?
            | field("SGPR count", granules(sgprs, 8), 6, 4)?
            | u32::from(self.float_mode) << 12
            | flags(&[(self.dx10_clamp, 21), (self.ieee_mode, 23), (self.fp16_overflow, 26), (self.wgp_mode, 29)])
            | flags(&[(self.memory_ordered, 30), (self.forward_progress, 31)]);
        let [x, y, z] = self.group_ids;
        let rsrc2 = flags(&[(self.enable_scratch, 0), (x, 7), (y, 8), (z, 9), (self.group_info, 10)])
            | field("user SGPR count", self.user_sgpr_count.into(), 1, 5)?
            | field("work-item dimension", self.last_workitem_dimension.into(), 11, 2)?;
        let rsrc3 = match target.is_cdna() {
            true => field("VGPR count", granules(self.accum_offset, 4), 0, 6)? | flags(&[(self.tg_split, 16)]),
            false => field("prefetch size", self.prefetch_size.into(), 4, prefetch_width(target))?,
        };
        let properties = u32::from(self.user_sgprs.bits())
            | flags(&[(self.wave32, 10), (self.dynamic_stack, 11)])
            | field("preload length", self.preload_dwords.into(), 16, 7)?
            | field("preload offset", self.preload_offset.into(), 23, 9)?;

        let mut words = [0; 16];
        words[..3].copy_from_slice(&[self.lds_bytes, self.scratch_bytes, self.kernarg_bytes]);
        words[4..6].copy_from_slice(&[self.entry_offset as u32, (self.entry_offset >> 32) as u32]);
        words[11..15].copy_from_slice(&[rsrc3, rsrc1, rsrc2, properties]);
        Ok(std::array::from_fn(|index| words[index / 4].to_le_bytes()[index % 4]))
    }

    /// Reserved bits, and fields that compute kernels leave zero, are ignored.
    pub fn from_bytes(bytes: &[u8; Self::SIZE], target: Target) -> KernelDescriptor {
        let word = |index: usize| u32::from_le_bytes(bytes.as_chunks().0[index]);
        let field = |word: u32, shift: u32, width: u32| word >> shift & ((1 << width) - 1);
        let flag = |word: u32, bit: u32| field(word, bit, 1) != 0;
        let [rsrc3, rsrc1, rsrc2, properties] = [11, 12, 13, 14].map(word);
        let wave32 = flag(properties, 10);
        let sized = target.with_wave_size(if wave32 { 32 } else { 64 }).unwrap_or(target);
        KernelDescriptor {
            lds_bytes: word(0),
            scratch_bytes: word(1),
            kernarg_bytes: word(2),
            entry_offset: i64::from(word(4)) | i64::from(word(5)) << 32,
            vgprs: (field(rsrc1, 0, 6) + 1) * sized.vgpr_encoding_granule(),
            sgprs: if target.is_rdna() { 128 } else { (field(rsrc1, 6, 4) + 1) * 8 },
            accum_offset: if target.is_cdna() { (field(rsrc3, 0, 6) + 1) * 4 } else { 0 },
            prefetch_size: field(rsrc3, 4, prefetch_width(target)) as u8,
            float_mode: field(rsrc1, 12, 8) as u8,
            dx10_clamp: flag(rsrc1, 21) && target.has_ieee_mode(),
            ieee_mode: flag(rsrc1, 23) && target.has_ieee_mode(),
            fp16_overflow: flag(rsrc1, 26),
            wgp_mode: flag(rsrc1, 29),
            memory_ordered: flag(rsrc1, 30),
            forward_progress: flag(rsrc1, 31),
            tg_split: flag(rsrc3, 16) && target.is_cdna(),
            wave32,
            enable_scratch: flag(rsrc2, 0),
            dynamic_stack: flag(properties, 11),
            user_sgprs: UserSgprs::from_bits_truncate(properties as u8),
            user_sgpr_count: field(rsrc2, 1, 5) as u8,
            preload_dwords: field(properties, 16, 7) as u8,
            preload_offset: field(properties, 23, 9) as u16,
            group_ids: [7, 8, 9].map(|bit| flag(rsrc2, bit)),
            group_info: flag(rsrc2, 10),
            last_workitem_dimension: field(rsrc2, 11, 2) as u8,
        }
    }
}

fn prefetch_width(target: Target) -> u32 {
    match target.generation() {
        Generation::Gfx12 => 8,
        Generation::Gfx11 => 6,
        _ => 0,
    }
}
