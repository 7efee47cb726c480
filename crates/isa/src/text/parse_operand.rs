//! Parses one operand, before its place in the instruction is known.

use super::scanner::Scanner;
use super::simm16::{self, INDEX_MODES};
use crate::error::{bail, ensure};
use crate::reg::special_names;
use crate::{Constant, Error, Op, OpFlags, Operand, OperandInfo, OperandType, Reg, RegRange, Result, Target};
use rustc_apfloat::ieee::{BFloat, Double, Half};
use rustc_apfloat::{Float, FloatConvert};

#[derive(Clone, Copy)]
pub(super) enum Value<'a> {
    Off,
    Register(RegRange),
    Integer(i64),
    /// `lit(...)`.
    Literal(i64),
    Float(f64),
    Label(&'a str),
}

/// An operand with the modifiers that are written around it.
#[derive(Clone, Copy)]
pub(super) struct Written<'a> {
    pub value: Value<'a>,
    pub neg: bool,
    pub abs: bool,
    pub sext: bool,
    pub high_half: bool,
}

/// Whether an operand comes next, rather than a modifier or the end.
pub(super) fn starts_operand(scanner: &Scanner, op: Op) -> bool {
    let mut ahead = *scanner;
    let word = ahead.word();
    let is_name = word.starts_with(|first: char| !first.is_ascii_digit());
    let is_known = word == "off" || scanner.is_symbol(word) || register_name(without_half(word).0).is_some();
    // In a memory instruction, `scc` is a cache bit.
    let is_known = is_known && !(word == "scc" && op.info().accesses_memory());
    let is_bracketed = ahead.rest().starts_with(['(', '[']);
    !scanner.is_empty()
        && (!is_name || is_known || is_bracketed || op.info().is(OpFlags::BRANCH) || { *scanner }.float().is_some())
}

pub(super) fn operand<'a>(scanner: &mut Scanner<'a>, target: Target, op: Op) -> Result<Written<'a>> {
    let mut written = Written { value: Value::Off, neg: false, abs: false, sext: false, high_half: false };
    let word = scanner.peek_word();
    let is_local_label = word.strip_suffix(['b', 'f']).is_some_and(|digits| digits.parse::<u32>().is_ok());
    let is_name = word.starts_with(|first: char| !first.is_ascii_digit()) && !scanner.is_symbol(word);
    if op.info().is(OpFlags::BRANCH)
        && (is_local_label || (is_name && { *scanner }.register().ok().flatten().is_none()))
    {
        return Ok(Written { value: Value::Label(scanner.word()), ..written });
    }
    if let Some(immediate) = named_immediate(scanner, target, op)? {
        return Ok(Written { value: Value::Integer(immediate.into()), ..written });
    }

    let mut closers = Vec::new();
    let mut after_sign = *scanner;
    let is_signed_number = after_sign.eat("-") && {
        let word = after_sign.peek_word();
        after_sign.rest().starts_with(|first: char| first.is_ascii_digit() || "(.~-".contains(first))
            || scanner.is_symbol(word)
    };
    written.neg = !is_signed_number && scanner.eat("-");
    for (name, flag) in [("sext", &mut written.sext), ("neg", &mut written.neg), ("abs", &mut written.abs)] {
        if !*flag && scanner.eat_call(name) {
            *flag = true;
            closers.push(")");
        }
    }
    let in_bars = !written.abs && scanner.eat("|");
    if in_bars {
        written.abs = true;
        closers.push("|");
    }
    written.value = if let Some((range, high_half)) = scanner.register()? {
        written.high_half = high_half;
        Value::Register(range)
    } else if scanner.peek_word() == "off" {
        scanner.word();
        Value::Off
    } else if scanner.eat_call("lit") {
        closers.push(")");
        Value::Literal(scanner.integer()?)
    } else if let Some(float) = scanner.float() {
        Value::Float(float)
    } else {
        Value::Integer(if in_bars { scanner.simple_integer()? } else { scanner.integer()? })
    };
    closers.iter().rev().try_for_each(|closer| scanner.expect(closer))?;
    Ok(written)
}

