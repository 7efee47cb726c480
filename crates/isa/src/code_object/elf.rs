//! What the relocatable and the linked file have in common, and the relocatable one.

use super::layout::{Layout, Part, Placed};
use super::{Binding, OS_ABI_HSA, Program, Visibility};
use crate::{Error, Result};
use object::write::StringId;
use object::write::elf::{FileHeader, Rel, SectionHeader, SectionIndex, Sym, Writer};
use object::{Endianness, elf};

/// Where a section lies in the file and in memory.
#[derive(Clone, Copy, Default)]
pub(super) struct Position {
    pub index: Option<SectionIndex>,
    pub name: Option<StringId>,
    pub offset: usize,
    pub address: u64,
}

/// Indexed by [`Part`].
pub(super) type Positions = [Position; Part::ALL.len()];

pub(super) fn write_file_header(writer: &mut Writer, program: &Program, e_type: u16) -> Result<()> {
    let (os_abi, abi_version, e_flags) = (OS_ABI_HSA, program.version - 2, program.target.elf_flags());
    let header = FileHeader { os_abi, abi_version, e_type, e_machine: elf::EM_AMDGPU, e_entry: 0, e_flags };
    writer.write_file_header(&header).map_err(|error| Error::new(format!("cannot write the ELF file: {error}")))
}

impl Position {
    pub fn numbered(writer: &mut Writer, part: Part) -> Position {
        let name = Some(writer.add_section_name(part.name().as_bytes()));
        Position { index: Some(writer.reserve_section_index()), name, ..Position::default() }
    }
}

impl Placed<'_> {
    pub fn address(&self, positions: &Positions) -> u64 {
        self.part.map_or(0, |part| positions[part as usize].address + self.offset)
    }

    pub fn to_elf(&self, name: Option<StringId>, positions: &Positions) -> Sym {
        let binding = match self.binding {
            Binding::Local if self.part.is_some() => elf::STB_LOCAL,
            Binding::Local | Binding::Global => elf::STB_GLOBAL,
            Binding::Weak => elf::STB_WEAK,
        };
        let st_other = match self.visibility {
            Visibility::Default => elf::STV_DEFAULT,
            Visibility::Hidden => elf::STV_HIDDEN,
            Visibility::Protected => elf::STV_PROTECTED,
        };
        let section = self.part.and_then(|part| positions[part as usize].index);
        let (st_value, st_size) = (self.address(positions), self.size);
        Sym { name, section, st_info: binding << 4 | self.kind, st_other, st_shndx: elf::SHN_UNDEF, st_value, st_size }
    }

    pub fn is_local(&self) -> bool {
        self.binding == Binding::Local && self.part.is_some()
    }
}

/// The `.symtab` section with its strings, and the section names, which end both kinds of file.
pub(super) struct SymbolTable {
    /// Indices into [`Layout::symbols`], local symbols first, each with its name.
    entries: Vec<(usize, Option<StringId>)>,
    locals: u32,
    pub index: SectionIndex,
}

impl SymbolTable {
    pub fn reserve<'a>(writer: &mut Writer<'a>, symbols: &'a [Placed], positions: &Positions) -> SymbolTable {
        let mut order: Vec<_> = (0..symbols.len()).filter(|&index| symbols[index].is_needed).collect();
        order.sort_by_key(|&index| !symbols[index].is_local());
        let locals = 1 + order.partition_point(|&index| symbols[index].is_local()) as u32;
        writer.reserve_null_symbol_index();
        let entry = |index: usize| {
            let symbol = &symbols[index];
            writer.reserve_symbol_index(symbol.part.and_then(|part| positions[part as usize].index));
            (index, (!symbol.name.is_empty()).then(|| writer.add_string(symbol.name.as_bytes())))
        };
        let entries = order.into_iter().map(entry).collect();
        let index = writer.reserve_symtab_section_index();
        writer.reserve_strtab_section_index();
        writer.reserve_shstrtab_section_index();
        writer.reserve_symtab();
        writer.reserve_strtab();
        writer.reserve_shstrtab();
        writer.reserve_section_headers();
        SymbolTable { entries, locals, index }
    }

    pub fn write(&self, writer: &mut Writer, symbols: &[Placed], positions: &Positions) {
        writer.write_null_symbol();
        for &(index, name) in &self.entries {
            writer.write_symbol(&symbols[index].to_elf(name, positions));
        }
        writer.write_strtab();
        writer.write_shstrtab();
    }

    pub fn write_headers(&self, writer: &mut Writer) {
        writer.write_symtab_section_header(self.locals);
        writer.write_strtab_section_header();
        writer.write_shstrtab_section_header();
    }
}

