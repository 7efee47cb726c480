//! Wait counters: what each instruction adds to them, and the instructions that wait for them.

use crate::{Format, Generation, Inst, InstFlags, Op, OpFlags, Operand, Reg, Target, Unit};

/// A count of operations that have been issued and have not finished.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Counter {
    /// `vmcnt` or `loadcnt`. It counts stores too where they have no counter of their own.
    Load,
    /// `lgkmcnt` or `dscnt`. It counts scalar loads and messages too where they have no counter of their own.
    Lds,
    /// `vscnt` or `storecnt`.
    Store,
    /// `kmcnt`.
    Scalar,
    /// Only graphics instructions add to the last three, but a caller may have left some pending.
    Export,
    Sample,
    Bvh,
}

impl Counter {
    pub const COUNT: usize = 7;
    pub const ALL: [Counter; Self::COUNT] =
        [Self::Load, Self::Lds, Self::Store, Self::Scalar, Self::Export, Self::Sample, Self::Bvh];

    /// The name in assembly.
    pub fn name(self, target: Target) -> &'static str {
        let split = ["loadcnt", "dscnt", "storecnt", "kmcnt", "expcnt", "samplecnt", "bvhcnt"];
        let joined = ["vmcnt", "lgkmcnt", "vscnt", "lgkmcnt", "expcnt", "vmcnt", "vmcnt"];
        if target.has_split_counters() { split[self as usize] } else { joined[self as usize] }
    }

    /// The value at which the counter is full, so that waiting for it does nothing; zero if the target lacks it.
    #[inline]
    pub fn limit(self, target: Target) -> u8 {
        let limits = match target.generation() {
            Generation::Gfx8 => [15, 15, 0, 0, 7, 0, 0],
            Generation::Gfx9 => [63, 15, 0, 0, 7, 0, 0],
            Generation::Gfx10 | Generation::Gfx11 => [63, 63, 63, 0, 7, 0, 0],
            Generation::Gfx12 => [63, 63, 63, 31, 7, 63, 7],
        };
        limits[self as usize]
    }

    /// The counter of scalar loads and messages.
    #[inline]
    pub fn of_scalar_loads(target: Target) -> Counter {
        if target.has_split_counters() { Counter::Scalar } else { Counter::Lds }
    }
}

/// What an instruction adds to the counters.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Event {
    pub counter: Counter,
    /// A flat access that may reach LDS counts there too.
    pub also_lds: bool,
    /// It may finish before older operations or after younger ones. While it is pending, only a wait for zero says
    /// anything about its counters.
    pub unordered: bool,
    /// A cache write-back that needs a wait for zero, but is not known to take a place in the order.
    pub uncounted: bool,
}

impl Event {
    /// `may_reach_lds` says whether a flat address can point into LDS.
    #[inline]
    pub fn of(inst: &Inst, target: Target, may_reach_lds: bool) -> Option<Event> {
        let info = inst.info();
        let on = |counter| Event { counter, also_lds: false, unordered: false, uncounted: false };
        let scalar = Event { unordered: true, ..on(Counter::of_scalar_loads(target)) };
        match info.unit() {
            Unit::Valu => None,
            Unit::Smem => Some(scalar),
            Unit::Salu | Unit::Control => sends_message(inst.op).then_some(scalar),
            Unit::Lds if inst.op == Op::ds_nop => None,
            Unit::Lds => Some(Event { unordered: inst.mods.flags.contains(InstFlags::GDS), ..on(Counter::Lds) }),
            Unit::Vmem if info.is(OpFlags::CACHE_CONTROL) => match inst.op {
                Op::global_inv => Some(on(Counter::Load)),
                Op::global_wb | Op::global_wbinv => Some(on(Counter::Store)),
                Op::buffer_wbl2 => Some(Event { uncounted: true, ..on(Counter::Load) }),
                _ => None,
            },
            Unit::Vmem => {
                let returns = inst.defs[0].is_some() || info.is(OpFlags::LOAD) || loads_to_lds(inst);
                let counter = if returns || !target.has_store_counter() { Counter::Load } else { Counter::Store };
                let also_lds = info.format == Format::Flat && may_reach_lds;
                Some(Event { also_lds, unordered: also_lds && !target.flat_counts_in_order(), ..on(counter) })
            }
        }
    }

    #[inline]
    pub fn counters(self) -> impl Iterator<Item = Counter> {
        std::iter::once(self.counter).chain(self.also_lds.then_some(Counter::Lds))
    }
}