fn without_half(word: &str) -> (&str, bool) {
    word.strip_suffix(".h").map_or((word.strip_suffix(".l").unwrap_or(word), false), |name| (name, true))
}

/// The first register of the file that `prefix` names, and how many it has.
fn file(prefix: &str) -> Option<(Reg, u16)> {
    match prefix {
        "v" => Some((Reg::VGPR0, 256)),
        "s" => Some((Reg::sgpr(0), 106)),
        "a" | "acc" => Some((Reg::AGPR0, 256)),
        "ttmp" => Some((Reg::TTMP0, 16)),
        _ => None,
    }
}

/// The registers that a name without brackets stands for.
fn register_name(name: &str) -> Option<RegRange> {
    let prefix = name.trim_end_matches(|last: char| last.is_ascii_digit());
    if let Some((first, size)) = file(prefix) {
        return name[prefix.len()..]
            .parse()
            .ok()
            .filter(|&number| number < size)
            .map(|number| first.offset(number).into());
    }
    let is_named = |known: &str| known == name || known.strip_prefix("src_") == Some(name);
    special_names().iter().find(|(known, _)| is_named(known)).map(|&(_, range)| range)
}

impl Scanner<'_> {
    /// A register range, if one comes next, and whether it is written with `.h`.
    fn register(&mut self) -> Result<Option<(RegRange, bool)>> {
        if self.eat("[") {
            return self.register_list().map(|range| Some((range, false)));
        }
        let mut ahead = *self;
        let (name, high_half) = without_half(ahead.word());
        if let Some(range) = register_name(name) {
            *self = ahead;
            return Ok(Some((range, high_half)));
        }
        let Some((first, size)) = file(name).filter(|_| ahead.eat("[")) else { return Ok(None) };
        let low = ahead.at_most(u32::from(size) - 1)?;
        let high = if ahead.eat(":") { ahead.at_most(u32::from(size) - 1)? } else { low };
        ahead.expect("]")?;
        ensure!((low..low + 32).contains(&high), "{name}[{low}:{high}] is not a range of 1 to 32 registers");
        let high_half = !ahead.eat(".l") && ahead.eat(".h");
        *self = ahead;
        Ok(Some((RegRange::new(first.offset(low as u16), (high - low + 1) as u8), high_half)))
    }

    /// The rest of `[v0, v1, v2]`.
    fn register_list(&mut self) -> Result<RegRange> {
        let mut range = register_name(self.peek_word()).ok_or_else(|| self.unexpected("a register"))?;
        self.word();
        while self.eat(",") {
            let is_next = register_name(self.word()) == Some(range.first.offset(range.count.into()).into());
            ensure!(is_next && range.count < 32, "a list must have up to 32 consecutive registers");
            range.count += 1;
        }
        self.expect("]").map(|()| range)
    }
}

