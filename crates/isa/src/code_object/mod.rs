//! HSA code objects: [`Program`] is written, and [`CodeObject`] is read.

mod assembly;
mod descriptor;
mod disassembly;
mod elf;
mod layout;
mod line_reader;
mod line_writer;
mod link;
mod loaded;
mod metadata;
mod program;
mod read;
mod value;

pub use descriptor::{EntryState, KernelDescriptor, UserSgprs};
pub use line_reader::{LineTable, SourceLocation};
pub use loaded::{CodeObject, FunctionInfo, KernelInfo, LoadRelocation, LoadValue, Section, VariableInfo};
pub use metadata::{Access, Argument, ArgumentKind, ArgumentSpace, KernelMetadata};
pub use program::{
    Binding, Data, Definition, Function, Kernel, LineRow, Program, Relocation, RelocationKind, SourceFile, Symbol,
    SymbolId, Visibility,
};

const OS_ABI_HSA: u8 = 64;
const NOTE_OWNER: &str = "AMDGPU";
const NOTE_TYPE: u32 = 32;
/// The image's base plus the addend.
const R_AMDGPU_RELATIVE64: u32 = 13;
