//! Reads the rows of the opcode table; `opcodes/README.md` gives their syntax.

/// The columns, in the order of `InstructionSet`.
pub const SETS: [&str; 13] = ["8", "900", "904", "906", "9g", "90a", "942", "950", "94g", "103", "110", "115", "12"];

/// The variants of `Encoding` in order, each with the size of its opcode space.
pub const ENCODINGS: [(&str, usize); 16] = [
    ("sop1", 256),
    ("sop2", 128),
    ("sopk", 32),
    ("sopc", 128),
    ("sopp", 128),
    ("smem", 256),
    ("vop1", 256),
    ("vop2", 64),
    ("vopc", 256),
    ("vop3", 1024),
    ("vop3p", 128),
    ("ds", 256),
    ("flat", 256),
    ("global", 256),
    ("scratch", 256),
    ("buffer", 256),
];

/// The letters of a column, in the order of the bits of `Abilities`.
const LETTERS: &str = "012cohLdDw";

pub struct Row<'a> {
    pub name: &'a str,
    pub format: &'a str,
    pub defs: Vec<&'a str>,
    pub srcs: Vec<&'a str>,
    pub flags: Vec<&'a str>,
    pub columns: [Option<Column<'a>>; SETS.len()],
}

#[derive(Clone, Copy)]
pub struct Column<'a> {
    /// An index into `ENCODINGS`.
    pub encoding: usize,
    pub number: usize,
    pub abilities: u32,
    pub spelling: &'a str,
}

pub fn parse_row(line: &str) -> Option<Row<'_>> {
    let [head, signature, flags, column_texts] = line.split('|').collect::<Vec<_>>()[..] else { return None };
    let (name, format) = head.trim().split_once(' ')?;
    let (defs, srcs) = signature.split_once('=')?;
    let mut columns = [None; SETS.len()];
    for text in column_texts.split_whitespace() {
        let (sets, column) = text.split_once(':')?;
        let (first, last) = sets.split_once('-').unwrap_or((sets, sets));
        let position = |set| SETS.iter().position(|&known| known == set);
        columns[position(first)?..=position(last)?].fill(Some(parse_column(column, name, format)?));
    }
    let [defs, srcs, flags] = [defs, srcs, flags].map(|words| words.split_whitespace().collect());
    Some(Row { name, format, defs, srcs, flags, columns })
}

fn parse_column<'a>(text: &'a str, name: &'a str, format: &'a str) -> Option<Column<'a>> {
    let (text, spelling) = text.split_once('/').unwrap_or((text, name));
    let (text, letters) = text.split_once('+').unwrap_or((text, ""));
    let (encoding, number) = text.split_once('.').unwrap_or((format, text));
    Some(Column {
        encoding: ENCODINGS.iter().position(|&(known, _)| known == encoding)?,
        number: number.parse().ok()?,
        abilities: letters.chars().map(|letter| LETTERS.find(letter).map(|bit| 1 << bit)).sum::<Option<u32>>()?,
        spelling,
    })
}
