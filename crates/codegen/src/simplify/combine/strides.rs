//! Strength reduction in straight-line code: `(i + 2) * stride + x` is `stride` more than `(i + 1) * stride + x`.

use rustc_hash::FxHashMap;
use wavelane_ir::{Block, Flags, Opcode, Type, Value};

use super::Combiner;

/// `(index + step) * stride`, plus `addend` if there is one, for any constant step.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Family {
    index: Value,
    stride: Value,
    addend: Option<Value>,
}

#[derive(Default)]
pub(super) struct Strides {
    /// For each product, its family and step.
    products: FxHashMap<Value, (Family, i64)>,
    /// The latest member of each family, with its block and step.
    latest: FxHashMap<Family, (Value, Block, i64)>,
}

impl Combiner<'_> {
    /// Returns what replaces a product or sum of two variables, if that follows from an earlier one. Otherwise `place`
    /// decides.
    #[inline]
    pub fn reduce_strength(&mut self, instruction: Value, place: impl FnOnce(&mut Self, Value) -> Value) -> Value {
        let member = match self.function.opcode(instruction) {
            Opcode::Mul => self.as_product(instruction),
            Opcode::Add if !self.strides.products.is_empty() => self.as_sum(instruction),
            _ => None,
        };
        let Some((family, step)) = member else { return place(self, instruction) };
        let result = self.after_latest(family, step).unwrap_or_else(|| place(self, instruction));
        self.strides.latest.insert(family, (result, self.block, step));
        if family.addend.is_none() {
            self.strides.products.insert(result, (family, step));
        }
        result
    }

    fn as_product(&self, product: Value) -> Option<(Family, i64)> {
        let (function, (left, right)) = (&*self.function, self.pair(product));
        if !matches!(function.ty(product), Type::I32 | Type::I64) || function.is_constant(right) {
            return None;
        }
        let stepped = |factor: Value, stride: Value| {
            let is_sum = function.opcode(factor) == Opcode::Add || function.flags(factor).contains(Flags::DISJOINT);
            let (index, step) = is_sum.then(|| self.pair(factor))?;
            Some((Family { index, stride, addend: None }, function.signed_int_value(step)?))
        };
        // Without a constant, either factor may be the index. A stride is usually defined first.
        let plain = (Family { index: left.max(right), stride: left.min(right), addend: None }, 0);
        stepped(left.max(right), left.min(right)).or_else(|| stepped(left.min(right), left.max(right))).or(Some(plain))
    }

    fn as_sum(&self, sum: Value) -> Option<(Family, i64)> {
        let (left, right) = self.pair(sum);
        let with = |product: Value, addend: Value| {
            let &(family, step) = self.strides.products.get(&product)?;
            Some((Family { addend: Some(addend), ..family }, step))
        };
        with(left, right).or_else(|| with(right, left))
    }

    fn after_latest(&mut self, family: Family, step: i64) -> Option<Value> {
        let &(earlier, block, earlier_step) = self.strides.latest.get(&family)?;
        let distance = step
            .checked_sub(earlier_step)
            .filter(|distance| distance.unsigned_abs().is_power_of_two() && block == self.block)?;
        let change = self.scaled(family.stride, distance.unsigned_abs(), Flags::empty());
        Some(self.binary(if distance < 0 { Opcode::Sub } else { Opcode::Add }, earlier, change, Flags::empty()))
    }
}
