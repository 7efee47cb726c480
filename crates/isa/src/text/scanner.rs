//! Reads the words, numbers and integer expressions of one line of assembly.

use crate::error::{bail, ensure};
use crate::{Error, Result};
use std::collections::HashMap;

const MAX_NESTING: u32 = 64;

/// The binary operators, longer spellings first, with the GNU assembler's precedence.
const OPERATORS: [(&str, u8); 10] =
    [("<<", 3), (">>", 3), ("*", 3), ("/", 3), ("%", 3), ("&", 2), ("|", 2), ("^", 2), ("+", 1), ("-", 1)];

/// The values of the symbols set so far.
pub(super) type Symbols = HashMap<String, i64>;

#[derive(Clone, Copy)]
pub(super) struct Scanner<'a> {
    /// What is left of the line, without leading space.
    rest: &'a str,
    symbols: &'a Symbols,
}

fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '.' | '$')
}

impl<'a> Scanner<'a> {
    pub fn new(line: &'a str, symbols: &'a Symbols) -> Scanner<'a> {
        Scanner { rest: line.trim(), symbols }
    }

    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn rest(&self) -> &'a str {
        self.rest
    }

    /// What comes before `separator`, and what comes after.
    pub fn split_once(self, separator: &str) -> Option<(Scanner<'a>, Scanner<'a>)> {
        let (before, after) = self.rest.split_once(separator)?;
        Some((Scanner::new(before, self.symbols), Scanner::new(after, self.symbols)))
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest.trim_start();
        taken
    }

    /// Consumes `text` if it comes next.
    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.rest.starts_with(text);
        if found {
            self.take(text.len());
        }
        found
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.unexpected(&format!("`{text}`"))) }
    }

    pub fn expect_end(&self) -> Result<()> {
        if self.is_empty() { Ok(()) } else { Err(self.unexpected("the end of the line")) }
    }

    pub fn unexpected(&self, expected: &str) -> Error {
        match self.rest.chars().take(40).collect::<String>() {
            found if found.is_empty() => Error::new(format!("expected {expected} at the end of the line")),
            found => Error::new(format!("expected {expected} at {found:?}")),
        }
    }

    /// The name or number that comes next; empty if there is none.
    pub fn peek_word(&self) -> &'a str {
        &self.rest[..self.rest.find(|character| !is_word_character(character)).unwrap_or(self.rest.len())]
    }

    pub fn word(&mut self) -> &'a str {
        self.take(self.peek_word().len())
    }

    /// Consumes `name(`, if that comes next.
    pub fn eat_call(&mut self, name: &str) -> bool {
        let mut ahead = *self;
        let found = ahead.word() == name && ahead.eat("(");
        if found {
            *self = ahead;
        }
        found
    }

    pub fn is_symbol(&self, word: &str) -> bool {
        self.symbols.contains_key(word)
    }

    /// The text between quotes, which has no escapes.
    pub fn string(&mut self) -> Result<&'a str> {
        let end = self.rest.strip_prefix('"').and_then(|rest| rest.find('"'));
        let end = end.ok_or_else(|| self.unexpected("a string"))?;
        Ok(&self.take(end + 2)[1..=end])
    }

    /// The position in `names` of the next word.
    pub fn choice(&mut self, names: &[&str]) -> Result<usize> {
        let index = names.iter().position(|name| !name.is_empty() && *name == self.peek_word());
        let index = index.ok_or_else(|| self.unexpected(&format!("one of {}", names.join(", "))))?;
        self.word();
        Ok(index)
    }

    /// A number with a point or an exponent, if one comes next.
    pub fn float(&mut self) -> Option<f64> {
        let digits = self.rest.strip_prefix('-').unwrap_or(self.rest);
        let mut length = digits.find(|character| !is_word_character(character)).unwrap_or(digits.len());
        if digits[..length].ends_with(['e', 'E']) && digits[length..].starts_with(['+', '-']) {
            length += 1 + digits[length + 1..].bytes().take_while(u8::is_ascii_digit).count();
        }
        let is_float = digits.starts_with(|first: char| first.is_ascii_digit() || first == '.')
            && digits[..length].contains(['.', 'e', 'E']);
        let length = length + self.rest.len() - digits.len();
        let value = self.rest[..length].parse().ok().filter(|_| is_float)?;
        self.take(length);
        Some(value)
    }

    pub fn integer(&mut self) -> Result<i64> {
        self.expression(1, 0)
    }

    /// An expression with no binary operator outside parentheses, as between the bars of an absolute value.
    pub fn simple_integer(&mut self) -> Result<i64> {
        self.term(0)
    }

    /// An integer from 0 to `most`.
    pub fn at_most(&mut self, most: u32) -> Result<u32> {
        let value = self.integer()?;
        ensure!((0..=most.into()).contains(&value), "{value} is outside 0 to {most}");
        Ok(value as u32)
    }

    /// `[a, b, ...]`, each at most `most`.
    pub fn list(&mut self, most: u32) -> Result<Vec<u32>> {
        self.expect("[")?;
        let mut values = vec![self.at_most(most)?];
        while self.eat(",") {
            values.push(self.at_most(most)?);
        }
        self.expect("]").map(|()| values)
    }

    fn expression(&mut self, lowest: u8, depth: u32) -> Result<i64> {
        let mut left = self.term(depth)?;
        while let Some(&(operator, precedence)) = OPERATORS.iter().find(|(text, _)| self.rest.starts_with(text)) {
            if precedence < lowest {
                break;
            }
            self.eat(operator);
            let right = self.expression(precedence + 1, depth)?;
            let amount = u32::try_from(right).ok();
            let result = match operator {
                "<<" => amount.and_then(|amount| left.checked_shl(amount)),
                ">>" => amount.and_then(|amount| (left as u64).checked_shr(amount)).map(|shifted| shifted as i64),
                "*" => Some(left.wrapping_mul(right)),
                "/" => left.checked_div(right),
                "%" => left.checked_rem(right),
                "&" => Some(left & right),
                "|" => Some(left | right),
                "^" => Some(left ^ right),
                "+" => Some(left.wrapping_add(right)),
                _ => Some(left.wrapping_sub(right)),
            };
            left = result.ok_or_else(|| Error::new(format!("{left} {operator} {right} has no value")))?;
        }
        Ok(left)
    }

    fn term(&mut self, depth: u32) -> Result<i64> {
        ensure!(depth < MAX_NESTING, "an expression is nested more than {MAX_NESTING} deep");
        if self.eat("(") {
            let value = self.expression(1, depth + 1)?;
            return self.expect(")").map(|()| value);
        } else if self.eat("-") {
            return Ok(self.term(depth + 1)?.wrapping_neg());
        } else if self.eat("~") {
            return Ok(!self.term(depth + 1)?);
        } else if self.eat("+") {
            return self.term(depth + 1);
        }
        let word = self.peek_word();
        let (digits, radix) = match word.as_bytes() {
            [b'0', b'x' | b'X', ..] => (&word[2..], 16),
            [b'0', b'b' | b'B', ..] => (&word[2..], 2),
            [b'0', ..] => (word, 8),
            _ => (word, 10),
        };
        let value = u64::from_str_radix(digits, radix).ok().map(|value| value as i64);
        let Some(value) = value.or(self.symbols.get(word).copied()) else { bail!("{}", self.unexpected("an integer")) };
        self.word();
        Ok(value)
    }
}
