//! Whether two memory accesses can touch the same bytes.

use wavelane_ir::{AddressSpace, Function, Initializer, Intrinsic, MemoryFlags, Opcode, ParameterFlags, Symbol};
use wavelane_ir::{Type, Value};

use crate::Context;

/// How many address computations are followed back from an access.
const MAX_STEPS: usize = 12;

/// What a pointer is known to point into.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Object {
    /// A variable or a `noalias` argument, which no other object overlaps.
    Distinct(Value),
    /// Whatever one of the other arguments points to.
    Argument,
    Unknown,
}

/// The bytes that a load, store or atomic operation touches.
#[derive(Clone, Copy)]
pub struct Location {
    pub base: Value,
    pub offset: i64,
    pub size: u32,
    pub space: AddressSpace,
    pub object: Object,
}

/// What an instruction may do to memory that the function can read.
#[derive(Clone, Copy)]
pub enum Effect {
    None,
    Reads(Location),
    Writes(Location),
    /// It may read or write anything, or orders the accesses around it.
    Unknown,
}

/// The type that a load, store or atomic operation moves.
pub fn accessed_type(function: &Function, access: Value) -> Type {
    match function.opcode(access) {
        Opcode::Store => function.ty(function.operand(access, 0)),
        Opcode::CmpXchg => function.ty(function.operand(access, 1)),
        _ => function.ty(access),
    }
}

/// Splits `pointer` into another and a constant number of bytes.
pub fn split_constant_offset(function: &Function, mut pointer: Value) -> (Value, i64) {
    let mut total = 0i64;
    for _ in 0..MAX_STEPS {
        let (Opcode::PtrAdd, &[base, offset]) = (function.opcode(pointer), function.operands(pointer)) else { break };
        // Larger offsets could wrap round a 32-bit address space.
        let Some(offset) = function.signed_int_value(offset).filter(|offset| offset.unsigned_abs() < 1 << 26) else {
            break;
        };
        (pointer, total) = (base, total + offset);
    }
    (pointer, total)
}

impl Object {
    pub fn of(context: &Context, function: &Function, mut pointer: Value) -> Self {
        for _ in 0..MAX_STEPS {
            match function.opcode(pointer) {
                Opcode::PtrAdd | Opcode::AddrSpaceCast => pointer = function.operand(pointer, 0),
                Opcode::Alloca => return Self::Distinct(pointer),
                Opcode::Argument => {
                    let flags = context.declaration.signature.parameters[pointer.0 as usize].flags;
                    let is_distinct = flags.contains(ParameterFlags::NO_ALIAS);
                    return if is_distinct { Self::Distinct(pointer) } else { Self::Argument };
                }
                _ => break,
            }
        }
        match function.symbol(pointer) {
            // All dynamic LDS variables share one address.
            Some(Symbol::Variable(id)) if context.module.globals[id].initializer != Initializer::External => {
                Self::Distinct(pointer)
            }
            _ => Self::Unknown,
        }
    }

    pub fn may_overlap(self, other: Self, function: &Function) -> bool {
        match (self, other) {
            (Self::Distinct(left), Self::Distinct(right)) => left == right,
            (Self::Distinct(object), Self::Argument) | (Self::Argument, Self::Distinct(object)) => {
                function.opcode(object) == Opcode::Global
            }
            _ => true,
        }
    }
}

/// Whether pointers into two address spaces can name the same memory.
pub fn spaces_overlap(left: AddressSpace, right: AddressSpace) -> bool {
    let is_separate = |space| matches!(space, AddressSpace::LOCAL | AddressSpace::PRIVATE | AddressSpace::REGION);
    left == right
        || left == AddressSpace::FLAT
        || right == AddressSpace::FLAT
        || !(is_separate(left) || is_separate(right))
}

impl Location {
    pub fn of(context: &Context, function: &Function, access: Value) -> Option<Self> {
        let pointer = function.pointer_operand(access)?;
        let (base, offset) = split_constant_offset(function, pointer);
        let size = u32::try_from(context.module.types.store_size(accessed_type(function, access))).ok()?;
        let space = function.ty(pointer).address_space()?;
        Some(Self { base, offset, size, space, object: Object::of(context, function, base) })
    }

    pub fn end(&self) -> i64 {
        self.offset + i64::from(self.size)
    }

    #[inline]
    pub fn may_overlap(&self, other: &Self, function: &Function) -> bool {
        if self.base == other.base {
            return self.offset < other.end() && other.offset < self.end();
        }
        spaces_overlap(self.space, other.space) && self.object.may_overlap(other.object, function)
    }
}

impl Effect {
    #[inline]
    pub fn of(context: &Context, function: &Function, instruction: Value) -> Self {
        let is_plain = || function.memory_access(instruction).is_some_and(|access| access.is_plain());
        let locate =
            |effect: fn(Location) -> Self| Location::of(context, function, instruction).map_or(Self::Unknown, effect);
        match function.opcode(instruction) {
            Opcode::Load if is_plain() => locate(Self::Reads),
            Opcode::Store if is_plain() => locate(Self::Writes),
            Opcode::Intrinsic(Intrinsic::SBufferLoad) => Self::None,
            Opcode::Intrinsic(intrinsic) if intrinsic.reads_memory() => Self::Unknown,
            opcode if !opcode.is_terminator() && function.has_side_effects(instruction) => Self::Unknown,
            _ => Self::None,
        }
    }
}

/// Whether `load` is a plain load that gives what the memory held when the kernel started.
pub fn reads_unchanged_memory(function: &Function, load: Value) -> bool {
    let (Opcode::Load, Some(access)) = (function.opcode(load), function.memory_access(load)) else { return false };
    let space = function.ty(function.operand(load, 0)).address_space();
    access.is_plain()
        && (access.flags.intersects(MemoryFlags::INVARIANT | MemoryFlags::NO_CLOBBER)
            || matches!(space, Some(AddressSpace::CONSTANT | AddressSpace::CONSTANT_32BIT)))
}
