//! Turning `getelementptr` into byte arithmetic.

use super::Builder;
use crate::error::Result;
use crate::{Flags, Opcode, Type, TypeKind, Value};

impl Builder {
    /// A `getelementptr` over `source`, whose `operands` are the base and the indices: one `PtrAdd` for each variable
    /// index, and a last one for the sum of the constant ones.
    pub fn element_pointer(&mut self, source: Type, operands: &[Value], mut flags: Flags) -> Result<Value> {
        let types = operands.iter().map(|&operand| self.function.ty(operand));
        let space = types.clone().next().and_then(Type::address_space);
        let shape = types.clone().find(|ty| ty.is_vector()).unwrap_or(Type::VOID);
        let is_well_typed = types.clone().all(|ty| !ty.is_vector() || ty.element_count() == shape.element_count())
            && types.skip(1).all(|ty| ty.element().is_int());
        let Some(space) = space.filter(|_| is_well_typed && source.is_sized()) else {
            return self.error("getelementptr needs a sized type, a pointer and integer indices");
        };
        let offset_type = shape.with_element(space.offset_type());
        let mut pointer = self.broadcast(operands[0], shape)?;
        let (mut ty, mut constant) = (source, 0i64);
        for (position, &index) in operands[1..].iter().enumerate() {
            let number = self.constant_index(index);
            let types = &self.module.types;
            ty = match types.kind(ty) {
                _ if position == 0 => ty,
                TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } => element,
                TypeKind::Struct { fields, .. } => {
                    let Some(field) = number.map(|it| it as u64).filter(|&it| it < fields.len() as u64) else {
                        return self.error("an index into a struct must be the constant number of a field");
                    };
                    constant = constant.wrapping_add(types.member_offset(ty, field) as i64);
                    ty = fields[field as usize];
                    continue;
                }
                _ => return self.error(format!("getelementptr cannot index into {ty}")),
            };
            let stride = types.size(ty);
            if let Some(number) = number {
                constant = constant.wrapping_add(number.wrapping_mul(stride as i64));
            } else if stride != 0 {
                let offset = self.scaled_index(index, stride, offset_type, flags)?;
                // Adding the constant later gives intermediate addresses that the input promised nothing about,
                // unless every offset is known not to be negative.
                if constant != 0 && !flags.contains(Flags::NUW) {
                    flags = Flags::empty();
                }
                pointer = self.cursor().ptr_add(pointer, offset, flags);
            }
        }
        let pointer = self.cursor().ptr_add_immediate(pointer, constant, flags);
        Ok(self.pass_through(pointer))
    }

    fn constant_index(&self, index: Value) -> Option<i64> {
        let unused = 64u32.checked_sub(self.function.ty(index).element_bits())?;
        Some((self.function.splat_bits(index)? << unused) as i64 >> unused)
    }

    /// `value`, as a vector if `shape` is one.
    fn broadcast(&mut self, value: Value, shape: Type) -> Result<Value> {
        let ty = self.function.ty(value);
        if !shape.is_vector() {
            return Ok(value);
        }
        self.charge_expansion(shape.element_count().into())?;
        Ok(if ty.is_vector() { value } else { self.splat(shape.with_element(ty), value) })
    }

    fn scaled_index(&mut self, index: Value, stride: u64, offset_type: Type, flags: Flags) -> Result<Value> {
        let index = self.broadcast(index, offset_type)?;
        let index = self.cursor().resize(Opcode::SExt, index, offset_type);
        let mut no_wrap = flags & Flags::NUW;
        no_wrap.set(Flags::NSW, flags.contains(Flags::NUSW));
        let (opcode, amount) = match stride {
            1 => return Ok(index),
            _ if stride.is_power_of_two() && stride.ilog2() < offset_type.element_bits() - 1 => {
                (Opcode::Shl, stride.ilog2().into())
            }
            _ => (Opcode::Mul, stride),
        };
        let amount = self.function.const_int(offset_type, amount);
        Ok(self.emit(opcode, offset_type, &[index, amount], no_wrap))
    }
}
