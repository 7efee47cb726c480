//! Atomic operations that are not one instruction: compare-and-swap loops, parts of a dword, and private memory.

use wavelane_ir::{
    AddressSpace, Align, AtomicOp, Cursor, Function, IntPredicate, Intrinsic, MemoryAccess, MemoryFlags,
};
use wavelane_ir::{Flags, Opcode, Ordering, Payload, Type, Value};

use super::Facts;
use super::atomic_support::Atomic;
use super::control::{call, compare_with, if_else, repeat};
use crate::Context;
use crate::analysis::aliasing::accessed_type;
use crate::simplify::reinterpret;

fn space_of(function: &Function, pointer: Value) -> AddressSpace {
    function.ty(pointer).address_space().expect("an atomic operation has a pointer")
}

fn access_of(function: &Function, instruction: Value) -> MemoryAccess {
    function.memory_access(instruction).expect("a memory instruction has an access")
}

/// Describes an `atomicrmw`; `None` for a `cmpxchg`.
pub(super) fn describe(function: &Function, instruction: Value) -> Option<Atomic> {
    let Opcode::AtomicRmw(operation) = function.opcode(instruction) else { return None };
    let space = space_of(function, function.operand(instruction, 0));
    Some(Atomic { operation, ty: function.ty(instruction), space, access: access_of(function, instruction) })
}

/// The hardware drops a 64-bit flat atomic that lands in scratch memory.
fn may_miss_private(function: &Function, instruction: Value) -> bool {
    space_of(function, function.operand(instruction, 0)) == AddressSpace::FLAT
        && accessed_type(function, instruction).bits() == 64
        && !access_of(function, instruction).flags.contains(MemoryFlags::NOT_PRIVATE)
}

/// Operations on more than 64 bits are left for selection to refuse.
pub(super) fn needs_expansion(facts: &Facts, function: &Function, instruction: Value) -> bool {
    let bits = accessed_type(function, instruction).bits();
    let is_native = describe(function, instruction).map_or(bits >= 32, |atomic| atomic.is_native(facts.context));
    space_of(function, function.operand(instruction, 0)) == AddressSpace::PRIVATE
        || may_miss_private(function, instruction)
        || (!is_native && matches!(bits, 8 | 16 | 32 | 64))
}

#[inline]
pub(super) fn is_private_atomic(function: &Function, access: Value) -> bool {
    access_of(function, access).is_atomic()
        && function.pointer_operand(access).is_some_and(|pointer| space_of(function, pointer) == AddressSpace::PRIVATE)
}

/// No other lane can see private memory, so its accesses need no ordering.
fn unordered(access: MemoryAccess) -> MemoryAccess {
    MemoryAccess { flags: access.flags & MemoryFlags::VOLATILE, ..MemoryAccess::plain(access.align) }
}

pub(super) fn expand_private_access(_: &Facts, cursor: &mut Cursor, access: Value) -> Option<Value> {
    let copy = cursor.function.duplicate(access);
    cursor.function[copy].payload = Payload::Memory(unordered(access_of(cursor.function, access)));
    Some(cursor.place(copy))
}

pub(super) fn expand(facts: &Facts, cursor: &mut Cursor, instruction: Value) -> Option<Value> {
    let pointer = cursor.function.operand(instruction, 0);
    let mut access = access_of(cursor.function, instruction);
    if space_of(cursor.function, pointer) == AddressSpace::PRIVATE {
        return Some(on_private(cursor, instruction, pointer));
    }
    if !may_miss_private(cursor.function, instruction) {
        return Some(on_shared(facts.context, cursor, instruction, access));
    }
    access.flags |= MemoryFlags::NOT_PRIVATE;
    let is_private = cursor.intrinsic(Intrinsic::IsPrivate, Type::I1, &[pointer]);
    if_else(cursor, is_private, |cursor, is_private| match is_private {
        true => {
            let pointer = cursor.cast(Opcode::AddrSpaceCast, pointer, Type::PRIVATE_POINTER);
            Some(on_private(cursor, instruction, pointer))
        }
        false => Some(on_shared(facts.context, cursor, instruction, access)),
    })
}

fn on_private(cursor: &mut Cursor, instruction: Value, pointer: Value) -> Value {
    let (access, operand) =
        (unordered(access_of(cursor.function, instruction)), cursor.function.operand(instruction, 1));
    let old = cursor.load(cursor.function.ty(operand), pointer, access);
    let (new, result) = match cursor.function.opcode(instruction) {
        Opcode::AtomicRmw(operation) => (apply(cursor, operation, old, operand), old),
        _ => {
            let matches = cursor.icmp(IntPredicate::Eq, old, operand);
            (
                cursor.select(matches, cursor.function.operand(instruction, 2), old),
                swap_result(cursor, instruction, old, matches),
            )
        }
    };
    cursor.store(new, pointer, access);
    result
}

