//! Buffers from and to NumPy's `.npy` files.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

use npyz::{DType, Endianness, NpyHeader, Order, WriteOptions, WriterBuilder};

use crate::{Buffer, ScalarType};

/// NumPy's kind and size. It has no bfloat16, whose bits travel as `u2`.
fn type_code(element: ScalarType) -> &'static str {
    ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "u2", "f4", "f8"][element as usize]
}

fn invalid<T>(problem: String) -> io::Result<T> {
    Err(io::Error::new(io::ErrorKind::InvalidData, problem))
}

/// Reads an array of at most `max_bytes`, which must hold `declared` elements if that is given.
pub(crate) fn read(path: &Path, declared: Option<ScalarType>, max_bytes: u64) -> io::Result<Buffer> {
    let mut file = BufReader::new(File::open(path)?);
    let header = NpyHeader::from_reader(&mut file).or_else(|_| invalid("it has no valid .npy header".to_owned()))?;
    let DType::Plain(stored) = header.dtype() else { return invalid("its elements are not plain numbers".to_owned()) };
    let code = match &stored.to_string()[1..] {
        "b1" => "u1".to_owned(),
        code => code.to_owned(),
    };
    let Some(element) = declared.into_iter().chain(ScalarType::ALL).find(|&element| type_code(element) == code) else {
        return invalid(format!("its dtype {stored} has no matching type"));
    };
    if let Some(declared) = declared.filter(|&declared| declared != element) {
        return invalid(format!("it holds {}, but `type` is {}", element.name(), declared.name()));
    }
    let shape = header.shape().to_vec();
    if header.order() == Order::Fortran && shape.len() > 1 {
        return invalid("it is in Fortran order; save numpy.ascontiguousarray of it".to_owned());
    }
    let size = shape.iter().fold(element.size() as u64, |size, &extent| size.saturating_mul(extent));
    if size > max_bytes {
        return invalid(format!("it has {size} bytes, and the launch has room for {max_bytes}"));
    }
    let mut bytes = Vec::new();
    if file.take(size).read_to_end(&mut bytes)? as u64 != size {
        return invalid(format!("it ends after {} of its {size} bytes", bytes.len()));
    }
    if stored.endianness() == Endianness::Big {
        bytes.chunks_exact_mut(element.size()).for_each(<[u8]>::reverse);
    }
    Ok(Buffer { shape, ..Buffer::new(element, bytes) })
}

pub(crate) fn write(path: &Path, element: ScalarType, shape: &[u64], bytes: &[u8]) -> io::Result<()> {
    let byte_order = if element.size() == 1 { '|' } else { '<' };
    let stored = format!("{byte_order}{}", type_code(element)).parse().map_err(io::Error::other)?;
    let mut contents = Vec::new();
    WriteOptions::new_header_only()
        .dtype(DType::Plain(stored))
        .shape(shape)
        .writer(&mut contents)
        .write_header_only()?;
    contents.extend_from_slice(bytes);
    std::fs::write(path, contents)
}