fn sends_message(op: Op) -> bool {
    matches!(op, Op::s_sendmsg | Op::s_sendmsghalt | Op::s_sendmsg_rtn_b32 | Op::s_sendmsg_rtn_b64)
}

/// Whether this vector memory instruction copies from memory into LDS.
#[inline]
pub fn loads_to_lds(inst: &Inst) -> bool {
    inst.info().is(OpFlags::LOADS_TO_LDS) || inst.mods.flags.contains(InstFlags::LDS)
}

impl Target {
    /// A flat access finishes in order on both of its counters.
    pub fn flat_counts_in_order(self) -> bool {
        self.is_rdna()
    }

    /// Two vector loads into one register write it in the order of issue.
    pub fn loads_write_in_order(self) -> bool {
        !self.has_split_counters()
    }

    /// Nothing may be pending at `s_barrier`.
    pub fn drains_before_barrier(self) -> bool {
        !self.is_rdna() && !self.is_cdna()
    }
}

/// For each counter, the most operations that may still be pending.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Wait([u8; Counter::COUNT]);

/// Some bits of a counter in a wait's 16-bit field: its shift there, its width, and its shift within the count.
pub(crate) type Field = (Counter, u8, u8, u8);

/// The instructions that wait, with those that cover most first.
pub(crate) fn wait_instructions(generation: Generation) -> &'static [(Op, &'static [Field])] {
    use Counter::*;
    match generation {
        Generation::Gfx8 => &[(Op::s_waitcnt, &[(Load, 0, 4, 0), (Export, 4, 3, 0), (Lds, 8, 4, 0)])],
        Generation::Gfx9 => &[(Op::s_waitcnt, &[(Load, 0, 4, 0), (Export, 4, 3, 0), (Lds, 8, 4, 0), (Load, 14, 2, 4)])],
        Generation::Gfx10 => &[
            (Op::s_waitcnt, &[(Load, 0, 4, 0), (Export, 4, 3, 0), (Lds, 8, 6, 0), (Load, 14, 2, 4)]),
            (Op::s_waitcnt_vscnt, &[(Store, 0, 6, 0)]),
            (Op::s_waitcnt_vmcnt, &[(Load, 0, 6, 0)]),
            (Op::s_waitcnt_lgkmcnt, &[(Lds, 0, 6, 0)]),
            (Op::s_waitcnt_expcnt, &[(Export, 0, 3, 0)]),
        ],
        Generation::Gfx11 => &[
            (Op::s_waitcnt, &[(Export, 0, 3, 0), (Lds, 4, 6, 0), (Load, 10, 6, 0)]),
            (Op::s_waitcnt_vscnt, &[(Store, 0, 6, 0)]),
            (Op::s_waitcnt_vmcnt, &[(Load, 0, 6, 0)]),
            (Op::s_waitcnt_lgkmcnt, &[(Lds, 0, 6, 0)]),
            (Op::s_waitcnt_expcnt, &[(Export, 0, 3, 0)]),
        ],
        Generation::Gfx12 => &[
            (Op::s_wait_loadcnt_dscnt, &[(Lds, 0, 6, 0), (Load, 8, 6, 0)]),
            (Op::s_wait_storecnt_dscnt, &[(Lds, 0, 6, 0), (Store, 8, 6, 0)]),
            (Op::s_wait_loadcnt, &[(Load, 0, 6, 0)]),
            (Op::s_wait_dscnt, &[(Lds, 0, 6, 0)]),
            (Op::s_wait_storecnt, &[(Store, 0, 6, 0)]),
            (Op::s_wait_expcnt, &[(Export, 0, 3, 0)]),
            (Op::s_wait_samplecnt, &[(Sample, 0, 6, 0)]),
            (Op::s_wait_bvhcnt, &[(Bvh, 0, 3, 0)]),
            (Op::s_wait_kmcnt, &[(Scalar, 0, 5, 0)]),
        ],
    }
}

impl Wait {
    const ANY: u8 = u8::MAX;
    pub const NONE: Wait = Wait([Self::ANY; Counter::COUNT]);

    /// Waits for zero on each of `counters` that the target has.
    pub fn zero(target: Target, counters: &[Counter]) -> Wait {
        let mut wait = Wait::NONE;
        for &counter in counters.iter().filter(|counter| counter.limit(target) > 0) {
            wait.require(counter, 0);
        }
        wait
    }

