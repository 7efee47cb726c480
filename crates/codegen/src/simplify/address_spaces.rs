//! Finds which memory each flat pointer names, and makes its accesses name that memory directly.
//!
//! Each such pointer gets a twin in the specific address space. The flat one dies unless it escapes.

use wavelane_ir::{AddressSpace, Cursor, EntityRef, Function, Intrinsic, Opcode, Origin, Payload, Replacements};
use wavelane_ir::{Block, Type, Value};

use super::graph::Graph;
use crate::Context;

/// Each sweep carries a conflict round one more back edge. If this many do not settle, nothing is inferred.
const MAX_SWEEPS: usize = 12;
/// How far the arithmetic of an offset is redone in 32 bits.
const MAX_NARROWING_DEPTH: u32 = 4;

/// Returns whether any pointer got a twin.
pub(super) fn infer(context: &Context, function: &mut Function, graph: &Graph) -> bool {
    let mut inference = Inference { spaces: vec![Some(AddressSpace::FLAT); function.value_count()], twins: Vec::new() };
    let is_flat = |value: &Value| function.ty(*value) == Type::FLAT_POINTER;
    let instructions = graph.dominators.preorder().iter().flat_map(|&block| function.instructions(block));
    let pointers: Vec<Value> = function.arguments().chain(instructions.copied()).filter(is_flat).collect();
    pointers.iter().for_each(|pointer| inference.spaces[pointer.index()] = None);
    let is_settled = (0..MAX_SWEEPS).any(|_| {
        pointers.iter().fold(true, |is_settled, &pointer| {
            let space = inference.derive(context, function, pointer);
            (std::mem::replace(&mut inference.spaces[pointer.index()], space) == space) && is_settled
        })
    });
    // Pointers made only of undefined values have no twin, so those that depend on them cannot have one.
    if !is_settled || pointers.iter().any(|pointer| inference.spaces[pointer.index()].is_none()) {
        for &pointer in pointers.iter().filter(|&&pointer| function.opcode(pointer) != Opcode::Alloca) {
            inference.spaces[pointer.index()] = Some(AddressSpace::FLAT);
        }
    }
    let any_specific = pointers.iter().any(|&pointer| inference.space_of(pointer).is_some());
    if any_specific {
        inference.rewrite(function, graph);
    }
    any_specific
}

struct Inference {
    /// `None` while a pointer may still be anything.
    spaces: Vec<Option<AddressSpace>>,
    twins: Vec<Option<Value>>,
}

impl Inference {
    fn space_of(&self, pointer: Value) -> Option<AddressSpace> {
        self.spaces.get(pointer.index())?.filter(|&space| space != AddressSpace::FLAT)
    }

    fn derive(&self, context: &Context, function: &Function, pointer: Value) -> Option<AddressSpace> {
        use AddressSpace as Space;
        let operands = function.operands(pointer);
        let merge = |inputs: &[Value]| {
            let defined = inputs.iter().filter(|&&input| !function.is_undefined(input));
            defined
                .filter_map(|input| self.spaces[input.index()])
                .reduce(|left, right| if left == right { left } else { Space::FLAT })
        };
        let operand_space = operands.first().and_then(|&operand| function.ty(operand).address_space());
        match (function.opcode(pointer), operand_space) {
            (Opcode::Alloca, _) => Some(Space::PRIVATE),
            // The host cannot make a pointer into LDS or scratch memory.
            (Opcode::Argument, _) if context.declaration.is_kernel() => Some(Space::GLOBAL),
            (Opcode::Load, Some(Space::CONSTANT)) => Some(Space::GLOBAL),
            (Opcode::AddrSpaceCast, Some(Space::GLOBAL | Space::CONSTANT | Space::LOCAL | Space::PRIVATE)) => {
                operand_space
            }
            (Opcode::PtrAdd, _) => self.spaces[operands[0].index()],
            (Opcode::Select, _) => merge(&operands[1..]),
            (Opcode::Phi, _) => merge(operands),
            _ => Some(Space::FLAT),
        }
    }

    fn rewrite(&mut self, function: &mut Function, graph: &Graph) {
        self.twins = vec![None; function.value_count()];
        let (mut replacements, mut phis) = (Replacements::new(), Vec::new());
        for &block in graph.dominators.preorder() {
            let instructions = std::mem::take(function.instructions_mut(block));
            let mut cursor = function.append_to(block, Origin::default());
            if block == Block::ENTRY {
                cursor.function.arguments().for_each(|argument| self.add_twin(&mut cursor, argument));
            }
            for instruction in instructions {
                cursor.origin = cursor.function.origin(instruction);
                if let Some(result) = self.specialize(&mut cursor, instruction) {
                    replacements.replace(instruction, result);
                }
                cursor.place(instruction);
                self.add_twin(&mut cursor, instruction);
                phis.extend(
                    self.twins[instruction.index()].filter(|_| cursor.function.opcode(instruction) == Opcode::Phi),
                );
            }
        }
        for phi in phis {
            for index in 0..function.operands(phi).len() {
                function.operands_mut(phi)[index] =
                    self.twin_or_undefined(function, function.operand(phi, index), function.ty(phi));
            }
        }
        replacements.apply(function);
    }

