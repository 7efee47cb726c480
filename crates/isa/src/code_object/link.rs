//! Writes a linked code object, which the runtime loads as it is.

use super::elf::{Position, Positions, SymbolTable, write_file_header, write_section_header};
use super::layout::{Contents, Layout, Part, Placed};
use super::{Program, R_AMDGPU_RELATIVE64, Relocation, RelocationKind, Visibility};
use crate::Result;
use crate::error::ensure;
use object::write::StringId;
use object::write::elf::{ProgramHeader, Rel, SectionHeader, SectionIndex, Writer};
use object::{Endianness, elf};

const PAGE: u64 = 0x1000;
const PROGRAM_HEADERS: usize = 6;
const SYMBOL_SIZE: u64 = size_of::<elf::Sym64<Endianness>>() as u64;
const RELOCATION_SIZE: u64 = size_of::<elf::Rela64<Endianness>>() as u64;
const WRITABLE: [Part; 4] = [Part::Relocated, Part::Got, Part::Data, Part::Zeroed];
const DEBUG: [Part; 3] = [Part::DebugAbbrev, Part::DebugInfo, Part::DebugLine];

impl Placed<'_> {
    /// Whether `.dynsym` lists it.
    fn is_dynamic(&self) -> bool {
        self.is_needed && !self.is_local() && (self.part.is_none() || self.visibility != Visibility::Hidden)
    }
}

impl Layout<'_> {
    /// Gives a slot to each symbol that is reached through the GOT, and points those references at the slots.
    fn build_got(&mut self) -> Result<()> {
        let mut slots = vec![None; self.symbols.len()];
        let got = self.section_symbol(Part::Got);
        for part in Part::ALL {
            for index in 0..self.sections[part as usize].relocations.len() {
                let relocation = self.sections[part as usize].relocations[index];
                if relocation.kind.uses_got() {
                    let address = Relocation { offset: 0, kind: RelocationKind::Abs64, addend: 0, ..relocation };
                    let slot = match slots[relocation.symbol.0 as usize] {
                        Some(slot) => slot,
                        None => self.append(Part::Got, &[], 8, 8, &[address])?,
                    };
                    slots[relocation.symbol.0 as usize] = Some(slot);
                    let addend = relocation.addend.wrapping_add_unsigned(slot);
                    self.sections[part as usize].relocations[index] = Relocation { symbol: got, addend, ..relocation };
                }
            }
        }
        Ok(())
    }
}

fn is_left_to_loader(part: Part, relocation: &Relocation) -> bool {
    relocation.kind.is_absolute() && part.flags() != 0
}

/// Applies the relocations that can be known now, and returns those left for the loader.
fn relocate(
    sections: &mut [Contents],
    symbols: &[Placed],
    dynamic: &[usize],
    positions: &Positions,
) -> Result<Vec<Rel>> {
    let mut left = Vec::new();
    for (part, section) in Part::ALL.into_iter().zip(sections) {
        for relocation in &section.relocations {
            let (kind, symbol) = (relocation.kind, &symbols[relocation.symbol.0 as usize]);
            let place = positions[part as usize].address + u64::from(relocation.offset);
            let value = symbol.address(positions).wrapping_add_signed(relocation.addend);
            if !is_left_to_loader(part, relocation) {
                ensure!(symbol.part.is_some(), "the symbol {:?} is not defined", symbol.name);
                let origin = if kind.is_absolute() { 0 } else { place };
                kind.patch(&mut section.bytes, relocation.offset.into(), value.wrapping_sub(origin));
            } else if kind == RelocationKind::Abs64 && symbol.part.is_some() {
                left.push(Rel { r_offset: place, r_sym: 0, r_type: R_AMDGPU_RELATIVE64, r_addend: value as i64 });
            } else {
                let number = dynamic.binary_search(&(relocation.symbol.0 as usize));
                ensure!(number.is_ok(), "a 32-bit address of {:?} needs a symbol that the loader can see", symbol.name);
                let r_sym = 1 + number.unwrap_or_default() as u32;
                left.push(Rel { r_offset: place, r_sym, r_type: kind as u32, r_addend: relocation.addend });
            }
        }
    }
    Ok(left)
}

/// Reserves the file's bytes in order, and gives each segment pages of its own in memory.
struct Placer<'a, 'w> {
    writer: &'a mut Writer<'w>,
    sections: &'a [Contents],
    positions: Positions,
    /// The current segment's address minus its offset in the file.
    shift: u64,
}

impl Placer<'_, '_> {
    fn place(&mut self, part: Part) {
        let section = &self.sections[part as usize];
        if section.alignment != 0 {
            let offset = self.writer.reserve(section.bytes.len(), section.alignment as usize);
            let address = if part.flags() == 0 { 0 } else { offset as u64 + self.shift };
            self.positions[part as usize] = Position { offset, address, ..Position::numbered(self.writer, part) };
        }
    }

    /// Returns the offset where the segment begins.
    fn begin_segment(&mut self, parts: &[Part], start_alignment: usize) -> usize {
        let alignment = parts.iter().map(|&part| self.sections[part as usize].alignment.into()).fold(PAGE, u64::max);
        self.shift = (self.shift + PAGE).next_multiple_of(alignment);
        self.writer.reserve(0, start_alignment)
    }

