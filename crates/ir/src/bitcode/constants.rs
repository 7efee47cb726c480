//! Blocks of constants. A constant's index in the builder is its value number.

use super::BitcodeReader;
use super::codes::{self, constant};
use super::stream::{Block, Fields, malformed, signed, text};
use crate::build::{Constant, ConstantId};
use crate::error::Result;
use crate::{Flags, InlineAsm, Opcode, Type};

impl BitcodeReader<'_> {
    pub(super) fn constant_block(&mut self, block: Block<'_>) -> Result<()> {
        let mut stream = block.enter(&self.info);
        let mut ty = Type::I32;
        while let Some(code) = stream.next_record()? {
            let mut fields = Fields(&stream.operands);
            if code == constant::SET_TYPE {
                // An unsupported type is an error only if a constant of it is used.
                ty = self.ty(fields.next()?).unwrap_or(Type::OPAQUE);
                continue;
            }
            let constant = self.constant(code, ty, &mut fields)?;
            let id = self.builder.constants.add(ty, constant);
            if code == constant::INLINE_ASM {
                let [_, flags, length] = fields.array()?;
                let (body, length) = (text(fields.take(length)?), fields.next()?);
                let constraints = text(fields.take(length)?);
                self.inline_asm.insert(id, InlineAsm { text: body, constraints, has_side_effects: flags & 1 != 0 });
            }
        }
        Ok(())
    }

    fn constant(&mut self, code: u64, ty: Type, fields: &mut Fields<'_>) -> Result<Constant> {
        let element_bytes = self.builder.data_element(ty).map_or(1, |element| element.bits() as usize / 8);
        let (constants, operands) = (&mut self.builder.constants, fields.0.iter().copied());
        Ok(match code {
            constant::ZERO => Constant::Zero,
            constant::UNDEF => Constant::Undef,
            constant::POISON => Constant::Poison,
            constant::INTEGER => Constant::Int(signed(fields.next()?)),
            constant::WIDE_INTEGER => {
                let words = operands.map(signed).flat_map(|limb| [limb as u32, (limb >> 32) as u32]);
                Constant::WideInt(constants.add_list(words))
            }
            constant::FLOAT => Constant::Float(fields.next()?),
            constant::AGGREGATE => Constant::Aggregate(constants.add_list(operands.map(|id| id as ConstantId))),
            constant::STRING | constant::C_STRING | constant::DATA => {
                let bytes = operands.flat_map(|element| element.to_le_bytes().into_iter().take(element_bytes));
                Constant::Data(constants.add_bytes(bytes.chain((code == constant::C_STRING).then_some(0))))
            }
            constant::GEP | constant::OLD_GEP | constant::OLD_INBOUNDS_GEP => {
                let source = self.ty(fields.next()?)?;
                let bits =
                    if code == constant::GEP { fields.next()? } else { (code == constant::OLD_INBOUNDS_GEP).into() };
                let operands = self.builder.constants.add_list(fields.0.iter().skip(1).step_by(2).map(|&id| id as u32));
                Constant::ElementPointer { source, flags: codes::flags(Opcode::PtrAdd, bits), operands }
            }
            _ => self.expression(code, ty, fields.0)?,
        })
    }

    fn expression(&mut self, code: u64, ty: Type, fields: &[u64]) -> Result<Constant> {
        let mut flags = Flags::empty();
        let (opcode, operands): (Option<Opcode>, &[u64]) = match (code, fields) {
            (constant::BINARY, &[operation, left, right, ref bits @ ..]) => {
                let opcode = codes::binary_opcode(operation, ty.element().is_float());
                flags = opcode.zip(bits.first()).map_or(flags, |(opcode, &bits)| codes::flags(opcode, bits));
                (opcode, &[left, right])
            }
            (constant::CAST, &[operation, _, operand, ..]) => (codes::cast_opcode(operation), &[operand]),
            (constant::COMPARE, &[_, left, right, predicate]) => (codes::compare_opcode(predicate), &[left, right]),
            (constant::UNARY, &[_, operand]) => (Some(Opcode::FNeg), &[operand]),
            (constant::LOCAL_EQUIVALENT, &[_, function]) => (Some(Opcode::Bitcast), &[function]),
            (constant::SELECT, _) => (Some(Opcode::Select), fields),
            (constant::EXTRACT_ELEMENT, &[_, vector, _, index]) => (Some(Opcode::ExtractElement), &[vector, index]),
            (constant::INSERT_ELEMENT, &[vector, element, _, index]) => {
                (Some(Opcode::InsertElement), &[vector, element, index])
            }
            (constant::SHUFFLE, operands) | (constant::RESIZING_SHUFFLE, [_, operands @ ..]) => {
                (Some(Opcode::ShuffleVector), operands)
            }
            _ => return Ok(Constant::Unsupported),
        };
        let Some(opcode) = opcode else { return malformed("a constant expression has an unknown operation") };
        let operands = self.builder.constants.add_list(operands.iter().map(|&id| id as ConstantId));
        Ok(Constant::Expression { opcode, flags, operands })
    }
}
