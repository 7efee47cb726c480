//! Bitcode libraries to link, and which of ROCm's a target needs.

use std::path::Path;

use wavelane_isa::Target;

use crate::{Error, ErrorKind};

/// A library of LLVM IR, such as ROCm's `ocml.bc`.
#[derive(Clone, Debug)]
pub struct Library {
    /// What errors call it.
    pub name: String,
    /// Text or bitcode.
    pub ir: Vec<u8>,
}

impl Library {
    /// The library in a file, named by its path.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let name = path.display().to_string();
        match std::fs::read(path) {
            Ok(ir) => Ok(Self { name, ir }),
            Err(error) => Err(Error::new(ErrorKind::Io, format!("cannot read {name}: {error}"))),
        }
    }
}

/// ROCm's device libraries in `folder`, with the `oclc_*` files that describe the target and choose exact math.
pub(crate) fn rocm(folder: &Path, target: Target, code_object_version: u32) -> Result<Vec<Library>, Error> {
    let described = [
        format!("oclc_isa_version_{}", target.name().trim_start_matches("gfx")),
        format!("oclc_wavefrontsize64_{}", if target.is_wave64() { "on" } else { "off" }),
        format!("oclc_abi_version_{code_object_version}00"),
    ];
    let required = described.iter().map(String::as_str).chain(["ocml", "ockl"]);
    // Newer releases of ROCm have dropped some of these.
    let optional = [
        "opencl",
        "hip",
        "oclc_correctly_rounded_sqrt_on",
        "oclc_daz_opt_off",
        "oclc_finite_only_off",
        "oclc_unsafe_math_off",
    ];
    let path = |name: &str| folder.join(format!("{name}.bc"));
    required
        .map(path)
        .chain(optional.into_iter().map(path).filter(|path| path.exists()))
        .map(|path| Library::read(&path))
        .collect()
}
