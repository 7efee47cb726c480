//! Selects what reaches beyond a lane's registers: memory, inputs, calls, other lanes and special units.

use wavelane_ir::{Error, Function, Opcode, Value};
use wavelane_isa::Op;

use super::{Dwords, Selector};
use crate::Context;

pub(super) struct State;

impl State {
    pub fn new(_context: &Context, _ir: &Function) -> Self {
        State
    }
}

impl Selector<'_> {
    /// Defines the arguments.
    pub(super) fn select_entry(&mut self) -> Result<(), Error> {
        Ok(())
    }

    /// Fills the exit node, which all returns reach. A callable function has its entry EXEC again there.
    pub(super) fn select_exit(&mut self) -> Result<(), Error> {
        self.emit(Op::s_endpgm, &[]);
        Ok(())
    }

    /// Returns whether `value` is such an instruction. `ret` emits no branch: it only passes its result to the exit node.
    pub(super) fn select_system(&mut self, value: Value) -> Result<bool, Error> {
        Ok(self.ir.opcode(value) == Opcode::Ret)
    }

    pub(super) fn global_address(&mut self, _value: Value) -> Dwords {
        Dwords::new()
    }
}
