//! AMD GPU processors, instructions and code objects.
//!
//! A [`Target`] says what a GPU is. An [`Inst`] is an [`Op`] with operands, laid out the same way on every generation.

pub mod code_object;
mod constant;
pub mod counters;
mod error;
pub mod hazards;
mod inst;
mod modifiers;
mod op;
mod reg;
mod target;

pub use constant::{Constant, is_inline, literal_word};
pub use error::{Error, Result};
pub use inst::{Form, Inst, Operand};
pub use modifiers::{Cache, Dpp, Dpp8, DppControl, InstFlags, Mfma, Modifiers, Omod, Sdwa, SdwaSelect, SdwaUnused};
pub use op::{Abilities, Accepts, Format, Implicit, Op, OpFlags, OpInfo, OperandInfo, OperandType, Unit};
pub use reg::{Reg, RegRange};
pub use target::{Features, Generation, InstructionSet, PROCESSORS, Processor, Setting, Target};