    /// The header of what was reserved since `start`.
    fn segment(&self, p_type: u32, p_flags: u32, start: usize, p_align: u64) -> ProgramHeader {
        let (p_offset, size) = (start as u64, (self.writer.reserved_len() - start) as u64);
        let address = p_offset + self.shift;
        ProgramHeader {
            p_type,
            p_flags,
            p_offset,
            p_vaddr: address,
            p_paddr: address,
            p_filesz: size,
            p_memsz: size,
            p_align,
        }
    }
}

/// The tables through which a loader finds symbols and relocations. They lie in the first segment, where addresses and
/// offsets are equal.
struct LoaderTables<'a> {
    symbols: Vec<(&'a Placed<'a>, StringId)>,
    symbols_index: SectionIndex,
    symbols_address: u64,
    hash_address: u64,
    strings_address: u64,
    /// The section's name, address and size, if there are any.
    relocations: Option<(StringId, u64, u64)>,
}

impl<'a> LoaderTables<'a> {
    fn reserve(
        writer: &mut Writer<'a>,
        symbols: impl Iterator<Item = &'a Placed<'a>>,
        relocation_count: usize,
    ) -> Self {
        writer.require_dynstr();
        writer.reserve_null_dynamic_symbol_index();
        let add = |symbol: &'a Placed| {
            writer.reserve_dynamic_symbol_index();
            (symbol, writer.add_dynamic_string(symbol.name.as_bytes()))
        };
        let symbols: Vec<_> = symbols.map(add).collect();
        let (symbols_index, symbols_address) = (writer.reserve_dynsym_section_index(), writer.reserve_dynsym() as u64);
        writer.reserve_hash_section_index();
        let hash_address = writer.reserve_hash(symbols.len() as u32 + 1, symbols.len() as u32 + 1) as u64;
        writer.reserve_dynstr_section_index();
        let strings_address = writer.reserve_dynstr() as u64;
        let relocations = (relocation_count > 0).then(|| {
            writer.reserve_section_index();
            let address = writer.reserve_relocations(relocation_count, true) as u64;
            (writer.add_section_name(b".rela.dyn"), address, RELOCATION_SIZE * relocation_count as u64)
        });
        LoaderTables { symbols, symbols_index, symbols_address, hash_address, strings_address, relocations }
    }

    /// The contents of `.dynamic`.
    fn tags(&self, writer: &mut Writer) -> Vec<(u32, u64)> {
        let mut tags = Vec::new();
        if let Some((_, address, size)) = self.relocations {
            tags.extend([(elf::DT_RELA, address), (elf::DT_RELASZ, size), (elf::DT_RELAENT, RELOCATION_SIZE)]);
        }
        tags.extend([(elf::DT_SYMTAB, self.symbols_address), (elf::DT_SYMENT, SYMBOL_SIZE)]);
        tags.extend([(elf::DT_STRTAB, self.strings_address), (elf::DT_STRSZ, writer.dynstr_len() as u64)]);
        tags.extend([(elf::DT_HASH, self.hash_address), (elf::DT_NULL, 0)]);
        tags
    }

    fn write(&self, writer: &mut Writer, relocations: &[Rel], positions: &Positions) {
        writer.write_null_dynamic_symbol();
        for &(symbol, name) in &self.symbols {
            writer.write_dynamic_symbol(&symbol.to_elf(Some(name), positions));
        }
        let count = self.symbols.len() as u32 + 1;
        let hash = |number: u32| Some(elf::hash(self.symbols[number.checked_sub(1)? as usize].0.name.as_bytes()));
        writer.write_hash(count, count, hash);
        writer.write_dynstr();
        for relocation in relocations {
            writer.write_align_relocation();
            writer.write_relocation(true, relocation);
        }
    }

    fn write_headers(&self, writer: &mut Writer) {
        writer.write_dynsym_section_header(self.symbols_address, 1);
        writer.write_hash_section_header(self.hash_address);
        writer.write_dynstr_section_header(self.strings_address);
        if let Some((name, address, size)) = self.relocations {
            writer.write_section_header(&SectionHeader {
                name: Some(name),
                sh_type: elf::SHT_RELA,
                sh_flags: elf::SHF_ALLOC.into(),
                sh_addr: address,
                sh_offset: address,
                sh_size: size,
                sh_link: self.symbols_index.0,
                sh_info: 0,
                sh_addralign: 8,
                sh_entsize: RELOCATION_SIZE,
            });
        }
    }
}

/// Where everything before the symbol table lies.
struct Plan<'a> {
    positions: Positions,
    tables: LoaderTables<'a>,
    tags: Vec<(u32, u64)>,
    tags_address: u64,
    segments: [ProgramHeader; PROGRAM_HEADERS],
}

