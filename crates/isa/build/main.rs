//! Turns the opcode table into the `Op` enum and static arrays that hold no pointers.

mod comparisons;
mod info;
mod table;

use std::collections::BTreeSet;
use std::fmt::{Result, Write};
use std::{env, fs, path::Path};
use table::{ENCODINGS, Row, SETS};

const FILES: [&str; 5] = ["scalar", "vector", "compare", "matrix", "memory"];

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=opcodes");
    let mut text = String::new();
    for file in FILES {
        text += &fs::read_to_string(format!("opcodes/{file}.txt"))?;
    }
    let lines = text.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#'));
    let rows = lines.map(|line| table::parse_row(line).ok_or_else(|| format!("malformed row: {line}")));
    let rows = rows.collect::<std::result::Result<Vec<_>, _>>()?;

    let mut out = String::new();
    write_ops(&mut out, &rows)?;
    write_codes(&mut out, &rows)?;
    write_decode_tables(&mut out, &rows)?;
    comparisons::write(&mut out, &rows)?;
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("opcodes.rs"), out)?)
}

fn write_ops(out: &mut String, rows: &[Row]) -> Result {
    writeln!(out, "/// An opcode, with one identity for one meaning on every generation.")?;
    writeln!(out, "#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]")?;
    writeln!(out, "#[repr(u16)]\n#[allow(non_camel_case_types)]\npub enum Op {{")?;
    for row in rows {
        writeln!(out, "/// `{} = {}`\n{},", row.defs.join(" "), row.srcs.join(" "), row.name)?;
    }
    writeln!(out, "}}\nconst OP_COUNT: usize = {};", rows.len())?;
    let each_row = |item: fn(&Row) -> String| rows.iter().map(item).collect::<Vec<_>>().join(",\n");
    writeln!(out, "static OPS: [Op; OP_COUNT] = [{}];", each_row(|row| format!("Op::{}", row.name)))?;
    writeln!(out, "static INFOS: [OpInfo; OP_COUNT] = [{}];", each_row(info::op_info))
}

/// Writes every spelling, sorted and with its opcode, and each instruction set's code for each opcode.
fn write_codes(out: &mut String, rows: &[Row]) -> Result {
    let mut names = BTreeSet::new();
    for row in rows {
        names.insert((row.name, row.name));
        names.extend(row.columns.iter().flatten().map(|column| (column.spelling, row.name)));
    }
    let names: Vec<_> = names.into_iter().collect();
    let name_index = |spelling, name| names.binary_search(&(spelling, name)).expect("a collected spelling");
    writeln!(out, "static NAME_TEXT: &str = {:?};", names.iter().map(|name| name.0).collect::<String>())?;
    writeln!(out, "static NAMES: [Name; {}] = [", names.len())?;
    let mut start = 0;
    for (spelling, name) in &names {
        writeln!(out, "Name {{ start: {start}, end: {}, op: Op::{name} }},", start + spelling.len())?;
        start += spelling.len();
    }
    let own_names: Vec<_> = rows.iter().map(|row| name_index(row.name, row.name)).collect();
    writeln!(out, "];\nstatic OWN_NAMES: [u16; OP_COUNT] = {own_names:?};")?;

    let per_set = |cell: &dyn Fn(&Row, Option<table::Column>) -> usize| -> Vec<Vec<usize>> {
        (0..SETS.len()).map(|set| rows.iter().map(|row| cell(row, row.columns[set])).collect()).collect()
    };
    let codes = per_set(&|_, column| {
        column.map_or(0, |column| 1 << 15 | column.number | column.encoding << 10 | (column.abilities as usize) << 16)
    });
    writeln!(out, "static CODES: [[u32; OP_COUNT]; {}] = {codes:?};", SETS.len())?;
    let spellings = per_set(&|row, column| {
        let wanted = (column.map_or(row.name, |column| column.spelling), row.name);
        names.partition_point(|&name| name < wanted)
    });
    writeln!(out, "static SPELLINGS: [[u16; OP_COUNT]; {}] = {spellings:?};", SETS.len())
}

/// Writes, for each instruction set, the opcode spaces of all encodings end to end; `u16::MAX` marks a gap.
fn write_decode_tables(out: &mut String, rows: &[Row]) -> Result {
    let mut starts = vec![0];
    for (_, size) in ENCODINGS {
        starts.push(starts[starts.len() - 1] + size);
    }
    let total = starts[ENCODINGS.len()];
    let mut tables = vec![vec![u16::MAX; total]; SETS.len()];
    for (op, row) in rows.iter().enumerate() {
        for (table, column) in tables.iter_mut().zip(row.columns) {
            let Some(column) = column else { continue };
            let slot = &mut table[starts[column.encoding]..starts[column.encoding + 1]][column.number];
            assert_eq!(*slot, u16::MAX, "{} has another opcode's number", row.name);
            *slot = op as u16;
        }
    }
    writeln!(out, "static DECODE_STARTS: [u16; {}] = {starts:?};", starts.len())?;
    writeln!(out, "static DECODE: [[u16; {total}]; {}] = {tables:?};", SETS.len())
}