    fn twin(&self, pointer: Value) -> Option<Value> {
        *self.twins.get(pointer.index())?
    }

    fn twin_or_undefined(&self, function: &mut Function, pointer: Value, ty: Type) -> Value {
        self.twin(pointer).unwrap_or_else(|| function.const_undef(ty))
    }

    fn add_twin(&mut self, cursor: &mut Cursor, pointer: Value) {
        let Some(space) = self.space_of(pointer) else { return };
        let ty = Type::pointer(space);
        let twin = match cursor.function.opcode(pointer) {
            Opcode::AddrSpaceCast => cursor.function.operand(pointer, 0),
            Opcode::Argument | Opcode::Load => cursor.cast(Opcode::AddrSpaceCast, pointer, ty),
            opcode => {
                let twin = cursor.function.duplicate(pointer);
                cursor.function[twin].ty = ty;
                let mut twin_of =
                    |index| self.twin_or_undefined(cursor.function, cursor.function.operand(pointer, index), ty);
                match opcode {
                    Opcode::Select => {
                        let arms = [twin_of(1), twin_of(2)];
                        cursor.function.operands_mut(twin)[1..].copy_from_slice(&arms);
                    }
                    Opcode::PtrAdd => {
                        let (base, offset) = (twin_of(0), cursor.function.operand(pointer, 1));
                        let offset = narrow(cursor, offset, space.offset_type(), MAX_NARROWING_DEPTH);
                        cursor.function.set_operands(twin, &[base, offset]);
                    }
                    // There is no flat stack, so the original becomes a cast of the twin.
                    Opcode::Alloca => {
                        let block = cursor.block();
                        cursor.function.instructions_mut(block).pop();
                        cursor.function.rewrite(pointer, Opcode::AddrSpaceCast, &[twin], Payload::None);
                    }
                    _ => {}
                }
                cursor.place(twin);
                if opcode == Opcode::Alloca {
                    cursor.place(pointer);
                }
                twin
            }
        };
        self.twins[pointer.index()] = Some(twin);
    }

    /// Makes `instruction` use twins, or returns the value that replaces it.
    fn specialize(&self, cursor: &mut Cursor, instruction: Value) -> Option<Value> {
        let function = &mut *cursor.function;
        let twin_at = |index: usize| self.twin(function.operand(instruction, index));
        let positions = match function.opcode(instruction) {
            _ if function.memory_access(instruction).is_some_and(|access| access.is_volatile()) => return None,
            Opcode::Load | Opcode::AtomicRmw(_) | Opcode::CmpXchg | Opcode::Intrinsic(Intrinsic::Memset) => 0..1,
            Opcode::Store => 1..2,
            Opcode::Intrinsic(Intrinsic::Memcpy | Intrinsic::Memmove) => 0..2,
            Opcode::ICmp(_) if function.ty(twin_at(0)?) == function.ty(twin_at(1)?) => 0..2,
            Opcode::AddrSpaceCast => return twin_at(0).filter(|&twin| function.ty(twin) == function.ty(instruction)),
            Opcode::Intrinsic(test @ (Intrinsic::IsShared | Intrinsic::IsPrivate)) => {
                let tested = if test == Intrinsic::IsShared { Type::LOCAL_POINTER } else { Type::PRIVATE_POINTER };
                return Some(function.const_bool(function.ty(twin_at(0)?) == tested));
            }
            _ => return None,
        };
        let only_reads = matches!(function.opcode(instruction), Opcode::Load | Opcode::ICmp(_));
        for index in positions {
            let twin = self.twin(function.operand(instruction, index));
            if let Some(twin) = twin.filter(|&twin| only_reads || function.ty(twin) != Type::CONSTANT_POINTER) {
                function.operands_mut(instruction)[index] = twin;
            }
        }
        None
    }
}

/// The low bits of `offset`, computed in the narrow type where that spares the wide arithmetic.
fn narrow(cursor: &mut Cursor, offset: Value, ty: Type, depth: u32) -> Value {
    let function = &*cursor.function;
    let opcode = function.opcode(offset);
    let distributes = match *function.operands(offset) {
        _ if depth == 0 || function.ty(offset) == ty => false,
        [_, amount] if opcode == Opcode::Shl => {
            function.int_value(amount).is_some_and(|amount| amount < ty.bits().into())
        }
        _ => matches!(opcode, Opcode::Add | Opcode::Sub | Opcode::Mul),
    };
    if !distributes {
        return match function.int_value(offset) {
            Some(bits) => cursor.int(ty, bits),
            None => cursor.cast(Opcode::Trunc, offset, ty),
        };
    }
    let [left, right] = [0, 1].map(|index| narrow(cursor, cursor.function.operand(offset, index), ty, depth - 1));
    cursor.binary(opcode, left, right)
}
