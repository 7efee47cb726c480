//! A program as the compiler hands it to the writers.

use super::{KernelDescriptor, KernelMetadata};
use crate::Target;

/// Functions and data for one target. [`Program::to_hsaco`], [`Program::to_object`] and [`Program::to_assembly`]
/// write it; each gives the same bytes for the same program.
#[derive(Clone, Debug)]
pub struct Program {
    pub target: Target,
    /// The code object version: 4, 5 or 6. Generic targets need 6.
    pub version: u8,
    /// In the order of their placement. Names are unique.
    pub symbols: Vec<Symbol>,
    /// The source files that [`LineRow::file`] counts. With none, no line table is written.
    pub files: Vec<SourceFile>,
    pub printf_formats: Vec<String>,
}

/// An index into [`Program::symbols`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct SymbolId(pub u32);

#[derive(Clone, Debug)]
pub struct Symbol {
    pub name: String,
    pub binding: Binding,
    pub visibility: Visibility,
    pub definition: Definition,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Binding {
    Local,
    Global,
    Weak,
}

/// Other code objects see `Default` and `Protected` symbols. A kernel is written as `Protected` rather than `Default`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Visibility {
    Default,
    Hidden,
    Protected,
}

#[derive(Clone, Debug)]
pub enum Definition {
    /// Left to the linker or the loader; written only if a relocation names it.
    Undefined,
    Function(Function),
    Data(Data),
    /// Another name for a function or data symbol.
    Alias(SymbolId),
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub code: Vec<u8>,
    /// In bytes. The writers raise it to 4, and a kernel's to 256.
    pub alignment: u32,
    /// In order of offset; each is at an instruction's literal.
    pub relocations: Vec<Relocation>,
    /// In order of offset.
    pub lines: Vec<LineRow>,
    pub kernel: Option<Box<Kernel>>,
    /// The wave size, if it is not the program's or the kernel descriptor's. Assembly text depends on it.
    pub wave_size: Option<u32>,
}

/// What makes a function launchable.
#[derive(Clone, Debug)]
pub struct Kernel {
    pub descriptor: KernelDescriptor,
    pub metadata: KernelMetadata,
}

#[derive(Clone, Debug, Default)]
pub struct Data {
    /// The first bytes; the rest, up to `size`, are zero.
    pub bytes: Vec<u8>,
    pub size: u64,
    /// In bytes.
    pub alignment: u32,
    pub writable: bool,
    /// In order of offset.
    pub relocations: Vec<Relocation>,
}

/// A place that receives a symbol's address.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Relocation {
    /// From the start of the function or data.
    pub offset: u32,
    pub kind: RelocationKind,
    pub symbol: SymbolId,
    pub addend: i64,
}

/// The values are ELF's. A relative kind subtracts the place's own address; a `Got` kind takes the address of a slot
/// that holds the symbol's. In a linked code object, a relative kind needs a defined symbol.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum RelocationKind {
    Abs32Lo = 1,
    Abs32Hi = 2,
    Abs64 = 3,
    Rel32 = 4,
    Rel64 = 5,
    Abs32 = 6,
    GotRel32 = 7,
    GotRel32Lo = 8,
    GotRel32Hi = 9,
    Rel32Lo = 10,
    Rel32Hi = 11,
}

/// From `offset` in its function on, code comes from this place. Line 0 is no place.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct LineRow {
    pub offset: u32,
    pub file: u32,
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct SourceFile {
    pub directory: String,
    pub name: String,
}

impl Program {
    /// An empty program of code object version 6.
    pub fn new(target: Target) -> Program {
        Program { target, version: 6, symbols: Vec::new(), files: Vec::new(), printf_formats: Vec::new() }
    }

    pub fn add(&mut self, symbol: Symbol) -> SymbolId {
        self.symbols.push(symbol);
        SymbolId(self.symbols.len() as u32 - 1)
    }

    pub fn symbol(&self, id: SymbolId) -> &Symbol {
        &self.symbols[id.0 as usize]
    }

    pub fn functions(&self) -> impl Iterator<Item = (SymbolId, &Function)> {
        self.symbols.iter().zip(0..).filter_map(|(symbol, index)| match &symbol.definition {
            Definition::Function(function) => Some((SymbolId(index), function)),
            _ => None,
        })
    }

