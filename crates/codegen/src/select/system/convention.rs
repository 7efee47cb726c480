//! LLVM's calling convention: where each dword of the arguments and the result travels.

use smallvec::SmallVec;
use wavelane_ir::{Parameter, ParameterFlags, Signature, Type, Types};
use wavelane_isa::{Reg, RegRange};

use crate::mir::Operand;
use crate::module::Inputs;
use crate::select::alu::IntOp;
use crate::select::{Dwords, Part, Parts, Selector};

pub(super) const RETURN_ADDRESS: RegRange = RegRange::new(Reg::sgpr(30), 2);
pub(super) const WORKITEM_IDS: Reg = Reg::vgpr(31);
/// Larger results are stored through a hidden first argument.
const MAX_RESULT_DWORDS: u64 = 32;

#[derive(Clone, Copy)]
pub(super) enum Slot {
    Register(Reg),
    /// At this offset from the caller's stack pointer, where the callee's frame starts.
    Stack(u32),
}

pub(super) struct Assignment {
    /// The slots of each parameter. A `byval` parameter has one, where its copy starts.
    pub parameters: Vec<SmallVec<[Slot; 2]>>,
    /// The result's address comes in v0.
    pub returns_in_memory: bool,
    pub result_dwords: u8,
    pub stack_bytes: u32,
}

impl Assignment {
    /// `inreg` parameters take the scalar registers that `reserved` has no bit for.
    pub fn new(types: &Types, signature: &Signature, reserved: u32) -> Assignment {
        let result_dwords = passed_dwords(types, signature.result.ty);
        let returns_in_memory = result_dwords > MAX_RESULT_DWORDS;
        let mut scalars =
            (0..RETURN_ADDRESS.first.number()).filter(|number| reserved >> number & 1 == 0).map(Reg::sgpr);
        let mut vectors = (u16::from(returns_in_memory)..WORKITEM_IDS.number()).map(Reg::vgpr);
        let mut stack_bytes = 0u64;
        let mut on_stack = |bytes: u64, align: u64| {
            let offset = stack_bytes.next_multiple_of(align.max(4));
            stack_bytes = (offset + bytes.max(4)).min(u32::MAX.into());
            Slot::Stack(offset.min(u32::MAX.into()) as u32)
        };
        let parameters = signature.parameters.iter().map(|parameter| match parameter.by_value() {
            Some(ty) => {
                SmallVec::from_elem(on_stack(types.size(ty), parameter.align.unwrap_or(types.align(ty)).bytes()), 1)
            }
            None => (0..passed_dwords(types, parameter.ty))
                .map(|_| {
                    let scalar =
                        parameter.flags.contains(ParameterFlags::IN_REGISTER).then(|| scalars.next()).flatten();
                    scalar.or_else(|| vectors.next()).map_or_else(|| on_stack(4, 4), Slot::Register)
                })
                .collect(),
        });
        let parameters = parameters.collect();
        Assignment {
            parameters,
            returns_in_memory,
            result_dwords: if returns_in_memory { 0 } else { result_dwords as u8 },
            stack_bytes: stack_bytes as u32,
        }
    }
}

/// Where a callable function receives a scalar input.
pub(super) fn input_place(input: Inputs, group_ids_are_passed: bool) -> Option<RegRange> {
    let (first, count) = match input {
        Inputs::DISPATCH_POINTER => (4, 2),
        Inputs::QUEUE_POINTER => (6, 2),
        Inputs::HIDDEN_POINTER => (8, 2),
        Inputs::DISPATCH_ID => (10, 2),
        _ if !group_ids_are_passed => return None,
        Inputs::GROUP_X => (12, 1),
        Inputs::GROUP_Y => (13, 1),
        Inputs::GROUP_Z => (14, 1),
        Inputs::LDS_KERNEL_ID => (15, 1),
        _ => return None,
    };
    Some(RegRange::new(Reg::sgpr(first), count))
}

/// Vectors of bytes travel with one element in each dword. Everything else has a dword for each part.
fn is_spread(ty: Type) -> bool {
    ty.is_vector() && ty.element_bits() == 8
}

fn passed_dwords(types: &Types, ty: Type) -> u64 {
    match types.kind(ty) {
        wavelane_ir::TypeKind::Array { element, count } => passed_dwords(types, element).saturating_mul(count),
        wavelane_ir::TypeKind::Struct { fields, .. } => {
            fields.iter().fold(0, |sum, &field| passed_dwords(types, field).saturating_add(sum))
        }
        _ if ty.element_bits() == 16 => ty.bits().div_ceil(32).into(),
        _ => u64::from(ty.element_bits().div_ceil(32)) * u64::from(ty.element_count()),
    }
}

impl Selector<'_> {
    /// The dwords in which `parts` travel.
    pub(super) fn pack_passed(&mut self, parameter: &Parameter, parts: &[Part]) -> Dwords {
        let (mut passed, mut parts) = (Dwords::new(), parts.iter().copied());
        let extends = parameter.flags.intersects(ParameterFlags::ZERO_EXTEND | ParameterFlags::SIGN_EXTEND);
        let signed = parameter.flags.contains(ParameterFlags::SIGN_EXTEND);
        for ty in self.leaf_types(parameter.ty) {
            for (part, index) in parts.by_ref().take(self.part_count(ty) as usize).zip(0..) {
                if is_spread(ty) {
                    for byte in 0..(ty.element_count() - 4 * index).min(4) {
                        passed.push(self.int_with(IntOp::LShr, part.dword(), 8 * byte));
                    }
                } else {
                    let width = if extends && ty.is_int() { (ty.bits() - 32 * index).min(32) } else { 32 };
                    let dword = self.part_as_dword(part);
                    passed.push(self.extend(dword, width, signed));
                }
            }
        }
        passed
    }

    /// The parts of the `ty` that has travelled in `passed`.
    pub(super) fn unpack_passed(&mut self, ty: Type, mut passed: &[Operand]) -> Parts {
        let mut parts = Parts::new();
        for ty in self.leaf_types(ty) {
            let own;
            (own, passed) = passed.split_at(passed_dwords(&self.context.module.types, ty) as usize);
            for dwords in own.chunks(if is_spread(ty) { 4 } else { 1 }) {
                if ty.element() == Type::I1 {
                    let bit = self.test_bit(dwords[0], 0);
                    parts.push(self.boolean_part(bit));
                    continue;
                }
                let packed = dwords.iter().zip(0..).fold(Operand::ZERO, |packed, (&dword, index)| {
                    let field = self.extend(dword, if index + 1 < dwords.len() as u32 { 8 } else { 32 }, false);
                    self.merge_field(packed, field, 8 * index)
                });
                parts.push(Part::Dword(packed));
            }
        }
        parts
    }

    /// The scalars and vectors in `ty`, in order.
    fn leaf_types(&self, ty: Type) -> SmallVec<[Type; 4]> {
        let types = &self.context.module.types;
        match ty.is_aggregate() {
            _ if self.part_count(ty) == 0 => SmallVec::new(),
            true => {
                (0..types.member_count(ty)).flat_map(|index| self.leaf_types(types.member_type(ty, index))).collect()
            }
            false => SmallVec::from_elem(ty, 1),
        }
    }
}
