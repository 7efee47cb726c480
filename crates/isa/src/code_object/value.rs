//! The metadata note as a tree, in MessagePack for code objects and in YAML for assembly.

use crate::error::{bail, ensure};
use crate::{Error, Result};
use rmp::encode::{ByteBuf, ValueWriteError};
use rmp::{Marker, decode, encode};
use std::convert::Infallible;
use std::fmt::{self, Write};

/// The note's own structure is five levels deep.
const MAX_DEPTH: usize = 32;

#[derive(Debug, PartialEq)]
pub(super) enum Value<'a> {
    /// Nil or a floating-point number: no key that we read has one.
    Other,
    Boolean(bool),
    Integer(i128),
    String(&'a str),
    Array(Vec<Value<'a>>),
    Map(Vec<(&'a str, Value<'a>)>),
}

impl<'a> Value<'a> {
    pub fn from_message_pack(mut bytes: &'a [u8]) -> Result<Value<'a>> {
        Value::read(&mut bytes, 0)
    }

    fn read(input: &mut &'a [u8], depth: usize) -> Result<Value<'a>> {
        fn malformed(error: impl fmt::Display) -> Error {
            Error::new(format!("malformed MessagePack: {error}"))
        }
        ensure!(depth < MAX_DEPTH, "values are nested more than {MAX_DEPTH} deep");
        let Some(&first) = input.first() else { bail!("the note ends in the middle of a value") };
        Ok(match Marker::from_u8(first) {
            Marker::Null => decode::read_nil(input).map(|()| Value::Other).map_err(malformed)?,
            Marker::F32 => decode::read_f32(input).map(|_| Value::Other).map_err(malformed)?,
            Marker::F64 => decode::read_f64(input).map(|_| Value::Other).map_err(malformed)?,
            Marker::True | Marker::False => Value::Boolean(decode::read_bool(input).map_err(malformed)?),
            Marker::FixStr(_) | Marker::Str8 | Marker::Str16 | Marker::Str32 => {
                let length = decode::read_str_len(input).map_err(malformed)?;
                let Some(text) = input.split_off(..length as usize) else { bail!("the note ends inside a string") };
                Value::String(str::from_utf8(text).map_err(malformed)?)
            }
            Marker::FixArray(_) | Marker::Array16 | Marker::Array32 => {
                let length = decode::read_array_len(input).map_err(malformed)?;
                Value::Array((0..length).map(|_| Value::read(input, depth + 1)).collect::<Result<_>>()?)
            }
            Marker::FixMap(_) | Marker::Map16 | Marker::Map32 => {
                let length = decode::read_map_len(input).map_err(malformed)?;
                let entry = |_| {
                    let Value::String(key) = Value::read(input, depth + 1)? else { bail!("a key is not a string") };
                    Ok((key, Value::read(input, depth + 1)?))
                };
                Value::Map((0..length).map(entry).collect::<Result<_>>()?)
            }
            _ => Value::Integer(decode::read_int(input).map_err(malformed)?),
        })
    }

    pub fn write_message_pack(&self, out: &mut ByteBuf) -> Result<(), ValueWriteError<Infallible>> {
        match self {
            Value::Other => encode::write_nil(out).map_err(ValueWriteError::InvalidMarkerWrite),
            Value::Boolean(flag) => encode::write_bool(out, *flag).map_err(ValueWriteError::InvalidMarkerWrite),
            Value::Integer(number) => encode::write_sint(out, *number as i64).map(|_| ()),
            Value::String(text) => encode::write_str(out, text),
            Value::Array(items) => {
                encode::write_array_len(out, items.len() as u32)?;
                items.iter().try_for_each(|item| item.write_message_pack(out))
            }
            Value::Map(entries) => {
                encode::write_map_len(out, entries.len() as u32)?;
                entries.iter().try_for_each(|(key, value)| {
                    encode::write_str(out, key)?;
                    value.write_message_pack(out)
                })
            }
        }
    }

    /// Continues the current line; any further lines are indented by `indent`.
    pub fn write_yaml(&self, out: &mut String, indent: usize) -> fmt::Result {
        let new_line = |out: &mut String, indent: usize| write!(out, "\n{:indent$}", "");
        match self {
            Value::Other => out.write_str("~"),
            Value::Boolean(flag) => write!(out, "{flag}"),
            Value::Integer(number) => write!(out, "{number}"),
            Value::String(text) => write_yaml_string(out, text),
            Value::Array(items) if items.is_empty() => out.write_str("[]"),
            Value::Array(items) => items.iter().try_for_each(|item| {
                new_line(out, indent)?;
                out.write_str("- ")?;
                item.write_yaml(out, indent + 2)
            }),
            Value::Map(entries) => entries.iter().enumerate().try_for_each(|(index, (key, value))| {
                if index > 0 {
                    new_line(out, indent)?;
                }
                let is_block = matches!(value, Value::Array(items) if !items.is_empty());
                write!(out, "{key}:{}", if is_block { "" } else { " " })?;
                value.write_yaml(out, indent + 2)
            }),
        }
    }
}

/// LLVM guesses a scalar's type from its text even in quotes, unless it is tagged.
fn write_yaml_string(out: &mut String, text: &str) -> fmt::Result {
    const NOT_TEXT: [&str; 12] =
        ["y", "n", "yes", "no", "on", "off", "true", "false", "null", "inf", "infinity", "nan"];
    let is_plain = text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte))
        && !NOT_TEXT.iter().any(|word| word.eq_ignore_ascii_case(text));
    if is_plain {
        return out.write_str(text);
    }
    out.write_str("!str \"")?;
    for character in text.chars() {
        // The assembler's lexer sees this text first, so nothing in it may look like a quote or a line end.
        match character {
            ' '..='~' if !matches!(character, '"' | '\\') => out.write_char(character)?,
            _ => write!(out, "\\U{:08x}", u32::from(character))?,
        }
    }
    out.write_char('"')
}
