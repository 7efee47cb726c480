//! Reading calling conventions, and the attributes of parameters and functions.

use super::TextReader;
use super::constants::is_constant_keyword;
use super::types::is_type_keyword;
use crate::Type;
use crate::build::attributes::{self, FUNCTION_KEYWORDS, HIDDEN_ARGUMENT, PARAMETER_KEYWORDS, POINTEE_FLAGS, look_up};
use crate::error::Result;
use crate::{Align, CallingConvention, DenormalHandling, DenormalMode, FunctionAttributes, Parameter, ParameterFlags};

impl TextReader<'_> {
    pub(super) fn convention(&mut self) -> Result<CallingConvention> {
        let start = self.lexer;
        let number = match self.lexer.peek_word() {
            b"cc" => {
                self.lexer.advance(2);
                self.lexer.number()?
            }
            word @ ([.., b'c', b'c'] | [b'a', b'm', b'd', ..] | [b's', b'p', b'i', ..] | [b'p', b't', b'x', ..]) => {
                match self.lexer.keyword(attributes::convention_number) {
                    Some(number) => number,
                    None => {
                        return start.error(format!("the calling convention {} is not supported", word.escape_ascii()));
                    }
                }
            }
            _ => return Ok(CallingConvention::C),
        };
        attributes::convention(number).or_else(|message| start.error(message))
    }

    /// What follows `align`.
    #[inline]
    pub(super) fn alignment(&mut self) -> Result<Align> {
        let start = self.lexer.position();
        let bytes = if self.lexer.peek() == b'(' { self.lexer.parenthesized_number()? } else { self.lexer.number()? };
        let malformed = || self.lexer.at(start).error("an alignment must be a power of two, at most 2^32");
        Align::from_bytes(bytes).map_or_else(malformed, Ok)
    }

    /// The attributes of a parameter or result, which end where a type or a value starts.
    #[inline]
    pub(super) fn parameter_attributes(&mut self, ty: Type) -> Result<Parameter> {
        let mut parameter = Parameter::new(ty);
        while matches!(self.lexer.peek(), b'a'..=b'z' | b'"') && self.parameter_attribute(&mut parameter)? {}
        Ok(parameter)
    }

    fn parameter_attribute(&mut self, parameter: &mut Parameter) -> Result<bool> {
        if self.lexer.peek() == b'"' {
            if *self.lexer.string()? == *HIDDEN_ARGUMENT.as_bytes() {
                parameter.flags |= ParameterFlags::HIDDEN_ARGUMENT;
            }
            if self.lexer.eat(b'=') {
                self.lexer.string()?;
            }
            return Ok(true);
        }
        let word = self.lexer.peek_word();
        if is_type_keyword(word) || is_constant_keyword(word) {
            return Ok(false);
        }
        if matches!(word, b"inalloca" | b"preallocated" | b"swifterror") {
            return self.lexer.error(format!("the attribute `{}` is not supported", word.escape_ascii()));
        }
        self.lexer.advance(word.len());
        let flags = look_up(&PARAMETER_KEYWORDS, word);
        parameter.flags |= flags;
        match word {
            b"align" => parameter.align = Some(self.alignment()?),
            b"dereferenceable" => parameter.dereferenceable = self.lexer.parenthesized_number()?,
            b"range" => self.range_attribute(parameter)?,
            _ if flags.intersects(POINTEE_FLAGS) => {
                self.lexer.expect(b'(')?;
                parameter.pointee = Some(self.ty()?);
                self.lexer.expect(b')')?;
            }
            _ if self.lexer.peek() == b'(' => self.lexer.skip_bracketed()?,
            _ => {}
        }
        Ok(true)
    }

    fn range_attribute(&mut self, parameter: &mut Parameter) -> Result<()> {
        let start = self.lexer;
        self.lexer.expect(b'(')?;
        let ty = self.ty()?;
        if let Some(low) = self.small_integer()
            && self.lexer.eat(b',')
            && let Some(high) = self.small_integer()
        {
            parameter.range = attributes::value_range(ty.bits(), low, high);
            return self.lexer.expect(b')');
        }
        self.lexer = start;
        self.lexer.skip_bracketed()
    }

    /// One function attribute that is a keyword or a string.
    pub(super) fn function_attribute(&mut self, attributes: &mut FunctionAttributes) -> Result<()> {
        let start = self.lexer;
        if self.lexer.peek() == b'"' {
            let key = self.lexer.string()?;
            let value = if self.lexer.eat(b'=') { self.lexer.string()? } else { Default::default() };
            return attributes::apply_string(attributes, &key, &value).or_else(|message| start.error(message));
        }
        match self.lexer.word() {
            b"" => return start.expected("an attribute"),
            b"memory" => self.memory_attribute(attributes)?,
            b"denormal_fpenv" => self.denormal_attribute(attributes)?,
            word => {
                attributes.flags |= look_up(&FUNCTION_KEYWORDS, word);
                if self.lexer.peek() == b'(' {
                    self.lexer.skip_bracketed()?;
                } else if self.lexer.eat(b'=') {
                    self.lexer.number()?;
                }
            }
        }
        Ok(())
    }

    /// The word after an optional `prefix:`, and whether there was one.
    fn prefixed_word(&mut self) -> (&[u8], bool) {
        let word = self.lexer.word();
        if self.lexer.eat(b':') { (self.lexer.word(), true) } else { (word, false) }
    }

    /// `memory(read, argmem: readwrite)`
    fn memory_attribute(&mut self, attributes: &mut FunctionAttributes) -> Result<()> {
        let (mut reads, mut writes) = (false, false);
        self.list(b'(', b')', |reader| {
            let (effect, _) = reader.prefixed_word();
            reads |= !matches!(effect, b"none" | b"write");
            writes |= !matches!(effect, b"none" | b"read");
            Ok(())
        })?;
        attributes.flags |= attributes::memory_effects(reads, writes);
        Ok(())
    }

    /// `denormal_fpenv(ieee|ieee, float: preservesign)`, which follows the string attributes after LLVM 22.
    fn denormal_attribute(&mut self, attributes: &mut FunctionAttributes) -> Result<()> {
        let handling = |word: &[u8]| match word {
            b"preservesign" => Some(DenormalHandling::PreserveSign),
            b"positivezero" => Some(DenormalHandling::PositiveZero),
            _ => DenormalHandling::from_keyword(word),
        };
        self.list(b'(', b')', |reader| {
            let start = reader.lexer;
            let (word, is_for_float) = reader.prefixed_word();
            let output = handling(word);
            let input = if reader.lexer.eat(b'|') { handling(reader.lexer.word()) } else { output };
            let (Some(output), Some(input)) = (output, input) else { return start.expected("a denormal mode") };
            match is_for_float {
                true => attributes.denormal_mode_f32 = Some(DenormalMode { output, input }),
                false => attributes.denormal_mode = DenormalMode { output, input },
            }
            Ok(())
        })
    }

    /// Applies the group `#number`. As in LLVM, one that is not defined is empty.
    pub(super) fn attribute_group(&mut self, number: u64, attributes: &mut FunctionAttributes) -> Result<()> {
        let Some(&position) = self.attribute_groups.get(&number) else { return Ok(()) };
        self.visit(position, |reader| {
            reader.lexer.expect(b'{')?;
            while reader.lexer.peek() != b'}' {
                reader.function_attribute(attributes)?;
            }
            Ok(())
        })
    }
}