fn on_shared(context: &Context, cursor: &mut Cursor, instruction: Value, access: MemoryAccess) -> Value {
    let (pointer, operand) = (cursor.function.operand(instruction, 0), cursor.function.operand(instruction, 1));
    match describe(cursor.function, instruction) {
        Some(atomic) => emit_atomic(context, cursor, Atomic { access, ..atomic }, pointer, operand),
        None if cursor.function.ty(operand).bits() < 32 => swap_part(cursor, instruction),
        None => {
            let copy = cursor.function.duplicate(instruction);
            cursor.function[copy].payload = Payload::Memory(access);
            cursor.place(copy)
        }
    }
}

/// Emits `atomic` in a form that the target has, and returns the old value.
pub(super) fn emit_atomic(
    context: &Context,
    cursor: &mut Cursor,
    mut atomic: Atomic,
    pointer: Value,
    operand: Value,
) -> Value {
    let changes_nothing =
        matches!(atomic.operation, AtomicOp::Sub | AtomicOp::Or | AtomicOp::Xor) && cursor.function.is_zero(operand);
    if changes_nothing && !atomic.is_native(context) {
        atomic.operation = AtomicOp::Add;
    }
    if atomic.is_native(context) {
        return cursor.emit(
            Opcode::AtomicRmw(atomic.operation),
            atomic.ty,
            &[pointer, operand],
            Payload::Memory(atomic.access),
        );
    }
    let word = Word::around(cursor, pointer, atomic.ty, atomic.access);
    if word.shift.is_some() && matches!(atomic.operation, AtomicOp::And | AtomicOp::Or | AtomicOp::Xor) {
        let others = cursor.int(Type::I32, if atomic.operation == AtomicOp::And { u64::MAX } else { 0 });
        let operand = word.insert(cursor, others, operand);
        let old = emit_atomic(
            context,
            cursor,
            Atomic { ty: Type::I32, access: word.access, ..atomic },
            word.pointer,
            operand,
        );
        return word.extract(cursor, old);
    }
    let guess = word.load(cursor);
    let [old] = repeat(cursor, [guess], |cursor, [expected]| {
        let part = word.extract(cursor, expected);
        let part = apply(cursor, atomic.operation, part, operand);
        let new = word.insert(cursor, expected, part);
        let found = word.swap(cursor, expected, new);
        ([found], cursor.icmp(IntPredicate::Ne, found, expected))
    });
    word.extract(cursor, old)
}

/// A `cmpxchg` of one or two bytes. It tries again for as long as only the neighbouring bytes are unexpected.
fn swap_part(cursor: &mut Cursor, instruction: Value) -> Value {
    let [pointer, expected, new] = [0, 1, 2].map(|index| cursor.function.operand(instruction, index));
    let word = Word::around(cursor, pointer, cursor.function.ty(expected), access_of(cursor.function, instruction));
    let guess = word.load(cursor);
    let [found] = repeat(cursor, [guess], |cursor, [neighbours]| {
        let (expected_word, new_word) =
            (word.insert(cursor, neighbours, expected), word.insert(cursor, neighbours, new));
        let found = word.swap(cursor, expected_word, new_word);
        let part = word.extract(cursor, found);
        let (part_matches, failed) =
            (cursor.icmp(IntPredicate::Eq, part, expected), cursor.icmp(IntPredicate::Ne, found, expected_word));
        ([found], cursor.binary(Opcode::And, part_matches, failed))
    });
    let old = word.extract(cursor, found);
    let matches = cursor.icmp(IntPredicate::Eq, old, expected);
    swap_result(cursor, instruction, old, matches)
}

fn swap_result(cursor: &mut Cursor, instruction: Value, old: Value, succeeded: Value) -> Value {
    let empty = cursor.function.const_poison(cursor.function.ty(instruction));
    let partial = cursor.insert_value(empty, old, &[0]);
    cursor.insert_value(partial, succeeded, &[1])
}

/// The 32 or 64 bits that a compare-and-swap must cover to change a value.
struct Word {
    pointer: Value,
    access: MemoryAccess,
    ty: Type,
    value_type: Type,
    /// The bit at which a narrower value starts.
    shift: Option<Value>,
}

impl Word {
    fn around(cursor: &mut Cursor, pointer: Value, value_type: Type, access: MemoryAccess) -> Self {
        const DWORD: Align = Align::from_log2(2);
        let mut word = Self { pointer, access, ty: Type::int(value_type.bits().max(32)), value_type, shift: None };
        if value_type.bits() < 32 && access.align >= DWORD {
            word.shift = Some(cursor.int(Type::I32, 0));
        } else if value_type.bits() < 32 {
            let offset_type = space_of(cursor.function, pointer).offset_type();
            let (address, zero) = (cursor.cast(Opcode::PtrToInt, pointer, offset_type), cursor.int(offset_type, 0));
            let byte = cursor.binary_immediate(Opcode::And, address, 3);
            let back = cursor.binary(Opcode::Sub, zero, byte);
            let byte = cursor.cast(Opcode::Trunc, byte, Type::I32);
            word.pointer = cursor.ptr_add(pointer, back, Flags::empty());
            word.shift = Some(cursor.binary_immediate(Opcode::Shl, byte, 3));
            word.access.align = DWORD;
        }
        word
    }

