//! The types and payload that each opcode needs.

use crate::{AtomicOp, Function, MemoryAccess, Module, Opcode, Ordering, Payload, Signature, Type, TypeKind, Value};

/// Checks one instruction, whose operands are known to exist.
#[inline]
pub(super) fn check(module: &Module, function: &Function, instruction: Value) -> Result<(), String> {
    if is_well_typed(module, function, instruction) { Ok(()) } else { Err(describe(module, function, instruction)) }
}

#[cold]
fn describe(module: &Module, function: &Function, instruction: Value) -> String {
    let name = |value: Value| module.types.display(function.ty(value)).to_string();
    let operands: Vec<String> = function.operands(instruction).iter().take(12).map(|&it| name(it)).collect();
    let types = format!("({}) -> {}", operands.join(", "), name(instruction));
    match function.opcode(instruction) {
        Opcode::Intrinsic(intrinsic) => {
            format!("{} cannot have the types {types}, or needs a constant argument", intrinsic.name())
        }
        Opcode::Switch => "its cases must be distinct constants of the selector's integer type".into(),
        Opcode::ShuffleVector => format!("it cannot have the types {types}, or its mask is out of range"),
        _ if function.memory_access(instruction).is_some() => {
            format!("it cannot have the types {types}, or this ordering")
        }
        _ => format!("it cannot have the types {types}"),
    }
}

#[inline]
fn is_well_typed(module: &Module, function: &Function, instruction: Value) -> bool {
    let data = &function[instruction];
    let (opcode, ty, operands) = (data.opcode, data.ty, function.operands(instruction));
    let type_of = |value: Value| function.ty(value);
    let is_int = |ty: Type| ty.element().is_int();
    let is_float = |ty: Type| ty.element().is_float();
    match (opcode, operands) {
        (Opcode::PtrAdd, &[pointer, offset]) => {
            type_of(pointer) == ty
                && ty.address_space().is_some_and(|space| type_of(offset) == ty.with_element(space.offset_type()))
        }
        (Opcode::ICmp(_) | Opcode::FCmp(_), &[left, right]) => {
            let compared = type_of(left);
            compared == type_of(right)
                && compared.bits() != 0
                && is_float(compared) == matches!(opcode, Opcode::FCmp(_))
                && ty == compared.with_element(Type::I1)
        }
        (_, &[left, right]) if opcode.is_int_binary() => is_int(ty) && type_of(left) == ty && type_of(right) == ty,
        (_, &[left, right]) if opcode.is_float_binary() => is_float(ty) && type_of(left) == ty && type_of(right) == ty,
        (_, &[operand]) if opcode.is_cast() => is_valid_cast(opcode, type_of(operand), ty),
        (Opcode::FNeg, &[operand]) => is_float(ty) && type_of(operand) == ty,
        (Opcode::Freeze, &[operand]) => ty.is_sized() && type_of(operand) == ty,
        (Opcode::Select, &[condition, if_true, if_false]) => {
            [Type::I1, ty.with_element(Type::I1)].contains(&type_of(condition))
                && ty.is_sized()
                && type_of(if_true) == ty
                && type_of(if_false) == ty
        }
        (Opcode::ExtractElement, &[vector, index]) => {
            type_of(vector).is_vector() && type_of(vector).element() == ty && type_of(index).is_int()
        }
        (Opcode::InsertElement, &[vector, element, index]) => {
            ty.is_vector() && type_of(vector) == ty && type_of(element) == ty.element() && type_of(index).is_int()
        }
        (Opcode::ShuffleVector, &[first, second]) => {
            let (source, mask) = (type_of(first), function.indices(instruction));
            source.is_vector()
                && type_of(second) == source
                && ty.is_vector()
                && (ty.element(), ty.element_count() as usize) == (source.element(), mask.len())
                && mask.iter().all(|&index| index == Function::POISON_INDEX || index < 2 * source.element_count())
        }
        (Opcode::ExtractValue, &[aggregate]) => {
            module.types.member_at(type_of(aggregate), function.indices(instruction)) == Some(ty)
        }
        (Opcode::InsertValue, &[aggregate, member]) => {
            type_of(aggregate) == ty
                && module.types.member_at(ty, function.indices(instruction)) == Some(type_of(member))
        }
        (Opcode::Alloca, &[count]) => {
            matches!(data.payload, Payload::Alloca { element, .. } if element.is_sized())
                && type_of(count).is_int()
                && ty == Type::PRIVATE_POINTER
        }
        (Opcode::Load | Opcode::Store | Opcode::AtomicRmw(_) | Opcode::CmpXchg | Opcode::Fence, _) => {
            function.memory_access(instruction).is_some_and(|it| is_valid_access(module, function, instruction, it))
        }
        (Opcode::Phi, _) => ty.is_sized() && operands.iter().all(|&operand| type_of(operand) == ty),
        (Opcode::Intrinsic(intrinsic), _) => super::intrinsic::is_well_typed(module, function, instruction, intrinsic),
        (Opcode::Call | Opcode::CallIndirect | Opcode::InlineAsm, _) => is_valid_call(module, function, instruction),
        (Opcode::Br | Opcode::Unreachable, []) => true,
        (Opcode::CondBr, &[condition]) => type_of(condition) == Type::I1,
        (Opcode::Switch, [selector, cases @ ..]) => {
            let mut cases = cases.to_vec();
            cases.sort_unstable();
            cases.windows(2).all(|pair| pair[0] != pair[1])
                && type_of(*selector).is_int()
                && cases.iter().all(|&case| {
                    matches!(function.opcode(case), Opcode::Int | Opcode::WideInt)
                        && type_of(case) == type_of(*selector)
                })
        }
        (Opcode::Ret, []) => module.declarations[function.id].signature.result.ty == Type::VOID,
        (Opcode::Ret, &[result]) => {
            type_of(result).is_sized() && module.declarations[function.id].signature.result.ty == type_of(result)
        }
        _ => false,
    }
}

