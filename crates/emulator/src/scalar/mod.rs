//! Scalar instructions: arithmetic, mask logic and control.

mod arithmetic;
mod control;
mod logic;

pub(crate) use arithmetic::ScalarOp;
pub(crate) use logic::{Logic, is_nonzero};
use wavelane_isa::Inst;

use crate::action::Action;
use crate::fault::Fallible;
use crate::prepare::{Place, Preparer};

pub(crate) use arithmetic::prepare as prepare_arithmetic;

pub(crate) fn prepare(preparer: &Preparer, inst: &Inst, place: &Place) -> Fallible<Action> {
    if let Some(logic) = logic::prepare(preparer, inst)? {
        return Ok(Action::Logic(logic));
    }
    control::prepare(preparer, inst, place)?.map_or_else(|| arithmetic::prepare(preparer, inst), Ok)
}
