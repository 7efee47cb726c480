//! The C API. `include/wavelane.h` documents it, and its structs must match those here.

use std::ffi::{CStr, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use wavelane::launch::{Argument, Buffer, Launch, ScalarType};
use wavelane::{CompileOptions, Emit, Error, ErrorKind, Library, RunOptions};

#[repr(u32)]
enum Status {
    Ok,
    BadInput,
    BadUsage,
    Fault,
    Internal,
}

/// `wavelane_result`, followed by the storage that it points into.
#[repr(C)]
pub struct Reply {
    status: Status,
    line: u32,
    column: u32,
    data: *const u8,
    size: usize,
    storage: Vec<u8>,
}

#[repr(C)]
pub struct Bytes {
    data: *const u8,
    size: usize,
}

#[repr(C)]
pub struct Options {
    gpu: *const c_char,
    features: *const c_char,
    emit: u32,
    link: *const Bytes,
    link_count: usize,
}

const VALUE: u32 = 0;
const BUFFER: u32 = 1;
const LDS: u32 = 2;
const NULL: u32 = 3;

#[repr(C)]
pub struct RawArgument {
    kind: u32,
    data: *mut u8,
    size: usize,
}

#[repr(C)]
pub struct RawLaunch {
    kernel: *const c_char,
    grid: [u32; 3],
    workgroup: [u32; 3],
    dynamic_lds_bytes: u32,
    arguments: *const RawArgument,
    argument_count: usize,
}

/// Runs the body of an entry point. No panic gets past it.
fn reply(body: impl FnOnce() -> Result<Vec<u8>, Error>) -> Box<Reply> {
    let (status, place, mut storage) = match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(output)) => (Status::Ok, None, output),
        Ok(Err(error)) => {
            let status = match error.kind() {
                ErrorKind::Usage => Status::BadUsage,
                ErrorKind::Fault => Status::Fault,
                _ => Status::BadInput,
            };
            (status, error.location().map(|at| (at.line as u32, at.column as u32)), error.to_string().into_bytes())
        }
        Err(_) => (Status::Internal, None, b"internal error: wavelane panicked".to_vec()),
    };
    let (size, (line, column)) = (storage.len(), place.unwrap_or_default());
    storage.push(0);
    Box::new(Reply { status, line, column, data: storage.as_ptr(), size, storage })
}

fn wrong_usage(message: &str) -> Error {
    Error::new(ErrorKind::Usage, message)
}

/// # Safety
/// Unless `data` is null, it must point to `count` elements.
unsafe fn slice<'a, T>(data: *const T, count: usize) -> Result<&'a [T], Error> {
    match count {
        0 => Ok(&[]),
        _ if data.is_null() => Err(wrong_usage("a pointer is null, but its size is not zero")),
        _ => Ok(unsafe { std::slice::from_raw_parts(data, count) }),
    }
}

/// # Safety
/// `text` must be null or end with a zero byte.
unsafe fn string(text: *const c_char) -> Option<String> {
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned())
}

impl Options {
    /// # Safety
    /// The pointers must be as the header describes.
    unsafe fn convert(&self) -> Result<CompileOptions, Error> {
        let emit = [Emit::Hsaco, Emit::Obj, Emit::Asm].get(self.emit as usize).copied();
        let mut options = CompileOptions {
            emit: emit.ok_or_else(|| wrong_usage("`emit` is not a wavelane_emit"))?,
            ..Default::default()
        };
        (options.gpu, options.features) = unsafe { (string(self.gpu), string(self.features).unwrap_or_default()) };
        for (index, library) in unsafe { slice(self.link, self.link_count) }?.iter().enumerate() {
            options.link.push(Library {
                name: format!("link[{index}]"),
                ir: unsafe { slice(library.data, library.size) }?.to_vec(),
            });
        }
        Ok(options)
    }
}

impl RawArgument {
    /// # Safety
    /// The pointer must be as the header describes.
    unsafe fn convert(&self) -> Result<Argument, Error> {
        let bytes = || unsafe { slice(self.data, self.size) }.map(<[u8]>::to_vec);
        Ok(match self.kind {
            VALUE => Argument::Value { element: ScalarType::U8, bytes: bytes()? },
            BUFFER => Argument::Buffer(Buffer::new(ScalarType::U8, bytes()?)),
            LDS => Argument::Lds { bytes: self.size.try_into().unwrap_or(u32::MAX) },
            NULL => Argument::Null,
            _ => return Err(wrong_usage("an argument's `kind` is not a wavelane_argument_kind")),
        })
    }
}

fn without_trailing_zeros(sizes: &[u32]) -> &[u32] {
    &sizes[..sizes.iter().rposition(|&size| size != 0).unwrap_or(0) + 1]
}

/// # Safety
/// The pointers must be as the header describes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavelane_compile(ir: *const u8, size: usize, options: Option<&Options>) -> Box<Reply> {
    reply(|| {
        let options = options.map(|options| unsafe { options.convert() }).transpose()?.unwrap_or_default();
        Ok(wavelane::compile(unsafe { slice(ir, size) }?, &options)?.bytes)
    })
}

/// # Safety
/// The pointer must be as the header describes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavelane_check(code_object: *const u8, size: usize) -> Box<Reply> {
    reply(|| {
        let findings: Vec<_> =
            wavelane::check(unsafe { slice(code_object, size) }?)?.iter().map(ToString::to_string).collect();
        if findings.is_empty() { Ok(Vec::new()) } else { Err(Error::input(findings.join("\n"))) }
    })
}

/// # Safety
/// The pointers must be as the header describes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavelane_run(code_object: *const u8, size: usize, launch: Option<&RawLaunch>) -> Box<Reply> {
    reply(|| {
        let raw = launch.ok_or_else(|| wrong_usage("`launch` is null"))?;
        let (kernel, raw_arguments) = unsafe { (string(raw.kernel), slice(raw.arguments, raw.argument_count)?) };
        let arguments = raw_arguments.iter().map(|argument| unsafe { argument.convert() }).collect::<Result<_, _>>()?;
        let (grid, workgroup) = (without_trailing_zeros(&raw.grid), without_trailing_zeros(&raw.workgroup));
        let mut launch = Launch::new(kernel.as_deref(), grid, workgroup, arguments).map_err(Error::input)?;
        launch.dynamic_lds_bytes = raw.dynamic_lds_bytes;
        let results = wavelane::check_and_run(unsafe { slice(code_object, size) }?, &launch, &RunOptions::default())?;
        for ((index, before), after) in launch.buffers().zip(&results.buffers) {
            // An input that the kernel left alone may lie in read-only memory.
            if before.bytes != *after {
                unsafe { raw_arguments[index].data.copy_from_nonoverlapping(after.as_ptr(), before.bytes.len()) };
            }
        }
        Ok(Vec::new())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn wavelane_free(result: Option<Box<Reply>>) {
    drop(result);
}