fn is_valid_cast(opcode: Opcode, from: Type, to: Type) -> bool {
    let (source, target) = (from.element(), to.element());
    let same_shape = from.is_vector() == to.is_vector() && from.element_count() == to.element_count();
    match opcode {
        Opcode::Bitcast if source.is_pointer() || target.is_pointer() => source == target && from.bits() == to.bits(),
        Opcode::Bitcast => from.bits() != 0 && from.bits() == to.bits(),
        _ if !same_shape => false,
        Opcode::Trunc => source.is_int() && target.is_int() && source.bits() > target.bits(),
        Opcode::ZExt | Opcode::SExt => source.is_int() && target.is_int() && source.bits() < target.bits(),
        Opcode::FpTrunc => source.is_float() && target.is_float() && source.bits() > target.bits(),
        Opcode::FpExt => source.is_float() && target.is_float() && source.bits() < target.bits(),
        Opcode::FpToUi | Opcode::FpToSi => source.is_float() && target.is_int(),
        Opcode::UiToFp | Opcode::SiToFp => source.is_int() && target.is_float(),
        Opcode::PtrToInt => source.is_pointer() && target.is_int(),
        Opcode::IntToPtr => source.is_int() && target.is_pointer(),
        _ => source.is_pointer() && target.is_pointer() && source != target,
    }
}

fn is_valid_access(module: &Module, function: &Function, instruction: Value, access: MemoryAccess) -> bool {
    let (ty, ordering) = (function.ty(instruction), access.ordering);
    let type_of = |value: Value| function.ty(value);
    let can_be_atomic = |ty: Type| ty.bits() >= 8 && ty.bits().is_power_of_two();
    let can_move = |ty: Type| if access.is_atomic() { can_be_atomic(ty) } else { ty.is_sized() };
    let is_ordered = |ordering| !matches!(ordering, Ordering::NotAtomic | Ordering::Unordered);
    match (function.opcode(instruction), function.operands(instruction)) {
        (Opcode::Load, &[pointer]) => {
            type_of(pointer).is_pointer() && can_move(ty) && (!ordering.releases() || ordering.acquires())
        }
        (Opcode::Store, &[value, pointer]) => {
            type_of(pointer).is_pointer() && can_move(type_of(value)) && ordering != Ordering::Acquire
        }
        (Opcode::AtomicRmw(operation), &[pointer, value]) => {
            let suits_operation = match operation {
                AtomicOp::Xchg => ty.is_scalar(),
                _ if operation.is_float() => ty.element().is_float(),
                _ => ty.is_int(),
            };
            type_of(pointer).is_pointer()
                && type_of(value) == ty
                && suits_operation
                && can_be_atomic(ty)
                && is_ordered(ordering)
        }
        (Opcode::CmpXchg, &[pointer, expected, new]) => {
            let compared = type_of(expected);
            type_of(pointer).is_pointer()
                && (compared.is_int() || compared.is_pointer())
                && can_be_atomic(compared)
                && type_of(new) == compared
                && module.types.kind(ty) == TypeKind::Struct { fields: &[compared, Type::I1], packed: false }
                && is_ordered(ordering)
                && is_ordered(access.failure_ordering)
        }
        (Opcode::Fence, []) => ordering.acquires() || ordering.releases(),
        _ => false,
    }
}

fn is_valid_call(module: &Module, function: &Function, call: Value) -> bool {
    let (ty, operands) = (function.ty(call), function.operands(call));
    let matches = |signature: &Signature, arguments: &[Value]| {
        signature.result.ty == ty
            && signature.parameters.iter().map(|it| it.ty).eq(arguments.iter().map(|&it| function.ty(it)))
            && signature.parameters.iter().all(|it| it.pointee.is_none_or(|pointee| pointee.is_sized()))
    };
    has_sized_types(function, call)
        && match (function.opcode(call), function.payload(call), operands) {
            (Opcode::Call, Payload::Function(callee), _) => matches(&module.declarations[callee].signature, operands),
            (Opcode::CallIndirect, Payload::Signature(signature), [arguments @ .., callee]) => {
                function.ty(*callee).is_pointer() && matches(&module.signatures[signature], arguments)
            }
            (Opcode::InlineAsm, Payload::Asm(_), _) => true,
            _ => false,
        }
}

/// Whether every operand, and the result if there is one, can be held in registers.
pub(super) fn has_sized_types(function: &Function, call: Value) -> bool {
    let ty = function.ty(call);
    (ty == Type::VOID || ty.is_sized()) && function.operands(call).iter().all(|&it| function.ty(it).is_sized())
}
