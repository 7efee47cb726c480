//! Writes a linked code object, which the runtime loads as it is.

use super::elf::{Position, Positions, SymbolTable, write_file_header, write_section_header};
use super::layout::{Contents, Layout, Part, Placed};
use super::{Program, R_AMDGPU_RELATIVE64, Relocation, RelocationKind, Visibility};
use crate::Result;
use crate::error::ensure;
use object::write::elf::{ProgramHeader, Rel, Writer};
use object::{Endianness, elf};

const PAGE: u64 = 0x1000;
const PROGRAM_HEADERS: u32 = 6;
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

impl Program {
    /// A linked code object. Only symbols reached through the GOT or from data may be left undefined.
    pub fn to_hsaco(&self) -> Result<Vec<u8>> {
        let mut layout = Layout::new(self)?;
        layout.build_got()?;
        let Layout { mut sections, mut symbols } = layout;
        symbols.iter_mut().for_each(|symbol| symbol.is_needed &= symbol.kind != elf::STT_SECTION);
        let dynamic: Vec<_> = (0..symbols.len()).filter(|&index| symbols[index].is_dynamic()).collect();
        let count_left = |part: Part| {
            sections[part as usize].relocations.iter().filter(|each| is_left_to_loader(part, each)).count()
        };
        let relocation_count: usize = Part::ALL.into_iter().map(count_left).sum();
        let tag_count = if relocation_count == 0 { 6 } else { 9 };
        let hash_size = dynamic.len() as u32 + 1;

        let mut file = Vec::new();
        let mut writer = Writer::new(Endianness::Little, true, &mut file);
        let mut placer = Placer { writer: &mut writer, sections: &sections, positions: Positions::default(), shift: 0 };
        placer.writer.reserve_file_header();
        placer.writer.reserve_null_section_index();
        let start = placer.writer.reserved_len();
        placer.writer.reserve_program_headers(PROGRAM_HEADERS);
        let headers_segment = placer.segment(elf::PT_PHDR, elf::PF_R, start, 8);
        placer.place(Part::Note);
        let note_segment = placer.segment(elf::PT_NOTE, elf::PF_R, placer.positions[Part::Note as usize].offset, 4);

        placer.writer.require_dynstr();
        placer.writer.reserve_null_dynamic_symbol_index();
        let add_name = |&index: &usize| {
            placer.writer.reserve_dynamic_symbol_index();
            placer.writer.add_dynamic_string(symbols[index].name.as_bytes())
        };
        let names: Vec<_> = dynamic.iter().map(add_name).collect();
        let dynsym_index = placer.writer.reserve_dynsym_section_index();
        let dynsym = placer.writer.reserve_dynsym() as u64;
        placer.writer.reserve_hash_section_index();
        let hash = placer.writer.reserve_hash(hash_size, hash_size) as u64;
        placer.writer.reserve_dynstr_section_index();
        let dynstr = placer.writer.reserve_dynstr() as u64;
        let rela = (relocation_count > 0).then(|| {
            placer.writer.reserve_section_index();
            (placer.writer.add_section_name(b".rela.dyn"), placer.writer.reserve_relocations(relocation_count, true))
        });
        placer.place(Part::ReadOnly);
        let read_only_segment = placer.segment(elf::PT_LOAD, elf::PF_R, 0, PAGE);

        let start = placer.begin_segment(&[Part::Text], sections[Part::Text as usize].alignment as usize);
        placer.place(Part::Text);
        let code_segment = placer.segment(elf::PT_LOAD, elf::PF_R | elf::PF_X, start, PAGE);

        let start = placer.begin_segment(&WRITABLE, 8);
        placer.writer.reserve_dynamic_section_index();
        placer.writer.reserve_dynamic(tag_count);
        let dynamic_segment = placer.segment(elf::PT_DYNAMIC, elf::PF_R | elf::PF_W, start, 8);
        WRITABLE.into_iter().for_each(|part| placer.place(part));
        let mut data_segment = placer.segment(elf::PT_LOAD, elf::PF_R | elf::PF_W, start, PAGE);
        data_segment.p_memsz += sections[Part::Zeroed as usize].size;
        DEBUG.into_iter().for_each(|part| placer.place(part));
        let positions = placer.positions;

        let relocations = relocate(&mut sections, &symbols, &dynamic, &positions)?;
        let table = SymbolTable::reserve(&mut writer, &symbols, &positions);
        let present =
            |parts: &'static [Part]| parts.iter().copied().filter(|&part| positions[part as usize].index.is_some());
        let write_contents = |writer: &mut Writer, parts| {
            for part in present(parts) {
                writer.pad_until(positions[part as usize].offset);
                writer.write(&sections[part as usize].bytes);
            }
        };
        let write_headers = |writer: &mut Writer, parts| {
            for part in present(parts) {
                let section = &sections[part as usize];
                write_section_header(writer, part, section.size, section.alignment, positions[part as usize]);
            }
        };

        write_file_header(&mut writer, self, elf::ET_DYN)?;
        writer.write_align_program_headers();
        for segment in
            [&headers_segment, &read_only_segment, &code_segment, &data_segment, &dynamic_segment, &note_segment]
        {
            writer.write_program_header(segment);
        }
        write_contents(&mut writer, &[Part::Note]);
        writer.write_null_dynamic_symbol();
        for (&index, &name) in dynamic.iter().zip(&names) {
            writer.write_dynamic_symbol(&symbols[index].to_elf(Some(name), &positions));
        }
        let name_hash =
            |number: u32| Some(elf::hash(symbols[dynamic[number.checked_sub(1)? as usize]].name.as_bytes()));
        writer.write_hash(hash_size, hash_size, name_hash);
        writer.write_dynstr();
        for relocation in &relocations {
            writer.write_align_relocation();
            writer.write_relocation(true, relocation);
        }
        write_contents(&mut writer, &[Part::ReadOnly, Part::Text]);
        writer.write_align_dynamic();
        let [symbol_size, relocation_size] =
            [size_of::<elf::Sym64<Endianness>>(), size_of::<elf::Rela64<Endianness>>()];
        if let Some((_, offset)) = rela {
            writer.write_dynamic(elf::DT_RELA, offset as u64);
            writer.write_dynamic(elf::DT_RELASZ, (relocation_size * relocation_count) as u64);
            writer.write_dynamic(elf::DT_RELAENT, relocation_size as u64);
        }
        writer.write_dynamic(elf::DT_SYMTAB, dynsym);
        writer.write_dynamic(elf::DT_SYMENT, symbol_size as u64);
        writer.write_dynamic(elf::DT_STRTAB, dynstr);
        let strings_size = writer.dynstr_len() as u64;
        writer.write_dynamic(elf::DT_STRSZ, strings_size);
        writer.write_dynamic(elf::DT_HASH, hash);
        writer.write_dynamic(elf::DT_NULL, 0);
        write_contents(&mut writer, &WRITABLE);
        write_contents(&mut writer, &DEBUG);
        table.write(&mut writer, &symbols, &positions);

        writer.write_null_section_header();
        write_headers(&mut writer, &[Part::Note]);
        writer.write_dynsym_section_header(dynsym, 1);
        writer.write_hash_section_header(hash);
        writer.write_dynstr_section_header(dynstr);
        if let Some((name, offset)) = rela {
            writer.write_section_header(&object::write::elf::SectionHeader {
                name: Some(name),
                sh_type: elf::SHT_RELA,
                sh_flags: elf::SHF_ALLOC.into(),
                sh_addr: offset as u64,
                sh_offset: offset as u64,
                sh_size: (relocation_size * relocation_count) as u64,
                sh_link: dynsym_index.0,
                sh_info: 0,
                sh_addralign: 8,
                sh_entsize: relocation_size as u64,
            });
        }
        write_headers(&mut writer, &[Part::ReadOnly, Part::Text]);
        writer.write_dynamic_section_header(dynamic_segment.p_vaddr);
        write_headers(&mut writer, &WRITABLE);
        write_headers(&mut writer, &DEBUG);
        table.write_headers(&mut writer);
        Ok(file)
    }
}