impl<'a> Plan<'a> {
    fn reserve(writer: &mut Writer<'a>, sections: &[Contents], dynamic: impl Iterator<Item = &'a Placed<'a>>) -> Self {
        const READ_WRITE: u32 = elf::PF_R | elf::PF_W;
        let left_in = |part: Part| {
            sections[part as usize].relocations.iter().filter(|each| is_left_to_loader(part, each)).count()
        };
        writer.reserve_file_header();
        writer.reserve_null_section_index();
        let start = writer.reserved_len();
        writer.reserve_program_headers(PROGRAM_HEADERS as u32);
        let mut placer = Placer { writer, sections, positions: Positions::default(), shift: 0 };
        let headers = placer.segment(elf::PT_PHDR, elf::PF_R, start, 8);
        placer.place(Part::Note);
        let note = placer.segment(elf::PT_NOTE, elf::PF_R, placer.positions[Part::Note as usize].offset, 4);
        let tables = LoaderTables::reserve(placer.writer, dynamic, Part::ALL.into_iter().map(left_in).sum());
        placer.place(Part::ReadOnly);
        let read_only = placer.segment(elf::PT_LOAD, elf::PF_R, 0, PAGE);

        let start = placer.begin_segment(&[Part::Text], sections[Part::Text as usize].alignment as usize);
        placer.place(Part::Text);
        let code = placer.segment(elf::PT_LOAD, elf::PF_R | elf::PF_X, start, PAGE);

        let start = placer.begin_segment(&WRITABLE, 8);
        let tags = tables.tags(placer.writer);
        placer.writer.reserve_dynamic_section_index();
        placer.writer.reserve_dynamic(tags.len());
        let dynamic = placer.segment(elf::PT_DYNAMIC, READ_WRITE, start, 8);
        WRITABLE.into_iter().for_each(|part| placer.place(part));
        let mut data = placer.segment(elf::PT_LOAD, READ_WRITE, start, PAGE);
        data.p_memsz += sections[Part::Zeroed as usize].size;

        DEBUG.into_iter().for_each(|part| placer.place(part));
        let tags_address = dynamic.p_vaddr;
        Plan {
            positions: placer.positions,
            tables,
            tags,
            tags_address,
            segments: [headers, read_only, code, data, dynamic, note],
        }
    }

    /// Those of `parts` that the file has.
    fn present(&self, parts: &[Part]) -> impl Iterator<Item = (Part, Position)> {
        parts.iter().map(|&part| (part, self.positions[part as usize])).filter(|(_, position)| position.index.is_some())
    }

    fn write(&self, writer: &mut Writer, sections: &[Contents], relocations: &[Rel]) {
        let write_parts = |writer: &mut Writer, parts: &[Part]| {
            for (part, position) in self.present(parts) {
                writer.pad_until(position.offset);
                writer.write(&sections[part as usize].bytes);
            }
        };
        writer.write_align_program_headers();
        self.segments.iter().for_each(|segment| writer.write_program_header(segment));
        write_parts(writer, &[Part::Note]);
        self.tables.write(writer, relocations, &self.positions);
        write_parts(writer, &[Part::ReadOnly, Part::Text]);
        writer.write_align_dynamic();
        self.tags.iter().for_each(|&(tag, value)| writer.write_dynamic(tag, value));
        write_parts(writer, &WRITABLE);
        write_parts(writer, &DEBUG);
    }

    fn write_headers(&self, writer: &mut Writer, sections: &[Contents]) {
        let write_parts = |writer: &mut Writer, parts: &[Part]| {
            for (part, position) in self.present(parts) {
                let section = &sections[part as usize];
                write_section_header(writer, part, section.size, section.alignment, position);
            }
        };
        writer.write_null_section_header();
        write_parts(writer, &[Part::Note]);
        self.tables.write_headers(writer);
        write_parts(writer, &[Part::ReadOnly, Part::Text]);
        writer.write_dynamic_section_header(self.tags_address);
        write_parts(writer, &WRITABLE);
        write_parts(writer, &DEBUG);
    }
}

impl Program {
    /// A linked code object. Only symbols reached through the GOT or from data may be left undefined.
    pub fn to_hsaco(&self) -> Result<Vec<u8>> {
        let mut layout = Layout::new(self)?;
        layout.build_got()?;
        let Layout { mut sections, mut symbols } = layout;
        symbols.iter_mut().for_each(|symbol| symbol.is_needed &= symbol.kind != elf::STT_SECTION);
        let dynamic: Vec<_> = (0..symbols.len()).filter(|&index| symbols[index].is_dynamic()).collect();

        let mut file = Vec::new();
        let mut writer = Writer::new(Endianness::Little, true, &mut file);
        let plan = Plan::reserve(&mut writer, &sections, dynamic.iter().map(|&index| &symbols[index]));
        let table = SymbolTable::reserve(&mut writer, &symbols, &plan.positions);
        let relocations = relocate(&mut sections, &symbols, &dynamic, &plan.positions)?;
        write_file_header(&mut writer, self, elf::ET_DYN)?;
        plan.write(&mut writer, &sections, &relocations);
        table.write(&mut writer, &symbols, &plan.positions);
        plan.write_headers(&mut writer, &sections);
        table.write_headers(&mut writer);
        Ok(file)
    }
}
