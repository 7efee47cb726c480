//! Reads an ELF code object, trusting none of its fields.

use super::{
    CodeObject, FunctionInfo, KernelDescriptor, KernelInfo, KernelMetadata, LoadRelocation, LoadValue, NOTE_OWNER,
    NOTE_TYPE, R_AMDGPU_RELATIVE64, RelocationKind, Section, VariableInfo, metadata,
};
use crate::error::{bail, ensure};
use crate::{Error, Result, Target};
use object::read::elf::{FileHeader, Rela, SectionHeader, SectionTable, Sym, SymbolTable};
use object::{LittleEndian as LE, SymbolIndex, elf};
use std::collections::HashMap;

type Header = elf::FileHeader64<LE>;

/// No section may end beyond this, so sums of addresses and sizes cannot overflow.
const MAX_ADDRESS: u64 = 1 << 48;

impl From<object::Error> for Error {
    fn from(error: object::Error) -> Error {
        Error::new(format!("malformed ELF file: {error}"))
    }
}

impl CodeObject {
    /// Whether the bytes begin as an ELF file does.
    pub fn is_elf(file: &[u8]) -> bool {
        file.starts_with(&elf::ELFMAG)
    }

    pub fn read(file: &[u8]) -> Result<CodeObject> {
        ensure!(Self::is_elf(file), "not a code object: it does not begin as an ELF file does");
        let header = Header::parse(file)?;
        header.endian()?;
        ensure!(
            header.e_machine(LE) == elf::EM_AMDGPU,
            "not an AMD GPU code object: e_machine is {}",
            header.e_machine(LE)
        );
        ensure!(
            header.e_ident.os_abi == super::OS_ABI_HSA,
            "not an HSA code object: the OS ABI is {}",
            header.e_ident.os_abi
        );
        let version = header.e_ident.abi_version.saturating_add(2);
        ensure!((4..=6).contains(&version), "code object version {version} is not supported; 4 to 6 are");
        let is_relocatable = header.e_type(LE) == elf::ET_REL;
        ensure!(is_relocatable || header.e_type(LE) == elf::ET_DYN, "e_type is neither ET_DYN nor ET_REL");

        let object = CodeObject {
            target: Target::from_elf_flags(header.e_flags(LE))?,
            version,
            is_relocatable,
            sections: Vec::new(),
            debug_sections: Vec::new(),
            functions: Vec::new(),
            variables: Vec::new(),
            kernels: Vec::new(),
            relocations: Vec::new(),
        };
        let table = header.sections(LE, file)?;
        let budget = file.len().saturating_mul(16).saturating_add(1 << 20);
        let mut reader = Reader { file, table, object, sections: Vec::new(), got: Vec::new(), end: 0, budget };
        reader.read_sections()?;
        reader.read_relocations()?;
        reader.keep_sections()?;
        reader.read_symbols()?;
        let metadata = reader.read_notes()?;
        let mut object = reader.object;
        object.find_kernels(metadata)?;
        object.bound_functions()?;
        Ok(object)
    }

    fn find_kernels(&mut self, metadata: Vec<KernelMetadata>) -> Result<()> {
        let mut metadata: HashMap<_, _> = metadata.into_iter().map(|kernel| (kernel.symbol.clone(), kernel)).collect();
        for variable in &self.variables {
            let Some(name) = variable.name.strip_suffix(".kd") else { continue };
            let Some(&descriptor_bytes) = self.bytes_from(variable.address).and_then(<[u8]>::first_chunk) else {
                bail!("the descriptor {:?} is not 64 bytes of a section", variable.name);
            };
            let descriptor = KernelDescriptor::from_bytes(&descriptor_bytes, self.target);
            let target = descriptor.refine(self.target).map_err(|error| error.about(format!("{:?}", variable.name)))?;
            let entry = variable.address.wrapping_add_signed(descriptor.entry_offset);
            let is_code = self.section_at(entry).is_some_and(|section| section.executable);
            ensure!(is_code, "the entry offset in {:?} does not lead to code", variable.name);
            let metadata = metadata.remove(&variable.name);
            let name = metadata.as_ref().map_or(name, |metadata| &metadata.name).to_owned();
            let descriptor_address = variable.address;
            self.kernels.push(KernelInfo {
                name,
                target,
                entry,
                descriptor_address,
                descriptor,
                descriptor_bytes,
                metadata,
            });
        }
        if let Some(symbol) = metadata.keys().min() {
            bail!("the metadata names the descriptor {symbol:?}, which no symbol defines");
        }
        self.target = self.kernels.first().map_or(self.target, |kernel| kernel.target);
        Ok(())
    }