    pub fn kernels(&self) -> impl Iterator<Item = (SymbolId, &Kernel)> {
        self.functions().filter_map(|(id, function)| Some((id, function.kernel.as_deref()?)))
    }
}

impl Symbol {
    /// A symbol that other code objects can see but not replace.
    pub fn protected(name: impl Into<String>, definition: Definition) -> Symbol {
        Symbol { name: name.into(), binding: Binding::Global, visibility: Visibility::Protected, definition }
    }

    pub fn local(name: impl Into<String>, definition: Definition) -> Symbol {
        Symbol { name: name.into(), binding: Binding::Local, visibility: Visibility::Default, definition }
    }
}

impl Kernel {
    /// Completes `metadata` with the names, segment sizes and modes. Register counts that it leaves at zero become
    /// the descriptor's.
    pub fn new(target: Target, name: &str, descriptor: KernelDescriptor, metadata: KernelMetadata) -> Kernel {
        let or = |given: u32, default: u32| if given == 0 { default } else { given };
        let metadata = KernelMetadata {
            name: name.into(),
            symbol: format!("{name}.kd"),
            lds_bytes: descriptor.lds_bytes,
            scratch_bytes: descriptor.scratch_bytes,
            kernarg_bytes: descriptor.kernarg_bytes,
            kernarg_align: metadata.kernarg_align.max(4),
            max_group_size: or(metadata.max_group_size, Target::MAX_GROUP_SIZE),
            sgpr_count: or(metadata.sgpr_count, descriptor.sgprs),
            vgpr_count: or(metadata.vgpr_count, descriptor.vgprs),
            agpr_count: target.has_agprs().then_some(metadata.agpr_count.unwrap_or(0)),
            dynamic_stack: descriptor.dynamic_stack,
            wave_size: if descriptor.wave32 { 32 } else { 64 },
            wgp_mode: target.is_rdna().then_some(descriptor.wgp_mode.into()),
            ..metadata
        };
        Kernel { descriptor, metadata }
    }
}

impl RelocationKind {
    pub(super) fn from_elf(number: u32) -> Option<RelocationKind> {
        use RelocationKind::*;
        let all = [Abs32Lo, Abs32Hi, Abs64, Rel32, Rel64, Abs32, GotRel32, GotRel32Lo, GotRel32Hi, Rel32Lo, Rel32Hi];
        all.into_iter().find(|&kind| kind as u32 == number)
    }

    /// The bytes of the place.
    pub fn size(self) -> usize {
        if matches!(self, Self::Abs64 | Self::Rel64) { 8 } else { 4 }
    }

    pub fn is_absolute(self) -> bool {
        matches!(self, Self::Abs32Lo | Self::Abs32Hi | Self::Abs64 | Self::Abs32)
    }

    pub fn uses_got(self) -> bool {
        matches!(self, Self::GotRel32 | Self::GotRel32Lo | Self::GotRel32Hi)
    }

    /// Stores this kind's part of `value` at `offset`, unless that is out of bounds.
    pub(super) fn patch(self, bytes: &mut [u8], offset: u64, value: u64) -> Option<()> {
        let value = if matches!(self, Self::Abs32Hi | Self::GotRel32Hi | Self::Rel32Hi) { value >> 32 } else { value };
        let place = bytes.get_mut(usize::try_from(offset).ok()?..)?.get_mut(..self.size())?;
        place.copy_from_slice(&value.to_le_bytes()[..self.size()]);
        Some(())
    }

    /// What follows the symbol in assembly.
    pub(crate) fn suffix(self) -> &'static str {
        match self {
            Self::Abs64 | Self::Abs32 => "",
            Self::Abs32Lo => "@abs32@lo",
            Self::Abs32Hi => "@abs32@hi",
            Self::Rel32 => "@rel32",
            Self::Rel64 => "@rel64",
            Self::GotRel32 => "@gotpcrel",
            Self::GotRel32Lo => "@gotpcrel32@lo",
            Self::GotRel32Hi => "@gotpcrel32@hi",
            Self::Rel32Lo => "@rel32@lo",
            Self::Rel32Hi => "@rel32@hi",
        }
    }
}