    /// A first guess at the contents. A stale one only costs an iteration.
    fn load(&self, cursor: &mut Cursor) -> Value {
        cursor.load(self.ty, self.pointer, MemoryAccess::plain(self.access.align))
    }

    fn extract(&self, cursor: &mut Cursor, mut word: Value) -> Value {
        if let Some(shift) = self.shift {
            word = cursor.binary(Opcode::LShr, word, shift);
            word = cursor.cast(Opcode::Trunc, word, Type::int(self.value_type.bits()));
        }
        reinterpret(cursor, word, self.value_type)
    }

    fn insert(&self, cursor: &mut Cursor, word: Value, value: Value) -> Value {
        let bits = reinterpret(cursor, value, Type::int(self.value_type.bits()));
        let Some(shift) = self.shift else { return bits };
        let (bits, mask) =
            (cursor.cast(Opcode::ZExt, bits, Type::I32), cursor.int(Type::I32, (1 << self.value_type.bits()) - 1));
        let (bits, mask) = (cursor.binary(Opcode::Shl, bits, shift), cursor.binary(Opcode::Shl, mask, shift));
        let others = cursor.not(mask);
        let kept = cursor.binary(Opcode::And, word, others);
        cursor.binary_with_flags(Opcode::Or, kept, bits, Flags::DISJOINT)
    }

    /// Returns what the memory held.
    fn swap(&self, cursor: &mut Cursor, expected: Value, new: Value) -> Value {
        let failure_ordering = match self.access.ordering {
            _ if self.access.failure_ordering != Ordering::NotAtomic => self.access.failure_ordering,
            Ordering::Release => Ordering::Monotonic,
            Ordering::AcquireRelease => Ordering::Acquire,
            ordering => ordering,
        };
        let payload = Payload::Memory(MemoryAccess { failure_ordering, ..self.access });
        let ty = if self.ty == Type::I32 { Type::I32_AND_FLAG } else { Type::I64_AND_FLAG };
        let pair = cursor.emit(Opcode::CmpXchg, ty, &[self.pointer, expected, new], payload);
        cursor.extract_value(pair, &[0], self.ty)
    }
}

/// What `operation` stores where `old` was.
pub(super) fn apply(cursor: &mut Cursor, operation: AtomicOp, old: Value, operand: Value) -> Value {
    let operands = [old, operand];
    match operation {
        AtomicOp::Xchg => operand,
        AtomicOp::Add => cursor.binary(Opcode::Add, old, operand),
        AtomicOp::Sub => cursor.binary(Opcode::Sub, old, operand),
        AtomicOp::And => cursor.binary(Opcode::And, old, operand),
        AtomicOp::Or => cursor.binary(Opcode::Or, old, operand),
        AtomicOp::Xor => cursor.binary(Opcode::Xor, old, operand),
        AtomicOp::FAdd => cursor.binary(Opcode::FAdd, old, operand),
        AtomicOp::FSub => cursor.binary(Opcode::FSub, old, operand),
        AtomicOp::SMax => call(cursor, Intrinsic::SMax, &operands),
        AtomicOp::SMin => call(cursor, Intrinsic::SMin, &operands),
        AtomicOp::UMax => call(cursor, Intrinsic::UMax, &operands),
        AtomicOp::UMin => call(cursor, Intrinsic::UMin, &operands),
        AtomicOp::FMax => call(cursor, Intrinsic::MaxNum, &operands),
        AtomicOp::FMin => call(cursor, Intrinsic::MinNum, &operands),
        AtomicOp::FMaximum => call(cursor, Intrinsic::Maximum, &operands),
        AtomicOp::FMinimum => call(cursor, Intrinsic::Minimum, &operands),
        AtomicOp::USubSat => call(cursor, Intrinsic::USubSat, &operands),
        AtomicOp::Nand => {
            let both = cursor.binary(Opcode::And, old, operand);
            cursor.not(both)
        }
        AtomicOp::UIncWrap => {
            let (wraps, zero) = (cursor.icmp(IntPredicate::Uge, old, operand), cursor.int(cursor.function.ty(old), 0));
            let next = cursor.binary_immediate(Opcode::Add, old, 1);
            cursor.select(wraps, zero, next)
        }
        AtomicOp::UDecWrap => {
            let (is_zero, is_above) =
                (compare_with(cursor, IntPredicate::Eq, old, 0), cursor.icmp(IntPredicate::Ugt, old, operand));
            let (wraps, previous) =
                (cursor.binary(Opcode::Or, is_zero, is_above), cursor.binary_immediate(Opcode::Sub, old, 1));
            cursor.select(wraps, operand, previous)
        }
        AtomicOp::USubCond => {
            let (fits, difference) =
                (cursor.icmp(IntPredicate::Uge, old, operand), cursor.binary(Opcode::Sub, old, operand));
            cursor.select(fits, difference, old)
        }
    }
}
