//! Assembles a block of text: comments, labels, a few directives and instructions.

use super::parse_inst::instruction;
use super::parse_operand::word;
use super::scanner::{Scanner, Symbols};
use crate::encoding::{encode_pair, encode_single};
use crate::error::{bail, ensure};
use crate::{Error, Form, Inst, Result, Target, decode_all, encode_all};
use std::collections::HashMap;

/// A block of instructions, such as inline assembly.
///
/// The text is in LLVM's syntax. It may have labels (`name:`, or `1:` with `1b` and `1f`), symbols (`name = 4`, `.set`),
/// and instructions given as numbers (`.long`, `.short`, `.byte`). Other generations' mnemonics are accepted.
#[derive(Clone, Debug, Default)]
pub struct Assembly {
    /// Each can be encoded. A branch to a label has its distance set for this layout.
    pub insts: Vec<Inst>,
    /// Each branch to a label: its index, and that of the instruction after the label, which may be one past the last.
    pub branches: Vec<(usize, usize)>,
}

/// The instructions of [`Assembly::parse`].
pub fn parse(target: Target, text: &str) -> Result<Vec<Inst>> {
    Assembly::parse(target, text).map(|assembly| assembly.insts)
}

/// The machine code of [`Assembly::parse`].
pub fn assemble(target: Target, text: &str) -> Result<Vec<u8>> {
    let mut code = Vec::new();
    encode_all(target, &parse(target, text)?, &mut code).map(|()| code)
}

impl Assembly {
    /// An error has the line at fault.
    pub fn parse(target: Target, text: &str) -> Result<Assembly> {
        let text = without_comments(text.trim_start_matches('\u{feff}'));
        let mut assembler = Assembler::default();
        let mut symbols = Symbols::new();
        let mut last_line = 1;
        for (line, number) in text.lines().zip(1..) {
            last_line = number;
            let assignment = assembler.line(target, Scanner::new(line, &symbols), number);
            symbols.extend(assignment.map_err(|error| error.at_line(number))?);
        }
        assembler.decode_data(target).map_err(|error| error.at_line(last_line))?;
        assembler.resolve()
    }
}

/// Blanks out comments, keeping the line ends.
fn without_comments(text: &str) -> String {
    let mut kept = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(start) = rest.find([';', '/', '#']) {
        kept += &rest[..start];
        rest = &rest[start..];
        let length = if let Some(comment) = rest.strip_prefix("/*") {
            comment.find("*/").map_or(rest.len(), |end| end + 4)
        } else if rest.starts_with("//") || !rest.starts_with('/') {
            rest.find('\n').unwrap_or(rest.len())
        } else {
            kept.push('/');
            rest = &rest[1..];
            continue;
        };
        kept.push(' ');
        kept.extend(rest[..length].matches('\n'));
        rest = &rest[length..];
    }
    kept + rest
}

/// A place between instructions.
#[derive(Clone, Copy, Default)]
struct Place {
    index: usize,
    offset: usize,
}

/// A label's name, and which of the definitions of a numeric one.
type Label = (String, usize);

#[derive(Default)]
struct Assembler {
    insts: Vec<Inst>,
    size: usize,
    /// The bytes of data directives since the last instruction or label.
    data: Vec<u8>,
    labels: HashMap<String, Vec<Place>>,
    /// Each branch with its label and its line.
    branches: Vec<(Place, Label, usize)>,
}

impl Assembler {
    /// Returns the symbol that the line sets, if it does.
    fn line(&mut self, target: Target, mut scanner: Scanner, number: usize) -> Result<Option<(String, i64)>> {
        loop {
            let mut after = scanner;
            let name = after.word();
            if name.is_empty() || after.rest().starts_with("::") || !after.eat(":") {
                break;
            }
            self.define_label(target, name)?;
            scanner = after;
        }
        let mut after = scanner;
        let (name, mut assigned) = (after.word(), None);
        match name {
            "" if after.is_empty() => {}
            _ if after.eat("=") => assigned = Some((name.into(), after.integer()?)),
            ".set" | ".equ" => {
                assigned = Some((after.word().into(), after.expect(",").and_then(|()| after.integer())?))
            }
            ".byte" => self.data(&mut after, 1)?,
            ".short" => self.data(&mut after, 2)?,
            ".long" | ".int" => self.data(&mut after, 4)?,
            _ if name.starts_with('.') => bail!("the directive {name} is not supported"),
            _ => return self.instruction(target, scanner, number).map(|()| None),
        }
        after.expect_end().map(|()| assigned)
    }

    fn here(&self) -> Place {
        Place { index: self.insts.len(), offset: self.size }
    }

    fn define_label(&mut self, target: Target, name: &str) -> Result<()> {
        self.decode_data(target)?;
        let here = self.here();
        let places = self.labels.entry(name.into()).or_default();
        ensure!(places.is_empty() || name.parse::<u32>().is_ok(), "the label {name} is defined twice");
        places.push(here);
        Ok(())
    }

    fn data(&mut self, scanner: &mut Scanner, size: usize) -> Result<()> {
        loop {
            self.data.extend(&word(scanner.integer()?, 8 * size as u32)?.to_le_bytes()[..size]);
            if !scanner.eat(",") {
                return Ok(());
            }
        }
    }

    fn decode_data(&mut self, target: Target) -> Result<()> {
        let decoded =
            decode_all(target, &std::mem::take(&mut self.data)).map_err(|error| error.about("the data before"))?;
        let insts: Vec<_> = decoded.into_iter().map(|(_, inst)| inst).collect();
        encode_all(target, &insts, &mut self.data)?;
        self.size += std::mem::take(&mut self.data).len();
        self.insts.extend(insts);
        Ok(())
    }

    fn instruction(&mut self, target: Target, scanner: Scanner, number: usize) -> Result<()> {
        self.decode_data(target)?;
        if let Some((x, y)) = scanner.split_once("::") {
            let (x, y) = (instruction(x, target, Some(Form::DualX))?.0, instruction(y, target, Some(Form::DualY))?.0);
            self.size += encode_pair(target, &x, &y)?.size();
            self.insts.extend([x, y]);
            return Ok(());
        }
        let (inst, label) = instruction(scanner, target, None)?;
        if let Some(name) = label {
            let numeric = name.strip_suffix(['b', 'f']).filter(|digits| digits.parse::<u32>().is_ok());
            let defined = |digits: &str| self.labels.get(digits).map_or(0, Vec::len);
            let label = match numeric {
                Some(digits) => (digits.into(), defined(digits).wrapping_sub(name.ends_with('b').into())),
                None => (name.into(), 0),
            };
            self.branches.push((self.here(), label, number));
        }
        self.size += encode_single(target, &inst)?.size();
        self.insts.push(inst);
        Ok(())
    }

    fn resolve(mut self) -> Result<Assembly> {
        let mut branches = Vec::new();
        for (from, (name, definition), line) in self.branches {
            let fault = |what: &str| Error::new(format!("the label {name} {what}")).at_line(line);
            let to = self
                .labels
                .get(&name)
                .and_then(|places| places.get(definition))
                .ok_or_else(|| fault("is not defined"))?;
            let distance =
                i16::try_from((to.offset as i64 - from.offset as i64) / 4 - 1).map_err(|_| fault("is too far away"))?;
            self.insts[from.index].mods.offset = distance.into();
            branches.push((from.index, to.index));
        }
        Ok(Assembly { insts: self.insts, branches })
    }
}