    /// Gives every kernel a function, and every function a size inside its section.
    fn bound_functions(&mut self) -> Result<()> {
        let mut functions = std::mem::take(&mut self.functions);
        functions.iter_mut().for_each(|function| function.target = self.target);
        functions.extend(self.kernels.iter().enumerate().map(|(index, kernel)| FunctionInfo {
            name: kernel.name.clone(),
            address: kernel.entry,
            size: 0,
            target: kernel.target,
            kernel: Some(index),
        }));
        functions.sort_by_key(|function| (function.address, function.kernel.is_none(), function.size == 0));
        functions.dedup_by(|later, kept| {
            let same = later.address == kept.address;
            kept.size = if same { kept.size.max(later.size) } else { kept.size };
            same
        });
        let mut next = u64::MAX;
        for function in functions.iter_mut().rev() {
            let room = self.bytes_from(function.address).map_or(0, |bytes| bytes.len() as u64);
            ensure!(function.size <= room, "the function {:?} reaches outside its section", function.name);
            let size = if function.size == 0 { room } else { function.size };
            function.size = size.min(next - function.address);
            next = function.address;
        }
        self.functions = functions;
        Ok(())
    }
}

struct Reader<'a> {
    file: &'a [u8],
    table: SectionTable<'a, Header>,
    object: CodeObject,
    /// By ELF index: the loaded and the debug sections, each with whether it is loaded.
    sections: Vec<Option<(Section, bool)>>,
    /// The slots that a relocatable file's references through the GOT need.
    got: Vec<LoadValue>,
    /// The address after the last section.
    end: u64,
    /// The bytes that may still be copied or walked. Headers can name the same bytes again and again.
    budget: usize,
}

