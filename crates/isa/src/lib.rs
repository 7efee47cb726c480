//! AMD GPU processors, instructions and code objects.
//!
//! A [`Target`] says what a GPU is. An [`Inst`] is an [`Op`] with operands, laid out the same way on every generation.
//! [`encode`] and [`decode`] go between instructions and bytes, [`print()`] and [`parse`] between instructions and text,
//! and [`validate`] applies the operand rules. [`code_object`] reads and writes the files that the runtime loads.
//!
//! ```
//! use wavelane_isa::{Inst, Op, Operand, Target, assemble, encode, print};
//!
//! let target = Target::parse("gfx942")?;
//! let add = Inst::new(Op::v_add_nc_u32, &[Operand::vgpr(0, 1)], &[Operand::int(-1), Operand::vgpr(1, 1)]);
//! assert_eq!(print(target, &add).to_string(), "v_add_u32_e32 v0, -1, v1");
//!
//! let mut code = Vec::new();
//! encode(target, &add, &mut code)?;
//! assert_eq!(code, assemble(target, "v_add_u32 v0, -1, v1")?);
//! # Ok::<(), wavelane_isa::Error>(())
//! ```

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
