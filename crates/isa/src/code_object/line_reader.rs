//! Reads DWARF line tables, to name the source line of an address.

use super::CodeObject;
use crate::{Error, Result};
use gimli::{ColumnType, DebugLineOffset, Dwarf, EndianSlice, LittleEndian};
use std::collections::HashMap;

/// A code object's map from addresses to source lines.
#[derive(Clone, Debug, Default)]
pub struct LineTable {
    files: Vec<String>,
    /// In order of address. Each holds until the next; line 0 is no place.
    rows: Vec<Row>,
}

#[derive(Clone, Copy, Debug)]
struct Row {
    address: u64,
    ends_sequence: bool,
    file: usize,
    line: u64,
    column: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct SourceLocation<'a> {
    /// As the compiler was given it, without the directory that it ran in.
    pub file: &'a str,
    pub line: u64,
    /// Zero if unknown.
    pub column: u64,
}

impl std::fmt::Display for SourceLocation<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}:{}", self.file.escape_debug(), self.line)?;
        if self.column == 0 { Ok(()) } else { write!(f, ":{}", self.column) }
    }
}

impl LineTable {
    /// File names are cut to this, as a table may point many at one long string.
    const MAX_NAME_BYTES: usize = 4096;

    pub fn locate(&self, address: u64) -> Option<SourceLocation<'_>> {
        let row = self.rows[..self.rows.partition_point(|row| row.address <= address)].last()?;
        let location = SourceLocation { file: self.files.get(row.file)?, line: row.line, column: row.column };
        (!row.ends_sequence && row.line != 0).then_some(location)
    }

    fn read(dwarf: &Dwarf<EndianSlice<LittleEndian>>, size: usize) -> gimli::Result<LineTable> {
        let mut table = LineTable::default();
        let mut offset = 0;
        while offset < size {
            let mut rows = dwarf.debug_line.program(DebugLineOffset(offset), 8, None, None)?.rows();
            offset += rows.header().unit_length() + usize::from(rows.header().format().initial_length_size());
            let mut files = HashMap::new();
            while let Some((header, row)) = rows.next_row()? {
                let file = *files.entry(row.file_index()).or_insert(table.files.len());
                if file == table.files.len() {
                    let name = row.file(header).map(|file| dwarf.attr_line_string(file.path_name())).transpose()?;
                    let name = name.map_or(&b"?"[..], |name| &name.slice()[..name.len().min(Self::MAX_NAME_BYTES)]);
                    table.files.push(String::from_utf8_lossy(name).into_owned());
                }
                let line = row.line().map_or(0, u64::from);
                let column = if let ColumnType::Column(column) = row.column() { column.get() } else { 0 };
                table.rows.push(Row { address: row.address(), ends_sequence: row.end_sequence(), file, line, column });
            }
        }
        table.rows.sort_by_key(|row| (row.address, !row.ends_sequence));
        Ok(table)
    }
}

impl CodeObject {
    /// The contents of a section such as `.debug_line`; empty if there is none.
    pub fn debug_section(&self, name: &str) -> &[u8] {
        self.debug_sections.iter().find(|section| section.name == name).map_or(&[], |section| &section.bytes)
    }

    /// Empty if the code object has no debug information.
    pub fn line_table(&self) -> Result<LineTable> {
        Dwarf::load(|id| Ok(EndianSlice::new(self.debug_section(id.name()), LittleEndian)))
            .and_then(|dwarf| LineTable::read(&dwarf, self.debug_section(".debug_line").len()))
            .map_err(|error| Error::new(format!("malformed .debug_line: {error}")))
    }
}
