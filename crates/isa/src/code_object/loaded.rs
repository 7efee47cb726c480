//! A code object after reading: sections at their addresses, symbols and kernels.

use super::{KernelDescriptor, KernelMetadata, RelocationKind};
use crate::error::bail;
use crate::{Error, Result, Target};

/// Any compiler's code object. Addresses count from the start of the loaded image.
///
/// A relocatable file is linked as it is read, so both kinds look the same.
#[derive(Clone, Debug)]
pub struct CodeObject {
    /// With the first kernel's wave size and CU mode.
    pub target: Target,
    pub version: u8,
    pub is_relocatable: bool,
    /// The sections that are loaded, in order of address. They do not overlap.
    pub sections: Vec<Section>,
    /// The sections whose names begin with `.debug_`.
    pub debug_sections: Vec<Section>,
    /// In order of address, one for each address.
    pub functions: Vec<FunctionInfo>,
    /// In order of address, descriptors included.
    pub variables: Vec<VariableInfo>,
    pub kernels: Vec<KernelInfo>,
    /// What is left for the loader to patch, in order of address.
    pub relocations: Vec<LoadRelocation>,
}

#[derive(Clone, Debug)]
pub struct Section {
    pub name: String,
    pub address: u64,
    pub size: u64,
    /// Empty in a section of zeros.
    pub bytes: Vec<u8>,
    pub executable: bool,
    pub writable: bool,
}

#[derive(Clone, Debug)]
pub struct FunctionInfo {
    pub name: String,
    pub address: u64,
    /// Up to the next function or the section's end, if the symbol gives none.
    pub size: u64,
    /// A kernel's has its own wave size and CU mode.
    pub target: Target,
    /// An index into [`CodeObject::kernels`].
    pub kernel: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct VariableInfo {
    pub name: String,
    pub address: u64,
    pub size: u64,
}

#[derive(Clone, Debug)]
pub struct KernelInfo {
    pub name: String,
    /// With this kernel's wave size and CU mode.
    pub target: Target,
    /// The address of the first instruction.
    pub entry: u64,
    pub descriptor_address: u64,
    pub descriptor: KernelDescriptor,
    pub descriptor_bytes: [u8; KernelDescriptor::SIZE],
    /// `None` if the note does not list the kernel.
    pub metadata: Option<KernelMetadata>,
}

/// A place that depends on where the image is loaded, or on another code object.
#[derive(Clone, Debug)]
pub struct LoadRelocation {
    pub address: u64,
    /// An absolute kind, unless the symbol is undefined.
    pub kind: RelocationKind,
    pub value: LoadValue,
}

#[derive(Clone, Debug)]
pub enum LoadValue {
    /// An address in the image.
    Address(u64),
    Undefined {
        name: String,
        addend: i64,
        weak: bool,
    },
}

impl CodeObject {
    /// The largest image that [`CodeObject::load`] builds.
    pub const MAX_IMAGE_BYTES: u64 = 1 << 30;

    pub fn kernel(&self, name: &str) -> Option<&KernelInfo> {
        self.kernels.iter().find(|kernel| kernel.name == name)
    }

    /// Sets the wave size of the functions that are not kernels. The file itself records it only for kernels.
    pub fn set_wave_size(&mut self, lanes: u32) -> Result<()> {
        self.target = self.target.with_wave_size(lanes)?;
        let callable = self.functions.iter_mut().filter(|function| function.kernel.is_none());
        callable.for_each(|function| function.target = self.target);
        Ok(())
    }

    pub fn section_at(&self, address: u64) -> Option<&Section> {
        let section = self.sections[..self.sections.partition_point(|section| section.address <= address)].last()?;
        (address - section.address < section.size).then_some(section)
    }

    /// The function that covers an address.
    pub fn function_at(&self, address: u64) -> Option<&FunctionInfo> {
        let function =
            self.functions[..self.functions.partition_point(|function| function.address <= address)].last()?;
        (address - function.address < function.size).then_some(function)
    }

    /// The bytes from an address to the end of its section.
    pub fn bytes_from(&self, address: u64) -> Option<&[u8]> {
        let section = self.section_at(address)?;
        section.bytes.get((address - section.address) as usize..)
    }

    /// The machine code of one of this object's functions.
    pub fn code(&self, function: &FunctionInfo) -> &[u8] {
        self.bytes_from(function.address).and_then(|bytes| bytes.get(..function.size as usize)).unwrap_or_default()
    }

    pub fn image_size(&self) -> u64 {
        self.sections.last().map_or(0, |section| section.address + section.size)
    }

    /// The image as the loader would place it at `base`. `resolve` gives the addresses of undefined symbols.
    pub fn load(&self, base: u64, mut resolve: impl FnMut(&str) -> Option<u64>) -> Result<Vec<u8>> {
        let size = self.image_size();
        if size > Self::MAX_IMAGE_BYTES {
            bail!("the code object takes {size} bytes when loaded; the limit is {}", Self::MAX_IMAGE_BYTES);
        }
        let mut image = vec![0; size as usize];
        for section in &self.sections {
            image[section.address as usize..][..section.bytes.len()].copy_from_slice(&section.bytes);
        }
        for relocation in &self.relocations {
            let value = match &relocation.value {
                LoadValue::Address(address) => base.wrapping_add(*address),
                LoadValue::Undefined { name, addend, weak } => match resolve(name).or(weak.then_some(0)) {
                    Some(address) => address.wrapping_add_signed(*addend),
                    None => bail!("the code object uses the undefined symbol {name:?}"),
                },
            };
            let origin = if relocation.kind.is_absolute() { 0 } else { base.wrapping_add(relocation.address) };
            let patched = relocation.kind.patch(&mut image, relocation.address, value.wrapping_sub(origin));
            patched
                .ok_or_else(|| Error::new(format!("a relocation at {:#x} is outside the image", relocation.address)))?;
        }
        Ok(image)
    }
}
