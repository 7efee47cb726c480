//! Making instructions and placing them in a block.

use smallvec::SmallVec;

use crate::{Block, Flags, FloatPredicate, Function, IntPredicate, Intrinsic, MemoryAccess, Opcode, Origin, Payload};
use crate::{Type, Value};

/// A place in a block where new instructions go, one after another. Nothing is folded or checked.
///
/// Appending takes constant time, so a pass that adds much takes the block's list and appends to the emptied block.
#[derive(Debug)]
pub struct Cursor<'a> {
    pub function: &'a mut Function,
    /// The origin of the instructions made from now on.
    pub origin: Origin,
    block: Block,
    /// How many of the block's instructions come after this place.
    following: usize,
}

impl Function {
    /// A cursor at the end of `block`.
    pub fn append_to(&mut self, block: Block, origin: Origin) -> Cursor<'_> {
        Cursor { function: self, origin, block, following: 0 }
    }

    /// A cursor before the instruction at `position` in `block`, with that instruction's origin.
    pub fn insert_at(&mut self, block: Block, position: usize) -> Cursor<'_> {
        let following = &self.instructions(block)[position..];
        Cursor { origin: self.origin(following[0]), following: following.len(), block, function: self }
    }

    /// A cursor before the terminator of `block`.
    pub fn insert_before_terminator(&mut self, block: Block) -> Cursor<'_> {
        self.insert_at(block, self.instructions(block).len() - 1)
    }
}

