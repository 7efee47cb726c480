//! AMD GPU processors, instructions and code objects.
//!
//! A [`Target`] says what a GPU is. An [`Inst`] is an [`Op`] with operands, laid out the same way on every generation.

pub mod code_object;
mod constant;
pub mod counters;
mod encoding;
mod error;
pub mod hazards;
mod inst;
mod legality;
mod modifiers;
mod op;
mod reg;
mod target;
mod text;

pub use constant::{Constant, is_inline, literal_word};
pub use encoding::{Decoded, decode, decode_all, encode, encode_all, encode_dual, encoded_size, fits_short_form};
pub use error::{Error, Result};
pub use inst::{Form, Inst, Operand};
pub use legality::{can_dual_issue, constant_bus_uses, validate, validate_dual};
pub use modifiers::{Cache, Dpp, Dpp8, DppControl, InstFlags, Mfma, Modifiers, Omod, Sdwa, SdwaSelect, SdwaUnused};
pub use op::{Abilities, Accepts, Format, Implicit, Op, OpFlags, OpInfo, OperandInfo, OperandType, Unit};
pub use reg::{Reg, RegRange};
pub use target::{Features, Generation, InstructionSet, PROCESSORS, Processor, Setting, Target};
pub use text::{Assembly, Printed, assemble, parse, print};
