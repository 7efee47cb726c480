//! Selects what computes a value from other values: arithmetic, comparisons, conversions, vectors and aggregates.

use wavelane_ir::{Error, Function, Value};

use super::Selector;

pub(super) struct State;

impl State {
    pub fn new(_ir: &Function) -> Self {
        State
    }
}

impl Selector<'_> {
    /// Returns whether `value` is such an instruction.
    pub(super) fn select_alu(&mut self, _value: Value) -> Result<bool, Error> {
        Ok(false)
    }
}
