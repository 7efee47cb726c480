//! Replaces single instructions by longer code, which may have blocks of its own.

use std::ops::Range;

use wavelane_ir::{Block, Cursor, EntityRef, Function, Opcode, Origin, Replacements, Type, Value};

/// What an expansion made of an instruction: `None` if it declined, else the result if there is one.
pub(crate) type Outcome = Option<Option<Value>>;

/// Offers each instruction to `expand`, which may emit a replacement and leave the cursor in a block that it adds.
pub(crate) fn expand_each(function: &mut Function, expand: impl FnMut(&mut Cursor, Value) -> Outcome) {
    let mut replacements = Replacements::new();
    expand_blocks(function, 0..function.block_count(), &mut replacements, expand);
    replacements.apply(function);
}

/// Does so for a range of blocks, of which only the first has predecessors outside it.
pub(super) fn expand_blocks(
    function: &mut Function,
    blocks: Range<usize>,
    replacements: &mut Replacements,
    mut expand: impl FnMut(&mut Cursor, Value) -> Outcome,
) {
    let mut last_blocks = Vec::with_capacity(blocks.len());
    for block in blocks.clone().map(Block::new) {
        let instructions = std::mem::take(function.instructions_mut(block));
        let mut cursor = function.append_to(block, Origin::default());
        for instruction in instructions {
            cursor.origin = cursor.function.origin(instruction);
            match expand(&mut cursor, instruction) {
                None => _ = cursor.place(instruction),
                Some(Some(result)) => replacements.replace(instruction, result),
                Some(None) => {}
            }
        }
        last_blocks.push(cursor.block());
    }
    for block in blocks.clone().map(Block::new) {
        for index in 0..function.phis(block).len() {
            for source in function.targets_mut(function.instructions(block)[index]) {
                *source = last_blocks[source.index() - blocks.start];
            }
        }
    }
}

/// The bits of a scalar or vector, as a value of the equally wide type `ty`.
pub(crate) fn reinterpret(cursor: &mut Cursor, value: Value, ty: Type) -> Value {
    let from = cursor.function.ty(value);
    if from == ty {
        return value;
    }
    let as_integers =
        |ty: Type| if ty.element().is_pointer() { ty.with_element(Type::int(ty.element_bits())) } else { ty };
    let bits = cursor.cast(Opcode::PtrToInt, value, as_integers(from));
    let bits = cursor.cast(Opcode::Bitcast, bits, as_integers(ty));
    cursor.cast(Opcode::IntToPtr, bits, ty)
}

/// Makes a value of type `ty` from `count` parts.
pub(super) fn assemble(
    cursor: &mut Cursor,
    ty: Type,
    part_type: Type,
    count: u32,
    mut part: impl FnMut(&mut Cursor, u32) -> Value,
) -> Value {
    let whole = if count == 1 {
        part(cursor, 0)
    } else {
        let empty = cursor.function.const_poison(Type::vector(part_type, count));
        (0..count).fold(empty, |vector, index| {
            let element = part(cursor, index);
            cursor.insert_element(vector, element, index)
        })
    };
    reinterpret(cursor, whole, ty)
}

/// Passes each of the `count` parts of `value` to `take`.
pub(super) fn take_apart(
    cursor: &mut Cursor,
    value: Value,
    part_type: Type,
    count: u32,
    mut take: impl FnMut(&mut Cursor, u32, Value),
) {
    let whole = reinterpret(cursor, value, if count == 1 { part_type } else { Type::vector(part_type, count) });
    for index in 0..count {
        let part = if count == 1 { whole } else { cursor.extract_element(whole, index) };
        take(cursor, index, part);
    }
}
