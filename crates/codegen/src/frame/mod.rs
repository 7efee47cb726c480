//! A function's scratch frame, once its registers are assigned.
//!
//! The stack grows upward. A frame holds the arguments that came on the stack, the allocas, the spill slots and the saved
//! registers, in that order. A kernel's frame starts at zero; a callable function's at the stack pointer on entry.

mod access;
mod callable;
mod kernel;

use wavelane_isa::{Inst, Op, Operand, Reg, RegRange, Target};

use crate::finish::{Code, Note};
use crate::mir::Function;
use crate::module::KernelEntry;
use crate::regalloc::Allocation;

pub(crate) const STACK_POINTER: Reg = Reg::sgpr(32);
pub(crate) const FRAME_POINTER: Reg = Reg::sgpr(33);
/// Where scratch is not architected, every function has this wave's descriptor here.
pub(crate) const SCRATCH_DESCRIPTOR: RegRange = RegRange::new(Reg::sgpr(0), 4);
/// In bytes per lane.
pub(crate) const STACK_ALIGN: u32 = 16;

/// The stack and frame pointers count this power of two for each byte of a lane.
pub(crate) fn stack_scale_log2(target: Target) -> u32 {
    if target.has_architected_scratch() { 0 } else { target.wave_size().ilog2() }
}

/// The SGPRs that hold the stack's state, as bits.
pub(crate) fn reserved_sgprs(function: &Function) -> u128 {
    let descriptor = SCRATCH_DESCRIPTOR.iter().filter(|_| !function.target.has_architected_scratch());
    let has_stack_pointer = function.frame_base.is_some() || function.grows_stack();
    descriptor
        .chain(has_stack_pointer.then_some(STACK_POINTER))
        .chain(function.frame_base)
        .fold(0, |bits, register| bits | 1 << register.number())
}

/// What a kernel must provide for every function that it may call.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub(crate) struct Demand {
    pub sgprs: u32,
    pub vgprs: u32,
    pub agprs: u32,
    pub uses_vcc: bool,
    pub has_dynamic_stack: bool,
    /// Code from another object runs too, whose vector registers are not counted here.
    pub calls_unseen_code: bool,
}

impl Demand {
    pub fn and(self, other: Demand) -> Demand {
        Demand {
            sgprs: self.sgprs.max(other.sgprs),
            vgprs: self.vgprs.max(other.vgprs),
            agprs: self.agprs.max(other.agprs),
            uses_vcc: self.uses_vcc || other.uses_vcc,
            has_dynamic_stack: self.has_dynamic_stack || other.has_dynamic_stack,
            calls_unseen_code: self.calls_unseen_code || other.calls_unseen_code,
        }
    }

    fn include(&mut self, register: Reg) {
        let count = if register.is_scalar() { &mut self.sgprs } else { &mut self.vgprs };
        *count = (u32::from(register.number()) + 1).max(*count);
    }
}

/// What one function uses, apart from its callees.
#[derive(Clone, Copy)]
pub(crate) struct Resources {
    pub demand: Demand,
    pub frame_bytes: u32,
    pub spilled_sgprs: u32,
    pub spilled_vgprs: u32,
    /// The prologue reads the wave's scratch offset.
    pub sets_up_scratch: bool,
}

pub(crate) struct Frame<'a> {
    function: &'a Function,
    target: Target,
    kernel: Option<&'a KernelEntry>,
    saved: callable::Saved,
    /// Holds the offsets of spill slots that an instruction's own field cannot.
    offset_register: Reg,
    pub resources: Resources,
}

impl<'a> Frame<'a> {
    pub fn new(function: &'a Function, allocation: &Allocation, kernel: Option<&'a KernelEntry>) -> Self {
        let (target, spills) = (function.target, &allocation.spills);
        let Allocation { sgprs, vgprs, agprs, uses_vcc, .. } = *allocation;
        let mut demand = Demand {
            sgprs,
            vgprs,
            agprs,
            uses_vcc,
            has_dynamic_stack: function.has_dynamic_stack,
            calls_unseen_code: false,
        };
        // The allocator's limit leaves room for one more.
        let offset_register = Reg::sgpr(sgprs as u16);
        let has_distant_spills = spills.in_scratch() > 0 && function.frame_bytes > access::max_offset(target);
        if has_distant_spills {
            demand.include(offset_register);
        }
        let saved = match kernel {
            Some(_) => callable::Saved::default(),
            None => {
                callable::Saved::new(function, allocation, has_distant_spills.then_some(offset_register), &mut demand)
            }
        };
        let align = if function.grows_stack() { STACK_ALIGN } else { 4 };
        let frame_bytes =
            function.frame_bytes.saturating_add(saved.bytes(target)).min(u32::MAX / 128).next_multiple_of(align);
        let needs_scratch = frame_bytes > 0
            || function.grows_stack()
            || kernel.is_some_and(|kernel| kernel.state.flat_scratch_init.is_some());
        let sets_up_scratch = needs_scratch && kernel.is_some() && !target.has_architected_scratch();
        let resources = Resources {
            demand,
            frame_bytes,
            spilled_sgprs: spills.scalar,
            spilled_vgprs: spills.vector,
            sets_up_scratch,
        };
        Frame { function, target, kernel, saved, offset_register, resources }
    }

    pub fn prologue(&self, code: &mut Code) {
        match self.kernel {
            Some(kernel) => self.start_kernel(kernel, code),
            None => self.enter(code),
        }
    }

    /// The frame's size in the stack pointer's units.
    fn scaled_size(&self) -> Operand {
        Operand::imm(self.resources.frame_bytes << stack_scale_log2(self.target))
    }
}

/// Appends an instruction that belongs to no source line.
fn put(code: &mut Code, op: Op, result: impl Into<Operand>, sources: &[Operand]) {
    code.push(Inst::new(op, &[result.into()], sources), Note::default());
}
