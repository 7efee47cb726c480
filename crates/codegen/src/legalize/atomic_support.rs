//! Which `atomicrmw` operations may be one instruction. The rules are LLVM's.
//!
//! Across PCIe only exchange, add and compare-and-swap work, and float atomics fail on fine-grained memory. The
//! instruction's metadata says when neither can be the case.

use wavelane_ir::{AddressSpace, AtomicOp, DenormalHandling, FunctionFlags, MemoryAccess, MemoryFlags, Scope, Type};
use wavelane_isa::{Op, Target};

use crate::Context;

const HALF_PAIR: Type = Type::vector(Type::F16, 2);
const BFLOAT_PAIR: Type = Type::vector(Type::BF16, 2);

/// One `atomicrmw`, apart from its operands.
#[derive(Clone, Copy)]
pub(super) struct Atomic {
    pub operation: AtomicOp,
    pub ty: Type,
    pub space: AddressSpace,
    pub access: MemoryAccess,
}

impl Atomic {
    pub fn is_native(self, context: &Context) -> bool {
        use AtomicOp::*;
        let (target, is_word) = (context.target, matches!(self.ty, Type::I32 | Type::I64));
        let is_local = matches!(self.space, AddressSpace::LOCAL | AddressSpace::REGION);
        let integer_works = is_local || self.has(MemoryFlags::NO_REMOTE_MEMORY) || self.works_on_its_memory(target);
        match self.operation {
            Xchg => matches!(self.ty.bits(), 32 | 64),
            Add => is_word,
            Sub | And | Or | Xor | SMax | SMin | UMax | UMin | UIncWrap | UDecWrap => is_word && integer_works,
            USubCond => self.ty == Type::I32 && integer_works && target.has(Op::ds_cond_sub_u32),
            USubSat if is_local || self.space == AddressSpace::FLAT => {
                self.ty == Type::I32 && integer_works && target.has(Op::ds_sub_clamp_u32)
            }
            USubSat => self.ty == Type::I32 && integer_works && target.has(Op::global_atomic_csub_u32),
            FAdd if is_local => match self.ty {
                Type::F64 => target.has(Op::ds_add_f64),
                HALF_PAIR | BFLOAT_PAIR => target.has(Op::ds_pk_add_f16),
                ty => ty == Type::F32,
            },
            FAdd => self.works_on_its_memory(target) && self.has_float_add(context),
            FMin | FMax if is_local => matches!(self.ty, Type::F32 | Type::F64),
            FMin | FMax => match self.ty {
                _ if !self.works_on_its_memory(target) => false,
                Type::F32 => target.has(Op::global_atomic_min_f32),
                ty => ty == Type::F64 && target.has(Op::global_atomic_min_f64),
            },
            Nand | FSub | FMaximum | FMinimum => false,
        }
    }

    fn has(self, flag: MemoryFlags) -> bool {
        self.access.flags.contains(flag)
    }

    fn works_on_its_memory(self, target: Target) -> bool {
        let stays_on_device = self.access.scope != Scope::System || self.has(MemoryFlags::NO_REMOTE_MEMORY);
        self.has(MemoryFlags::NO_FINE_GRAINED_MEMORY) || (stays_on_device && target.has_fine_grained_agent_atomics())
    }

    fn has_float_add(self, context: &Context) -> bool {
        let (target, attributes) = (context.target, &context.declaration.attributes);
        let is_flat = self.space == AddressSpace::FLAT;
        match self.ty {
            Type::F32 => {
                let mode = attributes.denormal_mode_of(Type::F32);
                let may_flush = self.has(MemoryFlags::IGNORE_DENORMAL_MODE)
                    || [mode.input, mode.output] == [DenormalHandling::PreserveSign; 2]
                    || attributes.flags.contains(FunctionFlags::UNSAFE_FP_ATOMICS);
                target.has(Op::flat_atomic_add_f32) || (target.is_cdna() && may_flush && !is_flat)
            }
            Type::F64 => target.has(Op::ds_add_f64),
            HALF_PAIR => target.has(Op::ds_pk_add_f16) || (target.is_cdna() && !is_flat),
            BFLOAT_PAIR => target.has(Op::ds_pk_add_f16) && self.space != AddressSpace::BUFFER_FAT_POINTER,
            _ => false,
        }
    }
}
