//! Parses the text of inline assembly before its operands have registers.
//!
//! Each operand gets stand-in registers, and the text is parsed twice with different ones. What differs between the two
//! results is an operand; what does not was named by the text itself.

use std::fmt::Write;

use smallvec::SmallVec;
use wavelane_isa::{self as isa, Assembly, OpFlags, RegRange, Target};

use crate::mir::File;

/// The distance between the two sets of stand-ins, which keeps every alignment.
const SHIFT: u16 = 4;

/// What `$n` stands for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Shape {
    Virtual(File, u8),
    Fixed(RegRange),
    /// The same as this earlier operand.
    Same(usize),
    Number(i64),
}

pub(super) type Shapes = SmallVec<[Shape; 6]>;

pub(super) struct TemplateInst {
    pub inst: isa::Inst,
    /// For each destination and then each source, the number of the operand that it is.
    pub operands: [Option<usize>; 6],
}

pub(super) fn parse(target: Target, text: &str, shapes: &[Shape]) -> Result<Vec<TemplateInst>, String> {
    let [first, second] = [0, SHIFT].map(|shift| stand_ins(shapes, shift));
    let parse = |registers| {
        Assembly::parse(target, &substitute(text, shapes, registers)?).map_err(|error| error.message().to_owned())
    };
    let (insts, others) = (parse(&first)?.insts, parse(&second)?.insts);
    if let Some(branch) =
        insts.iter().find(|inst| inst.info().is(OpFlags::BRANCH | OpFlags::CALL) || inst.op == isa::Op::s_setpc_b64)
    {
        return Err(format!("`{}` is not supported: control flow must be written in IR", target.mnemonic(branch.op)));
    }
    let template = insts.into_iter().zip(others).map(|(inst, other)| {
        let mut operands = [None; 6];
        let pairs = inst.defs.iter().chain(&inst.srcs).zip(other.defs.iter().chain(&other.srcs));
        for (number, (own, _)) in operands.iter_mut().zip(pairs).filter(|(_, (own, other))| own != other) {
            *number = Some(
                first.iter().position(|&range| range == own.as_reg()).ok_or("an operand is used as part of another")?,
            );
        }
        Ok(TemplateInst { inst, operands })
    });
    template.collect()
}

/// The registers to write for each operand.
fn stand_ins(shapes: &[Shape], shift: u16) -> Vec<Option<RegRange>> {
    let (mut next, mut registers) = ([shift; File::ALL.len()], Vec::new());
    for &shape in shapes {
        registers.push(match shape {
            Shape::Virtual(file, count) => {
                let first = next[file as usize].next_multiple_of(u16::from(count).next_power_of_two().min(SHIFT));
                next[file as usize] = first + u16::from(count);
                Some(RegRange::new(file.first_register().offset(first), count))
            }
            Shape::Fixed(range) => Some(range),
            Shape::Same(earlier) => registers[earlier],
            Shape::Number(_) => None,
        });
    }
    registers
}

/// Replaces `$0`, `${0:n}`, `$$` and LLVM's special names.
fn substitute(mut text: &str, shapes: &[Shape], registers: &[Option<RegRange>]) -> Result<String, String> {
    let mut result = String::with_capacity(text.len() + 16);
    while let Some((before, after)) = text.split_once('$') {
        result.push_str(before);
        let reference;
        (reference, text) = match after.strip_prefix('{') {
            Some(braced) => braced.split_once('}').ok_or("`${` is not closed")?,
            None if after.starts_with('$') => after.split_at(1),
            None => after.split_at(after.bytes().take_while(u8::is_ascii_digit).count()),
        };
        let (number, modifier) = reference.split_once(':').unwrap_or((reference, ""));
        let operand = number.parse().ok().and_then(|number: usize| Some((*shapes.get(number)?, registers[number])));
        match (reference, operand, modifier) {
            ("$", ..) => write!(result, "$"),
            (":comment", ..) => write!(result, ";"),
            (":uid", ..) => write!(result, "0"),
            (_, Some((Shape::Number(number), _)), "" | "c") => write!(result, "{number}"),
            (_, Some((Shape::Number(number), _)), "n") => write!(result, "{}", number.wrapping_neg()),
            (_, Some((_, Some(range))), "" | "r") => write!(result, "{range}"),
            _ => return Err(format!("`${}` names no operand", reference.escape_debug())),
        }
        .expect("writing to a string");
    }
    Ok(result + text)
}
