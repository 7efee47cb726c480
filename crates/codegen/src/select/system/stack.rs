//! Allocas, and the stack and frame pointers.
//!
//! A kernel's frame starts at zero, so its allocas have constant addresses. Where scratch is reached through a buffer
//! descriptor, the two pointers count bytes of the whole wave instead of one lane.

use rustc_hash::FxHashMap;
use wavelane_ir::{Error, Opcode, Payload, ReduceOp, Type, Value};
use wavelane_isa::{Op, Reg};

use crate::analysis::{Cycle, KnownBits, Node};
use crate::frame::{FRAME_POINTER, STACK_ALIGN, STACK_POINTER, stack_scale_log2};
use crate::mir::{File, Inst, Marks, Operand};
use crate::module::Traits;
use crate::select::Selector;
use crate::select::alu::IntOp;

/// The place of each static alloca and `byval` argument.
pub(super) type FrameOffsets = FxHashMap<Value, u32>;

impl Selector<'_> {
    pub(super) fn choose_frame_base(&mut self) {
        let (ir, traits) = (self.ir, self.plan.traits);
        let is_dynamic =
            |node: Node, value: Value| ir.opcode(value) == Opcode::Alloca && self.static_count(node, value).is_none();
        let has_dynamic_allocas = || {
            self.layout
                .blocks()
                .any(|(node, block)| ir.instructions(block).iter().any(|&value| is_dynamic(node, value)))
        };
        let grows =
            traits.contains(Traits::MOVES_STACK_POINTER) || (traits.contains(Traits::ALLOCAS) && has_dynamic_allocas());
        self.function.has_calls = traits.contains(Traits::CALLS);
        self.function.has_dynamic_stack = grows;
        if self.plan.kernel.is_none() {
            self.function.frame_base =
                Some(if grows || self.function.has_calls { FRAME_POINTER } else { STACK_POINTER });
        }
        self.function.reserved_sgprs = crate::frame::reserved_sgprs(&self.function);
    }

    /// The constant element count of an alloca that runs at most once.
    fn static_count(&self, node: Node, alloca: Value) -> Option<u64> {
        self.ir.int_value(self.ir.operand(alloca, 0)).filter(|_| self.layout.cycle_of(node) == Cycle::FUNCTION)
    }

    pub(super) fn frame_offset(&self, object: Value) -> Option<u32> {
        matches!(self.ir.opcode(object), Opcode::Alloca | Opcode::Argument)
            .then(|| self.system.frame.get(&object).copied())?
    }

    /// The stack or frame pointer as a private address.
    pub(super) fn read_stack_register(&mut self, register: Reg) -> Operand {
        let address = self.function.tuple(File::Scalar, 1);
        let inst = match stack_scale_log2(self.target) {
            0 => Inst::copy(address, register),
            scale => Inst::new(Op::s_lshr_b32, &[address.into()], &[register.into(), Operand::imm(scale)]),
        };
        self.push(inst);
        self.assume(address.into(), KnownBits::at_most(self.target.max_scratch_bytes()).within(!3))
    }

    pub(super) fn write_stack_pointer(&mut self, address: Operand) {
        let scale = Operand::imm(stack_scale_log2(self.target));
        self.emit_inst(Inst::new(Op::s_lshl_b32, &[STACK_POINTER.into()], &[address, scale]).marked(Marks::BARRIER));
    }

    /// The private pointer to byte `offset` of the frame.
    pub(super) fn frame_pointer_to(&mut self, offset: u32) -> Operand {
        let base = self.function.frame_base.map_or(Operand::ZERO, |register| self.read_stack_register(register));
        self.int_with(IntOp::Add, base, offset)
    }

    pub(super) fn define_frame_object(&mut self, object: Value, offset: u32) {
        let pointer = self.frame_pointer_to(offset);
        self.system.frame.insert(object, offset);
        self.define(object, pointer);
    }

    pub(super) fn select_alloca(&mut self, alloca: Value) -> Result<(), Error> {
        let (Payload::Alloca { element, align }, Type::PRIVATE_POINTER) = (self.ir.payload(alloca), self.ir.ty(alloca))
        else {
            return Err(self.unsupported(alloca));
        };
        let (element_bytes, limit) =
            (self.context.module.types.size(element), u64::from(self.target.max_scratch_bytes()));
        let count = self.static_count(self.node, alloca);
        let needed = element_bytes.saturating_mul(count.unwrap_or(1)).max(align.bytes());
        if needed > limit {
            return Err(self.error(
                alloca,
                format_args!(
                    "an alloca needs {needed} bytes of scratch, but {} has {limit} per lane",
                    self.target.name()
                ),
            ));
        }
        let align = align.bytes() as u32;
        let pointer = match count.map(|count| (element_bytes * count) as u32) {
            Some(bytes) if align <= STACK_ALIGN || self.function.frame_base.is_none() => {
                let offset = self.function.allocate_frame(bytes, align);
                self.define_frame_object(alloca, offset);
                return Ok(());
            }
            Some(bytes) => {
                let offset = self.function.allocate_frame(bytes + align - STACK_ALIGN, STACK_ALIGN);
                let unaligned = self.frame_pointer_to(offset);
                self.round_up(unaligned, align)
            }
            None => self.grow_stack(self.ir.operand(alloca, 0), element_bytes as u32, align),
        };
        self.define(alloca, pointer);
        Ok(())
    }

    /// The lanes share one stack pointer, so each gets as much as the greediest asks for.
    fn grow_stack(&mut self, count: Value, element_bytes: u32, align: u32) -> Operand {
        let low = self.part(count, 0);
        let low = self.part_as_dword(low);
        let mut count_dword = self.extend(low, self.ir.ty(count).bits().min(32), false);
        if count_dword.is_vector() {
            count_dword = self.reduce_lanes(ReduceOp::UMax, Type::I32, count_dword);
        }
        let bytes = self.emit(Op::s_mul_i32, &[count_dword, Operand::imm(element_bytes)]);
        let top = self.read_stack_register(STACK_POINTER);
        let start = if align > STACK_ALIGN { self.round_up(top, align) } else { top };
        let bytes = self.round_up(bytes, STACK_ALIGN);
        let end = self.emit(Op::s_add_i32, &[start, bytes]);
        self.write_stack_pointer(end);
        start
    }

    fn round_up(&mut self, scalar: Operand, multiple: u32) -> Operand {
        let raised = self.int_with(IntOp::Add, scalar, multiple - 1);
        self.emit(Op::s_and_b32, &[raised, Operand::imm(multiple.wrapping_neg())])
    }
}