impl<'a> Reader<'a> {
    fn spend(&mut self, bytes: &'a [u8]) -> Result<&'a [u8]> {
        ensure!(bytes.len() <= self.budget, "malformed ELF file: its sections or names overlap over and over");
        self.budget -= bytes.len();
        Ok(bytes)
    }

    fn name(&mut self, bytes: &'a [u8]) -> Result<String> {
        Ok(String::from_utf8_lossy(self.spend(bytes)?).into_owned())
    }

    fn read_sections(&mut self) -> Result<()> {
        for header in self.table.iter() {
            let name = self.name(self.table.section_name(LE, header)?)?;
            let has_flag = |flag: u32| header.sh_flags(LE) & u64::from(flag) != 0;
            let (loaded, size) = (has_flag(elf::SHF_ALLOC), header.sh_size(LE));
            if !loaded && (!name.starts_with(".debug_") || has_flag(elf::SHF_COMPRESSED)) {
                self.sections.push(None);
                continue;
            }
            let address = match (loaded, self.object.is_relocatable) {
                (true, true) => self.end.checked_next_multiple_of(header.sh_addralign(LE).max(1)).unwrap_or(u64::MAX),
                (true, false) => header.sh_addr(LE),
                (false, _) => 0,
            };
            ensure!(address.saturating_add(size) <= MAX_ADDRESS, "the section {name:?} ends beyond the address space");
            if loaded {
                self.end = self.end.max(address + size);
            }
            let bytes = self.spend(header.data(LE, self.file)?)?.to_vec();
            let (executable, writable) = (has_flag(elf::SHF_EXECINSTR), has_flag(elf::SHF_WRITE));
            self.sections.push(Some((Section { name, address, size, bytes, executable, writable }, loaded)));
        }
        self.end = self.end.next_multiple_of(8);
        Ok(())
    }

    /// `None` for an undefined symbol.
    fn symbol_address(&self, symbol: &elf::Sym64<LE>) -> Option<u64> {
        let index = symbol.st_shndx(LE);
        if index == elf::SHN_UNDEF || (index >= elf::SHN_LORESERVE && index != elf::SHN_ABS) {
            return None;
        }
        let section = self.sections.get(usize::from(index)).and_then(Option::as_ref);
        let base = section.filter(|_| self.object.is_relocatable).map_or(0, |(section, _)| section.address);
        Some(base.wrapping_add(symbol.st_value(LE)))
    }

    fn value(&mut self, symbols: &SymbolTable<'a, Header>, index: u32, addend: i64) -> Result<LoadValue> {
        if index == 0 {
            return Ok(LoadValue::Address(addend as u64));
        }
        let symbol = symbols.symbol(SymbolIndex(index as usize))?;
        Ok(match self.symbol_address(symbol) {
            Some(address) => LoadValue::Address(address.wrapping_add_signed(addend)),
            None => LoadValue::Undefined {
                name: self.name(symbols.symbol_name(LE, symbol)?)?,
                addend,
                weak: symbol.is_weak(),
            },
        })
    }

    fn read_relocations(&mut self) -> Result<()> {
        let mut cached = None;
        for header in self.table.iter() {
            let Some((entries, link)) = header.rela(LE, self.file)? else { continue };
            self.spend(header.data(LE, self.file)?)?;
            let symbols = match cached {
                Some((index, symbols)) if index == link => symbols,
                _ if link.0 == 0 => SymbolTable::default(),
                _ => self.table.symbol_table_by_index(LE, self.file, link)?,
            };
            cached = Some((link, symbols));
            let is_dynamic = header.sh_flags(LE) & u64::from(elf::SHF_ALLOC) != 0;
            for entry in entries.iter().filter(|entry| entry.r_type(LE, false) != 0) {
                let kind = match entry.r_type(LE, false) {
                    R_AMDGPU_RELATIVE64 => RelocationKind::Abs64,
                    number => RelocationKind::from_elf(number)
                        .ok_or_else(|| Error::new(format!("relocation type {number} is not supported")))?,
                };
                if self.object.is_relocatable {
                    self.link(header.sh_info(LE) as usize, kind, entry, &symbols)?;
                } else if is_dynamic {
                    let value = self.value(&symbols, entry.r_sym(LE, false), entry.r_addend(LE))?;
                    self.object.relocations.push(LoadRelocation { address: entry.r_offset(LE), kind, value });
                }
            }
        }
        Ok(())
    }

    /// Applies a relocatable file's relocation, or leaves it to the loader.
    fn link(
        &mut self,
        section: usize,
        kind: RelocationKind,
        entry: &elf::Rela64<LE>,
        symbols: &SymbolTable<'a, Header>,
    ) -> Result<()> {
        let (offset, addend) = (entry.r_offset(LE), entry.r_addend(LE));
        let mut value = self.value(symbols, entry.r_sym(LE, false), if kind.uses_got() { 0 } else { addend })?;
        if kind.uses_got() {
            // The two halves of an address come one after the other and must agree on the slot.
            if kind != RelocationKind::GotRel32Hi || self.got.is_empty() {
                self.got.push(value);
            }
            value = LoadValue::Address((self.end + 8 * (self.got.len() as u64 - 1)).wrapping_add_signed(addend));
        }
        let Some(Some((section, loaded))) = self.sections.get_mut(section) else { return Ok(()) };
        let address = section.address.wrapping_add(offset);
        match value {
            LoadValue::Address(value) if !(kind.is_absolute() && *loaded) => {
                let origin = if kind.is_absolute() { 0 } else { address };
                let patched = kind.patch(&mut section.bytes, offset, value.wrapping_sub(origin));
                ensure!(patched.is_some(), "a relocation lies outside the section {:?}", section.name);
            }
            value if *loaded => self.object.relocations.push(LoadRelocation { address, kind, value }),
            _ => {}
        }
        Ok(())
    }

    /// Moves the sections' contents into the code object; their addresses stay for the symbols.
    fn keep_sections(&mut self) -> Result<()> {
        let object = &mut self.object;
        for (section, loaded) in self.sections.iter_mut().flatten().filter(|(section, _)| section.size > 0) {
            let kept = Section { bytes: std::mem::take(&mut section.bytes), name: section.name.clone(), ..*section };
            if *loaded { &mut object.sections } else { &mut object.debug_sections }.push(kept);
        }
        if !self.got.is_empty() {
            let (name, size) = (".got".to_owned(), 8 * self.got.len() as u64);
            let bytes = Vec::new();
            object.sections.push(Section { name, address: self.end, size, bytes, executable: false, writable: false });
            for (value, address) in self.got.drain(..).zip((self.end..).step_by(8)) {
                object.relocations.push(LoadRelocation { address, kind: RelocationKind::Abs64, value });
            }
        }
        object.relocations.sort_by_key(|relocation| relocation.address);
        object.sections.sort_by_key(|section| section.address);
        for [first, second] in object.sections.array_windows() {
            let apart = first.address + first.size <= second.address;
            ensure!(apart, "the sections {:?} and {:?} overlap", first.name, second.name);
        }
        Ok(())
    }

    fn read_symbols(&mut self) -> Result<()> {
        let mut symbols = self.table.symbols(LE, self.file, elf::SHT_SYMTAB)?;
        if symbols.is_empty() {
            symbols = self.table.symbols(LE, self.file, elf::SHT_DYNSYM)?;
        }
        for symbol in symbols.iter().filter(|symbol| matches!(symbol.st_type(), elf::STT_FUNC | elf::STT_OBJECT)) {
            let Some(address) = self.symbol_address(symbol).filter(|_| symbol.st_shndx(LE) != elf::SHN_ABS) else {
                continue;
            };
            let (name, size) = (self.name(symbols.symbol_name(LE, symbol)?)?, symbol.st_size(LE));
            ensure!(address.saturating_add(size) <= MAX_ADDRESS, "the symbol {name:?} ends beyond the address space");
            if symbol.st_type() == elf::STT_FUNC {
                self.object.functions.push(FunctionInfo {
                    name,
                    address,
                    size,
                    target: self.object.target,
                    kernel: None,
                });
            } else {
                self.object.variables.push(VariableInfo { name, address, size });
            }
        }
        self.object.variables.sort_by_key(|variable| variable.address);
        Ok(())
    }

    /// Linking several objects leaves one note from each.
    fn read_notes(&mut self) -> Result<Vec<KernelMetadata>> {
        let mut kernels = Vec::new();
        for header in self.table.iter() {
            let Some(mut notes) = header.notes(LE, self.file)? else { continue };
            self.spend(header.data(LE, self.file)?)?;
            while let Some(note) = notes.next()? {
                if note.name() == NOTE_OWNER.as_bytes() && note.n_type(LE) == NOTE_TYPE {
                    kernels.extend(metadata::read_kernels(note.desc()).map_err(|error| error.about("metadata"))?);
                }
            }
        }
        Ok(kernels)
    }
}
