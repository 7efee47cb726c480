//! The way in: tells text from bitcode, and reads a whole module.

use crate::bitcode::{BitcodeReader, is_bitcode};
use crate::build::Builder;
use crate::error::Result;
use crate::text::TextReader;
use crate::{Error, FunctionId, Module};

/// The size of the largest input.
pub const MAX_INPUT_BYTES: usize = 1 << 30;

/// A reader that has read everything but the function bodies, and reads those on request.
pub(crate) trait Reader {
    fn builder(&mut self) -> &mut Builder;

    /// Reads and verifies the body of a function that the module defines.
    fn read_body(&mut self, function: FunctionId) -> Result<()>;
}

pub(crate) fn open(bytes: &[u8]) -> Result<Box<dyn Reader + '_>> {
    if bytes.len() > MAX_INPUT_BYTES {
        return Err(Error::new(0, "the input is larger than the limit of 1 GiB").into());
    }
    Ok(if is_bitcode(bytes) { Box::new(BitcodeReader::open(bytes)?) } else { Box::new(TextReader::open(bytes)?) })
}

/// Reads and verifies a module of LLVM IR, as text or bitcode.
pub fn read(bytes: &[u8]) -> std::result::Result<Module, Error> {
    let mut reader = open(bytes).map_err(|error| *error)?;
    for function in reader.builder().module.declarations.keys() {
        if reader.builder().module.declarations[function].is_defined {
            reader.read_body(function).map_err(|error| *error)?;
        }
    }
    Ok(std::mem::take(&mut reader.builder().module))
}