impl Cursor<'_> {
    pub fn block(&self) -> Block {
        self.block
    }

    /// Moves to the end of `block`.
    pub fn move_to_end(&mut self, block: Block) {
        (self.block, self.following) = (block, 0);
    }

    /// Places an instruction that exists already.
    #[inline]
    pub fn place(&mut self, instruction: Value) -> Value {
        let instructions = self.function.instructions_mut(self.block);
        instructions.insert(instructions.len() - self.following, instruction);
        instruction
    }

    /// Makes and places any instruction.
    #[inline]
    pub fn emit(&mut self, opcode: Opcode, ty: Type, operands: &[Value], payload: Payload) -> Value {
        let instruction = self.function.create(opcode, ty, operands, payload, self.origin);
        self.place(instruction)
    }

    /// See [`Function::const_int`].
    pub fn int(&mut self, ty: Type, bits: u64) -> Value {
        self.function.const_int(ty, bits)
    }

    /// `fneg` or `freeze`.
    pub fn unary(&mut self, opcode: Opcode, operand: Value) -> Value {
        self.emit(opcode, self.function.ty(operand), &[operand], Payload::None)
    }

    pub fn binary(&mut self, opcode: Opcode, left: Value, right: Value) -> Value {
        self.binary_with_flags(opcode, left, right, Flags::empty())
    }

    pub fn binary_with_flags(&mut self, opcode: Opcode, left: Value, right: Value, flags: Flags) -> Value {
        let result = self.emit(opcode, self.function.ty(left), &[left, right], Payload::None);
        self.function[result].flags = flags;
        result
    }

    /// An integer operation whose right operand is the constant `bits`.
    pub fn binary_immediate(&mut self, opcode: Opcode, left: Value, bits: u64) -> Value {
        let right = self.int(self.function.ty(left), bits);
        self.binary(opcode, left, right)
    }

    /// The bitwise complement.
    pub fn not(&mut self, operand: Value) -> Value {
        let ones = self.function.const_signed(self.function.ty(operand), -1);
        self.binary(Opcode::Xor, operand, ones)
    }

    /// A cast; `operand` itself if it already has the type `ty`.
    pub fn cast(&mut self, opcode: Opcode, operand: Value, ty: Type) -> Value {
        if self.function.ty(operand) == ty { operand } else { self.emit(opcode, ty, &[operand], Payload::None) }
    }

    /// Truncates an integer to `ty`, or widens it with `extension` (`ZExt` or `SExt`).
    pub fn resize(&mut self, extension: Opcode, operand: Value, ty: Type) -> Value {
        let narrows = ty.bits() < self.function.ty(operand).bits();
        self.cast(if narrows { Opcode::Trunc } else { extension }, operand, ty)
    }

    pub fn icmp(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        self.compare(Opcode::ICmp(predicate), left, right)
    }

    pub fn fcmp(&mut self, predicate: FloatPredicate, left: Value, right: Value) -> Value {
        self.compare(Opcode::FCmp(predicate), left, right)
    }

    fn compare(&mut self, opcode: Opcode, left: Value, right: Value) -> Value {
        self.emit(opcode, self.function.ty(left).with_element(Type::I1), &[left, right], Payload::None)
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.emit(Opcode::Select, self.function.ty(if_true), &[condition, if_true, if_false], Payload::None)
    }

    pub fn extract_element(&mut self, vector: Value, index: u32) -> Value {
        let index = self.int(Type::I32, index.into());
        self.emit(Opcode::ExtractElement, self.function.ty(vector).element(), &[vector, index], Payload::None)
    }

    pub fn insert_element(&mut self, vector: Value, element: Value, index: u32) -> Value {
        let index = self.int(Type::I32, index.into());
        self.emit(Opcode::InsertElement, self.function.ty(vector), &[vector, element, index], Payload::None)
    }

    pub fn shuffle(&mut self, first: Value, second: Value, mask: &[u32]) -> Value {
        let ty = Type::vector(self.function.ty(first).element(), mask.len() as u32);
        let payload = self.function.add_indices(mask);
        self.emit(Opcode::ShuffleVector, ty, &[first, second], payload)
    }

    /// The member at `path`, whose type is `ty`.
    pub fn extract_value(&mut self, aggregate: Value, path: &[u32], ty: Type) -> Value {
        let payload = self.function.add_indices(path);
        self.emit(Opcode::ExtractValue, ty, &[aggregate], payload)
    }

    pub fn insert_value(&mut self, aggregate: Value, member: Value, path: &[u32]) -> Value {
        let payload = self.function.add_indices(path);
        self.emit(Opcode::InsertValue, self.function.ty(aggregate), &[aggregate, member], payload)
    }

    pub fn ptr_add(&mut self, pointer: Value, offset: Value, flags: Flags) -> Value {
        self.binary_with_flags(Opcode::PtrAdd, pointer, offset, flags)
    }

    /// `pointer` moved by a constant number of bytes; `pointer` itself for 0.
    pub fn ptr_add_immediate(&mut self, pointer: Value, offset: i64, flags: Flags) -> Value {
        let ty = self.function.ty(pointer);
        match ty.address_space() {
            Some(space) if offset != 0 => {
                let offset = self.function.const_signed(ty.with_element(space.offset_type()), offset);
                self.ptr_add(pointer, offset, flags)
            }
            _ => pointer,
        }
    }

    pub fn load(&mut self, ty: Type, pointer: Value, access: MemoryAccess) -> Value {
        self.emit(Opcode::Load, ty, &[pointer], Payload::Memory(access))
    }

    pub fn store(&mut self, value: Value, pointer: Value, access: MemoryAccess) -> Value {
        self.emit(Opcode::Store, Type::VOID, &[value, pointer], Payload::Memory(access))
    }

    pub fn intrinsic(&mut self, intrinsic: Intrinsic, ty: Type, arguments: &[Value]) -> Value {
        self.emit(Opcode::Intrinsic(intrinsic), ty, arguments, Payload::None)
    }

    /// A phi, to which [`Function::add_phi_incoming`] can add more entries.
    pub fn phi(&mut self, ty: Type, incoming: &[(Block, Value)]) -> Value {
        let (blocks, values): (SmallVec<[Block; 8]>, SmallVec<[Value; 8]>) = incoming.iter().copied().unzip();
        let payload = self.function.add_targets(&blocks);
        self.emit(Opcode::Phi, ty, &values, payload)
    }

    fn branch(&mut self, opcode: Opcode, operands: &[Value], targets: &[Block]) -> Value {
        let payload = self.function.add_targets(targets);
        self.emit(opcode, Type::VOID, operands, payload)
    }

    pub fn br(&mut self, target: Block) -> Value {
        self.branch(Opcode::Br, &[], &[target])
    }

    pub fn cond_br(&mut self, condition: Value, if_true: Block, if_false: Block) -> Value {
        self.branch(Opcode::CondBr, &[condition], &[if_true, if_false])
    }

    /// A switch over `cases`, each a distinct integer constant and its block.
    pub fn switch(&mut self, selector: Value, default: Block, cases: &[(Value, Block)]) -> Value {
        let (operands, targets): (Vec<Value>, Vec<Block>) = [(selector, default)].iter().chain(cases).copied().unzip();
        self.branch(Opcode::Switch, &operands, &targets)
    }

    pub fn ret(&mut self, result: Option<Value>) -> Value {
        self.emit(Opcode::Ret, Type::VOID, result.as_slice(), Payload::None)
    }

    pub fn unreachable(&mut self) -> Value {
        self.emit(Opcode::Unreachable, Type::VOID, &[], Payload::None)
    }
}
