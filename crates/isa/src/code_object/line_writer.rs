//! Writes a program's DWARF line table, and the one compilation unit through which tools find it.

use super::layout::{Layout, Part};
use super::{Function, LineRow, Program, Relocation, RelocationKind, SourceFile};
use crate::{Error, Result};
use gimli::write::{self, Address, AttributeValue, DwarfUnit, EndianVec, LineProgram, LineString, RelocationTarget};
use gimli::{Encoding, Format, LineEncoding, LittleEndian, SectionId};

pub(super) const DWARF_VERSION: u16 = 4;

#[derive(Clone)]
struct DebugSection {
    bytes: EndianVec<LittleEndian>,
    relocations: Vec<write::Relocation>,
}

impl write::RelocateWriter for DebugSection {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: write::Relocation) {
        self.relocations.push(relocation);
    }
}

impl SourceFile {
    /// The directory and the name as DWARF can hold them: not empty, and without NUL.
    pub(super) fn dwarf_names(&self) -> [String; 2] {
        [(&self.directory, "."), (&self.name, "<unknown>")]
            .map(|(text, default)| if text.is_empty() { default.into() } else { text.replace('\0', "?") })
    }
}

impl Function {
    /// The rows that cover some code.
    pub(super) fn effective_lines(&self) -> impl Iterator<Item = &LineRow> {
        let last_at_offset = self.lines.chunk_by(|a, b| a.offset == b.offset).filter_map(<[_]>::last);
        last_at_offset.filter(|row| (row.offset as usize) < self.code.len())
    }
}

pub(super) fn write(program: &Program, layout: &mut Layout) -> Result<()> {
    let Some(main_file) = program.files.first() else { return Ok(()) };
    let encoding = Encoding { format: Format::Dwarf32, version: DWARF_VERSION, address_size: 8 };
    let [directory, name] = main_file.dwarf_names().map(String::into_bytes);
    let text = |offset: u64| Address::Symbol { symbol: 0, addend: offset as i64 };

    let mut dwarf = DwarfUnit::new(encoding);
    let (working_directory, source) = (LineString::String(directory.clone()), LineString::String(name.clone()));
    let mut lines = LineProgram::new(encoding, LineEncoding::default(), working_directory, None, source, None);
    let add_file = |file: &SourceFile| {
        let [directory, name] = file.dwarf_names().map(|text| LineString::String(text.into_bytes()));
        let directory = lines.add_directory(directory);
        lines.add_file(name, directory, None)
    };
    let files: Vec<_> = program.files.iter().map(add_file).collect();
    for (id, function) in program.functions().filter(|(_, function)| !function.lines.is_empty()) {
        lines.begin_sequence(Some(text(layout.symbols[id.0 as usize].offset)));
        for source in function.effective_lines() {
            let row = lines.row();
            (row.address_offset, row.file) = (source.offset.into(), files[source.file as usize]);
            (row.line, row.column) = (source.line.into(), source.column.into());
            lines.generate_row();
        }
        lines.end_sequence(function.code.len() as u64);
    }
    dwarf.unit.line_program = lines;
    let root = dwarf.unit.get_mut(dwarf.unit.root());
    root.set(gimli::DW_AT_name, AttributeValue::String(name));
    root.set(gimli::DW_AT_comp_dir, AttributeValue::String(directory));
    root.set(gimli::DW_AT_stmt_list, AttributeValue::LineProgramRef);
    root.set(gimli::DW_AT_low_pc, AttributeValue::Address(text(0)));
    root.set(gimli::DW_AT_high_pc, AttributeValue::Udata(layout.sections[Part::Text as usize].size));

    let mut sections =
        write::Sections::new(DebugSection { bytes: EndianVec::new(LittleEndian), relocations: Vec::new() });
    dwarf.write(&mut sections).map_err(|error| Error::new(format!("cannot write the line table: {error}")))?;
    let [code, abbreviations, line_table] =
        [Part::Text, Part::DebugAbbrev, Part::DebugLine].map(|part| layout.section_symbol(part));
    let convert = |relocation: &write::Relocation| Relocation {
        offset: relocation.offset as u32,
        kind: if relocation.size == 8 { RelocationKind::Abs64 } else { RelocationKind::Abs32 },
        symbol: match relocation.target {
            RelocationTarget::Symbol(_) => code,
            RelocationTarget::Section(SectionId::DebugAbbrev) => abbreviations,
            RelocationTarget::Section(_) => line_table,
        },
        addend: relocation.addend,
    };
    let written = [
        (Part::DebugAbbrev, &*sections.debug_abbrev),
        (Part::DebugInfo, &*sections.debug_info),
        (Part::DebugLine, &*sections.debug_line),
    ];
    for (part, section) in written {
        let (bytes, relocations) = (section.bytes.slice(), section.relocations.iter().map(convert).collect::<Vec<_>>());
        layout.append(part, bytes, bytes.len() as u64, 1, &relocations)?;
    }
    Ok(())
}