/// Parses forms such as `hwreg(...)` and `vmcnt(0) lgkmcnt(0)`, if one comes next.
fn named_immediate(scanner: &mut Scanner, target: Target, op: Op) -> Result<Option<u16>> {
    fn named(scanner: &mut Scanner, mut names: impl Iterator<Item = (&'static str, u16)>, most: u32) -> Result<u16> {
        let Some((_, number)) = names.find(|(name, _)| *name == scanner.peek_word()) else {
            return scanner.at_most(most).map(|number| number as u16);
        };
        scanner.word();
        Ok(number)
    }
    let mut immediate = 0;
    if scanner.eat_call("hwreg") {
        immediate = named(scanner, simm16::hardware_registers(target), 63)?;
        let (mut offset, mut size) = (0, 32);
        if scanner.eat(",") {
            offset = scanner.at_most(31)?;
            scanner.expect(",")?;
            size = scanner.at_most(32)?;
        }
        ensure!(size > 0, "a hardware register's field cannot be empty");
        immediate |= (offset << 6 | (size - 1) << 11) as u16;
    } else if scanner.eat_call("sendmsg") {
        immediate = named(scanner, simm16::messages(target), 255)?;
        for (shift, most) in [(4, 7), (8, 3)] {
            if scanner.eat(",") {
                immediate |= (scanner.at_most(most)? as u16) << shift;
            }
        }
    } else if scanner.eat_call("gpr_idx") {
        while !scanner.peek_word().is_empty() {
            immediate |= 1 << scanner.choice(&INDEX_MODES)?;
            scanner.eat(",");
        }
    } else {
        return parts(scanner, &simm16::parts(target, op));
    }
    scanner.expect(")").map(|()| Some(immediate))
}

fn parts(scanner: &mut Scanner, parts: &[simm16::Part]) -> Result<Option<u16>> {
    let mut immediate = None;
    let default = parts.iter().fold(0, |bits, part| bits | part.default());
    while let Some(part) = parts.iter().find(|part| scanner.eat_call(part.name)) {
        let value = match part.values {
            [] => scanner.at_most(part.get(part.mask).into())? as u16,
            names => scanner.choice(names)? as u16,
        };
        scanner.expect(")")?;
        immediate = Some(part.set(immediate.unwrap_or(default), value));
        let _separated = scanner.eat("&") || scanner.eat(",") || scanner.eat("|");
    }
    Ok(immediate)
}

impl Value<'_> {
    pub fn to_operand(self, info: OperandInfo, target: Target) -> Result<Operand> {
        Ok(match self {
            Value::Off => Operand::None,
            Value::Register(range) if range.first.is_any_width() => Operand::reg(range.first, info.dwords(target)),
            Value::Register(range) => Operand::Reg(range),
            Value::Integer(integer) => Operand::Const(integer_constant(integer, info.ty)?),
            Value::Literal(integer) => Operand::Const(Constant::from_literal(word(integer, 32)?, info.ty)),
            Value::Float(float) => Operand::Const(float_constant(float, info.ty)?),
            Value::Label(name) => bail!("expected a register or a constant, not {name:?}"),
        })
    }
}

/// `integer`, if it fits `bits` bits as a signed or an unsigned number.
pub(super) fn word(integer: i64, bits: u32) -> Result<u32> {
    ensure!((-1 << (bits - 1)..1 << bits).contains(&integer), "{integer} does not fit in {bits} bits");
    Ok(integer as u32)
}

/// An integer that is not inline is the literal's own bits: the high word, for an f64 operand.
fn integer_constant(integer: i64, ty: OperandType) -> Result<Constant> {
    if ty.is_64_bit() {
        let whole = Constant::from_u64(integer as u64);
        return match whole
            .filter(|constant| constant.is_inline(ty) || (ty == OperandType::F64 && integer.unsigned_abs() >> 32 != 0))
        {
            Some(constant) => Ok(constant),
            None => Ok(Constant::from_literal(word(integer, 32)?, ty)),
        };
    }
    word(integer, if ty.is_16_bit() { 16 } else { 32 }).map(Constant::from_u32)
}

fn float_constant(float: f64, ty: OperandType) -> Result<Constant> {
    fn narrow<T: Float>(float: f64) -> Option<u32>
    where
        Double: FloatConvert<T>,
    {
        let narrowed: T = Double::from_bits(float.to_bits().into()).convert(&mut false).value;
        narrowed.is_finite().then(|| narrowed.to_bits() as u32)
    }
    let single = narrow::<rustc_apfloat::ieee::Single>(float);
    // A value that is inline in single precision is the same inline constant in every type.
    let code = single.and_then(|single| Constant::from_u32(single).inline_code(OperandType::F32));
    let inline = code.filter(|&code| code >= crate::constant::CODE_FIRST_FLOAT && !ty.is_64_bit());
    let constant = inline.and_then(|code| Constant::from_inline_code(code, ty)).or_else(|| match ty {
        _ if ty.is_64_bit() => Constant::from_u64(float.to_bits()),
        OperandType::B16 | OperandType::F16 | OperandType::PackedF16 => narrow::<Half>(float).map(Constant::from_u32),
        OperandType::Bf16 | OperandType::PackedBf16 => narrow::<BFloat>(float).map(Constant::from_u32),
        _ => single.map(Constant::from_u32),
    });
    constant.ok_or_else(|| Error::new(format!("{float} does not fit this operand's literal")))
}
