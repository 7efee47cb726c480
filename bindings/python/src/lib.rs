//! `wavelane._native`: the Rust API on plain bytes. The Python package gives it types and arrays.

use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use wavelane::launch::{Argument, Buffer, Launch, ScalarType};
use wavelane::{CompileOptions, Emit, Error, Library, RunOptions};

mod exception {
    pyo3::import_exception!(wavelane, Error);
}

fn raise(error: Error) -> PyErr {
    let kind = format!("{:?}", error.kind()).to_lowercase();
    let (line, column) = error.location().map(|at| (at.line, at.column)).unzip();
    exception::Error::new_err((error.to_string(), kind, line, column))
}

#[pyfunction]
fn compile(
    python: Python,
    ir: &[u8],
    gpu: Option<String>,
    features: String,
    emit: &str,
    link: Vec<PathBuf>,
    device_libraries: Option<PathBuf>,
) -> PyResult<Vec<u8>> {
    let emit = match emit {
        "hsaco" => Emit::Hsaco,
        "obj" => Emit::Obj,
        "asm" => Emit::Asm,
        _ => return Err(PyValueError::new_err(format!("emit is {emit:?}, not \"hsaco\", \"obj\" or \"asm\""))),
    };
    let compile = || {
        let link = link.iter().map(|path| Library::read(path)).collect::<Result<_, _>>()?;
        wavelane::compile(ir, &CompileOptions { gpu, features, emit, link, device_libraries, ..Default::default() })
    };
    Ok(python.detach(compile).map_err(raise)?.bytes)
}

#[pyfunction]
fn check(python: Python, code_object: &[u8]) -> PyResult<Vec<String>> {
    Ok(python.detach(|| wavelane::check(code_object)).map_err(raise)?.iter().map(ToString::to_string).collect())
}

/// A kernel argument that is not null.
#[derive(FromPyObject)]
enum RawArgument {
    LdsBytes(u32),
    /// The contents, and whether they are a buffer's rather than a value's.
    Contents(pyo3::pybacked::PyBackedBytes, bool),
}

/// Returns the contents of the buffers afterwards.
#[pyfunction]
fn run(
    python: Python,
    code_object: &[u8],
    kernel: Option<&str>,
    sizes: (Vec<u32>, Vec<u32>),
    arguments: Vec<Option<RawArgument>>,
    dynamic_lds_bytes: u32,
) -> PyResult<Vec<Vec<u8>>> {
    let convert = |argument| match argument {
        None => Argument::Null,
        Some(RawArgument::LdsBytes(bytes)) => Argument::Lds { bytes },
        Some(RawArgument::Contents(bytes, true)) => Argument::Buffer(Buffer::new(ScalarType::U8, bytes.to_vec())),
        Some(RawArgument::Contents(bytes, false)) => Argument::Value { element: ScalarType::U8, bytes: bytes.to_vec() },
    };
    let run = || {
        let launch = Launch::new(kernel, &sizes.0, &sizes.1, arguments.into_iter().map(convert).collect());
        let launch = Launch { dynamic_lds_bytes, ..launch.map_err(Error::input)? };
        wavelane::check_and_run(code_object, &launch, &RunOptions::default())
    };
    Ok(python.detach(run).map_err(raise)?.buffers)
}

#[pyfunction]
fn main(python: Python, arguments: Vec<OsString>) -> u8 {
    python.detach(|| wavelane::cli::main(arguments))
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(compile, module)?)?;
    module.add_function(wrap_pyfunction!(check, module)?)?;
    module.add_function(wrap_pyfunction!(run, module)?)?;
    module.add_function(wrap_pyfunction!(main, module)?)
}
