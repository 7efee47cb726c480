//! Instructions that only move scalars about.

use wavelane_ir::{Function, Opcode, Value};

use super::Step;
use crate::bits::{Cell, lanes};
use crate::memory::{Region, pieces};
use crate::plan::{member_row, row_count};

impl Step<'_, '_> {
    /// Runs the instruction if it is one of these.
    pub(super) fn rearrange(&mut self, opcode: Opcode) -> bool {
        match opcode {
            // Sequential consistency is all that the interpreter has.
            Opcode::Fence => {}
            // The value that `freeze` picks is the compiler's choice, so it stays undefined for a comparison.
            Opcode::Freeze => self.copy(self.operands()[0]),
            Opcode::Select => self.select(),
            Opcode::Bitcast => self.bitcast(),
            Opcode::ExtractElement => self.extract_element(),
            Opcode::InsertElement => self.insert_element(),
            Opcode::ShuffleVector => self.shuffle(),
            Opcode::ExtractValue => {
                let member = self.operand_row(0) + self.path_row();
                self.set_result(|step, index, lane| step.get(member + index, lane));
            }
            Opcode::InsertValue => {
                let (whole, start, member) = (self.operand_row(0), self.path_row(), self.rows(self.operands()[1]));
                self.set_result(|step, index, lane| match index.checked_sub(start).filter(|&it| it < member.len()) {
                    Some(inner) => step.get(member.start + inner, lane),
                    None => step.get(whole + index, lane),
                });
            }
            _ => return false,
        }
        true
    }

    fn select(&mut self) {
        let [condition, if_true, if_false] = [0, 1, 2].map(|index| self.operand_row(index));
        let limbs = self.operand_type(0).is_vector().then(|| self.elements(self.instruction).limbs);
        let widths = pieces(&self.dispatch.module.types, self.ty());
        self.set_result(|step, index, lane| {
            let condition = step.get(condition + limbs.map_or(0, |limbs| index / limbs), lane);
            let chosen = step.get(if condition.value != 0 { if_true } else { if_false } + index, lane);
            chosen.poisoned_if(!condition.is_defined()).truncated(widths[index].width)
        });
    }

    fn bitcast(&mut self) {
        let (types, source) = (&self.dispatch.module.types, self.operands()[0]);
        if self.function.ty(source).element_bits() == self.ty().element_bits() {
            return self.copy(source);
        }
        let (from, to) = (pieces(types, self.function.ty(source)), pieces(types, self.ty()));
        let mut region = Region::new(vec![0; types.store_size(self.ty()) as usize]);
        for lane in lanes(self.active) {
            for (row, piece) in (self.row(source)..).zip(&from) {
                region.write(piece.position, piece.width, self.get(row, lane));
            }
            for (row, piece) in (self.result_row()..).zip(&to) {
                self.set(row, lane, region.read(piece.position, piece.width));
            }
        }
    }

    /// The index into the vector operand, unless it is undefined or out of range.
    fn element_index(&self, index: Value, lane: usize) -> Option<usize> {
        let mut limbs = self.rows(index).map(|row| self.get(row, lane));
        let low =
            limbs.next().filter(|low| low.is_defined() && low.value < self.operand_type(0).element_count().into());
        low.filter(|_| limbs.all(|limb| limb == Cell::default())).map(|low| low.value as usize)
    }

    /// Poison for row `index` of a scalar or vector result.
    fn poison(&self, index: usize) -> Cell {
        let width = self.ty().element_bits();
        Cell::poison().truncated((width - index as u32 % width.div_ceil(64) * 64).min(64))
    }

    fn extract_element(&mut self) {
        let (vector, index) = (self.elements(self.operands()[0]), self.operands()[1]);
        self.set_result(|step, limb, lane| match step.element_index(index, lane) {
            Some(element) => step.get(vector.first + element * vector.limbs + limb, lane),
            None => step.poison(limb),
        });
    }

    fn insert_element(&mut self) {
        let (vector, element) = (self.elements(self.operands()[0]), self.operand_row(1));
        self.copy(self.operands()[0]);
        let result = self.rows(self.instruction);
        for lane in lanes(self.active) {
            match self.element_index(self.operands()[2], lane) {
                Some(index) => (0..vector.limbs).for_each(|limb| {
                    self.set(result.start + index * vector.limbs + limb, lane, self.get(element + limb, lane));
                }),
                None => result.clone().for_each(|row| self.set(row, lane, self.poison(row - result.start))),
            }
        }
    }

    fn shuffle(&mut self) {
        let (mask, length) = (self.function.indices(self.instruction), self.operand_type(0).element_count());
        let (sources, limbs) = ([self.operand_row(0), self.operand_row(1)], self.elements(self.instruction).limbs);
        for (index, row) in self.rows(self.instruction).enumerate() {
            match mask[index / limbs] {
                Function::POISON_INDEX => self.fill(row, self.poison(index)),
                element => {
                    let source = sources[(element / length) as usize] + (element % length) as usize * limbs;
                    self.set_each(row, |step, lane| step.get(source + index % limbs, lane));
                }
            }
        }
    }

    /// How many rows of the aggregate operand come before the member that the instruction names.
    fn path_row(&self) -> usize {
        let types = &self.dispatch.module.types;
        let (mut ty, mut row) = (self.operand_type(0), 0);
        for &index in self.function.indices(self.instruction) {
            row += member_row(types, ty, index.into());
            ty = types.member_type(ty, index.into());
        }
        debug_assert!(row + row_count(types, ty) <= row_count(types, self.operand_type(0)));
        row
    }
}