    /// What a function waits for on entry and before it returns: every counter but that of stores alone.
    pub fn at_function_boundary(target: Target) -> Wait {
        let mut wait = Wait::zero(target, &Counter::ALL);
        wait.remove(Counter::Store);
        wait
    }

    #[inline]
    pub fn is_none(self) -> bool {
        self == Wait::NONE
    }

    #[inline]
    pub fn count(self, counter: Counter) -> Option<u8> {
        Some(self.0[counter as usize]).filter(|&count| count != Self::ANY)
    }

    /// The counters waited for, with their counts.
    #[inline]
    pub fn counts(self) -> impl Iterator<Item = (Counter, u8)> {
        Counter::ALL.into_iter().filter_map(move |counter| Some((counter, self.count(counter)?)))
    }

    #[inline]
    pub fn require(&mut self, counter: Counter, count: u8) {
        self.0[counter as usize] = self.0[counter as usize].min(count);
    }

    #[inline]
    pub fn remove(&mut self, counter: Counter) {
        self.0[counter as usize] = Self::ANY;
    }

    /// The wait that does the work of both.
    #[inline]
    pub fn and(self, other: Wait) -> Wait {
        Wait(std::array::from_fn(|index| self.0[index].min(other.0[index])))
    }

    /// What `inst` waits for, if it is an instruction that waits for counters by known amounts.
    pub fn decode(inst: &Inst, target: Target) -> Option<Wait> {
        if inst.op == Op::s_wait_idle {
            return Some(Wait::zero(target, &Counter::ALL));
        }
        let (_, fields) = wait_instructions(target.generation()).iter().find(|(op, _)| *op == inst.op)?;
        if inst.srcs[0].as_reg().is_some_and(|added| added.first != Reg::NULL) {
            return None;
        }
        let mut counts = [0; Counter::COUNT];
        for &(counter, shift, width, place) in *fields {
            counts[counter as usize] |= ((inst.mods.simm16() >> shift) as u8 & ((1 << width) - 1)) << place;
        }
        let mut wait = Wait::NONE;
        for &(counter, ..) in *fields {
            if counts[counter as usize] < counter.limit(target) {
                wait.require(counter, counts[counter as usize]);
            }
        }
        Some(wait)
    }

    /// Gives the fewest instructions that do this wait. Counts must be below their counters' limits.
    pub fn for_each_inst(mut self, target: Target, mut emit: impl FnMut(Inst)) {
        for &(op, fields) in wait_instructions(target.generation()) {
            if self.is_none() {
                return;
            }
            let wanted = fields.iter().filter(|field| self.count(field.0).is_some()).count();
            if wanted == 0 || (target.has_split_counters() && wanted < fields.len()) {
                continue;
            }
            let bits = |&(counter, shift, width, place): &Field| {
                i32::from(self.0[counter as usize] >> place & ((1 << width) - 1)) << shift
            };
            let mut inst = Inst::with_simm16(op, fields.iter().map(bits).sum());
            if op.info().format == Format::Sopk {
                inst.srcs[0] = Operand::from(Reg::NULL);
            }
            emit(inst);
            fields.iter().for_each(|field| self.remove(field.0));
        }
    }
}

impl Default for Wait {
    fn default() -> Wait {
        Wait::NONE
    }
}

bitflags::bitflags! {
    /// The fields of `s_waitcnt_depctr` (gfx12's `s_wait_alu`) that wait for zero. Each flag is its field's bits.
    #[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
    pub struct AluWait: u16 {
        /// `sa_sdst`: scalar ALU writes of SGPRs.
        const SALU_SGPR = 1;
        /// `va_vcc`: vector ALU writes of VCC.
        const VALU_VCC = 2;
        /// `va_sdst`: vector ALU writes of SGPRs.
        const VALU_SGPR = 7 << 9;
        /// `va_vdst`: vector ALU writes of VGPRs.
        const VALU_VGPR = 15 << 12;
    }
}

impl AluWait {
    /// With these bits, and no others, every field waits for nothing.
    const IDLE: u16 = 0xff9f;

    /// Empty for any other instruction.
    #[inline]
    pub fn decode(inst: &Inst) -> AluWait {
        if inst.op != Op::s_waitcnt_depctr {
            return AluWait::empty();
        }
        AluWait::all().iter().filter(|field| inst.mods.simm16() & field.bits() == 0).collect()
    }

    pub fn inst(self) -> Inst {
        Inst::with_simm16(Op::s_waitcnt_depctr, i32::from(Self::IDLE & !self.bits()))
    }
}