pub(super) fn write_section_header(writer: &mut Writer, part: Part, size: u64, alignment: u32, position: Position) {
    writer.write_section_header(&SectionHeader {
        name: position.name,
        sh_type: match part {
            Part::Note => elf::SHT_NOTE,
            Part::Zeroed => elf::SHT_NOBITS,
            _ => elf::SHT_PROGBITS,
        },
        sh_flags: part.flags().into(),
        sh_addr: position.address,
        sh_offset: position.offset as u64,
        sh_size: size,
        sh_link: 0,
        sh_info: 0,
        sh_addralign: alignment.into(),
        sh_entsize: 0,
    });
}

impl Program {
    /// A relocatable ELF file, for `ld.lld -shared`.
    pub fn to_object(&self) -> Result<Vec<u8>> {
        let layout = Layout::new(self)?;
        let mut file = Vec::new();
        let mut writer = Writer::new(Endianness::Little, true, &mut file);
        let mut positions = Positions::default();
        writer.reserve_file_header();
        writer.reserve_null_section_index();
        for part in layout.parts() {
            let section = &layout.sections[part as usize];
            let offset = writer.reserve(section.bytes.len(), section.alignment as usize);
            positions[part as usize] = Position { offset, ..Position::numbered(&mut writer, part) };
        }
        let mut relocated = Vec::new();
        for part in layout.parts().filter(|&part| !layout.sections[part as usize].relocations.is_empty()) {
            let relocations = &layout.sections[part as usize].relocations;
            writer.reserve_section_index();
            let name = writer.add_section_name(part.relocations_name().as_bytes());
            relocated.push((part, relocations, name, writer.reserve_relocations(relocations.len(), true)));
        }
        let table = SymbolTable::reserve(&mut writer, &layout.symbols, &positions);
        let mut numbers = vec![0; layout.symbols.len()];
        for (&(index, _), number) in table.entries.iter().zip(1..) {
            numbers[index] = number;
        }

        write_file_header(&mut writer, self, elf::ET_REL)?;
        for part in layout.parts() {
            writer.pad_until(positions[part as usize].offset);
            writer.write(&layout.sections[part as usize].bytes);
        }
        for relocation in relocated.iter().flat_map(|(_, relocations, ..)| *relocations) {
            let (r_sym, r_type) = (numbers[relocation.symbol.0 as usize], relocation.kind as u32);
            writer.write_align_relocation();
            writer.write_relocation(
                true,
                &Rel { r_offset: relocation.offset.into(), r_sym, r_type, r_addend: relocation.addend },
            );
        }
        table.write(&mut writer, &layout.symbols, &positions);
        writer.write_null_section_header();
        for part in layout.parts() {
            let section = &layout.sections[part as usize];
            write_section_header(&mut writer, part, section.size, section.alignment, positions[part as usize]);
        }
        for (part, relocations, name, offset) in relocated {
            let section = positions[part as usize].index.unwrap_or_default();
            writer.write_relocation_section_header(name, section, table.index, offset, relocations.len(), true);
        }
        table.write_headers(&mut writer);
        Ok(file)
    }
}
