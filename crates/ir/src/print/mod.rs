//! The printer. Its output is LLVM's text format, which both this crate and LLVM 22 read back.
//!
//! Values and blocks are named after their handles, as `%v7` and `b2`. Debug locations are left out.

mod body;
mod header;

use std::fmt::{self, Display, Formatter, Write};

use crate::{Function, Global, Initializer, Linkage, Module, Relocation, Symbol, Type, Visibility};

/// The whole module as text.
pub fn print(module: &Module) -> String {
    fmt::from_fn(|formatter| write_module(formatter, module)).to_string()
}

/// One function as text. The body need not be in the module.
pub fn print_function(module: &Module, function: &Function) -> String {
    fmt::from_fn(|formatter| write_function(formatter, module, function)).to_string()
}

fn write_module(out: &mut Formatter<'_>, module: &Module) -> fmt::Result {
    if let Some(name) = &module.source_filename {
        writeln!(out, "source_filename = {}", quoted(name))?;
    }
    writeln!(out, "target triple = \"amdgcn-amd-amdhsa\"")?;
    for line in module.assembly.lines() {
        writeln!(out, "module asm {}", quoted(line))?;
    }
    for global in module.globals.values() {
        write_global(out, module, global)?;
    }
    for alias in &module.aliases {
        let prefix = linkage_prefix(alias.linkage, alias.visibility);
        writeln!(out, "{} = {prefix}alias i8, {}", global_name(&alias.name), typed_address(module, alias.target))?;
    }
    if !module.used.is_empty() {
        let members = separated(&module.used, |out, &symbol| match module.address_type(symbol) {
            Type::FLAT_POINTER => write!(out, "{}", typed_address(module, symbol)),
            _ => write!(out, "ptr addrspacecast ({} to ptr)", typed_address(module, symbol)),
        });
        writeln!(out, "@llvm.used = appending global [{} x ptr] [{members}]", module.used.len())?;
    }
    for function in module.functions.values() {
        writeln!(out)?;
        write_function(out, module, function)?;
    }
    write_named_metadata(out, module)
}

fn write_named_metadata(out: &mut Formatter<'_>, module: &Module) -> fmt::Result {
    if let Some(version) = module.code_object_version {
        writeln!(out, "\n!llvm.module.flags = !{{!0}}")?;
        writeln!(out, "!0 = !{{i32 1, !\"amdhsa_code_object_version\", i32 {}}}", version * 100)?;
    }
    if let Some((major, minor)) = module.opencl_version {
        writeln!(out, "!opencl.ocl.version = !{{!1}}\n!1 = !{{i32 {major}, i32 {minor}}}")?;
    }
    for (number, format) in (2..).zip(&module.printf_formats) {
        writeln!(out, "!llvm.printf.fmts = !{{!{number}}}\n!{number} = !{{!{}}}", quoted(format))?;
    }
    Ok(())
}

fn write_function(out: &mut Formatter<'_>, module: &Module, function: &Function) -> fmt::Result {
    header::write_header(out, module, function)?;
    if function.has_body() {
        writeln!(out, " {{")?;
        body::Printer { module, function }.write_blocks(out)?;
        write!(out, "}}")?;
    }
    writeln!(out)
}

fn write_global(out: &mut Formatter<'_>, module: &Module, global: &Global) -> fmt::Result {
    write!(out, "{} = ", global_name(&global.name))?;
    if global.initializer == Initializer::External && global.linkage == Linkage::External {
        write!(out, "external ")?;
    }
    write!(out, "{}addrspace({}) ", linkage_prefix(global.linkage, global.visibility), global.address_space.0)?;
    if global.is_externally_initialized {
        write!(out, "externally_initialized ")?;
    }
    write!(out, "{} ", if global.is_constant { "constant" } else { "global" })?;
    let ty = module.types.display(global.ty);
    match &global.initializer {
        Initializer::External => write!(out, "{ty}")?,
        Initializer::Undefined => write!(out, "{ty} poison")?,
        Initializer::Zero => write!(out, "{ty} zeroinitializer")?,
        Initializer::Data { bytes, relocations } => write_data(out, module, bytes, relocations)?,
    }
    if let Some(section) = &global.section {
        write!(out, ", section {}", quoted(section))?;
    }
    write!(out, ", align {}", global.align.bytes())?;
    if let Some(address) = global.absolute_address {
        write!(out, ", !absolute_symbol !{{i32 {address}, i32 {}}}", address.wrapping_add(1))?;
    }
    writeln!(out)
}

/// Writes the type and value of a packed struct of strings and addresses.
fn write_data(out: &mut Formatter<'_>, module: &Module, bytes: &[u8], relocations: &[Relocation]) -> fmt::Result {
    let string = |bytes: &[u8]| (format!("[{} x i8]", bytes.len()), format!("c{}", quoted(bytes)));
    let mut fields = Vec::new();
    let mut end = 0;
    for &Relocation { offset, size, target, addend } in relocations {
        fields.push(string(&bytes[end..offset as usize]));
        let (pointer, integer) = (module.address_type(target), Type::int(u32::from(size) * 8));
        let address = format!("getelementptr (i8, {}, i64 {addend})", typed_address(module, target));
        fields.push((integer.to_string(), format!("ptrtoint ({pointer} {address} to {integer})")));
        end = offset as usize + usize::from(size);
    }
    fields.push(string(&bytes[end..]));
    write!(out, "<{{ {} }}> ", separated(&fields, |out, (ty, _)| write!(out, "{ty}")))?;
    write!(out, "<{{ {} }}>", separated(&fields, |out, (ty, value)| write!(out, "{ty} {value}")))
}

fn linkage_prefix(linkage: Linkage, visibility: Visibility) -> impl Display {
    fmt::from_fn(move |out| {
        if linkage != Linkage::External {
            write!(out, "{} ", linkage.keyword())?;
        }
        if visibility != Visibility::Default {
            write!(out, "{} ", visibility.keyword())?;
        }
        Ok(())
    })
}

fn typed_address(module: &Module, symbol: Symbol) -> impl Display {
    fmt::from_fn(move |out| write!(out, "{} {}", module.address_type(symbol), global_name(module.symbol_name(symbol))))
}

fn global_name(name: &str) -> impl Display {
    let is_bare = !name.starts_with(|first: char| first.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.$-".contains(&byte));
    fmt::from_fn(move |out| if is_bare { write!(out, "@{name}") } else { write!(out, "@{}", quoted(name)) })
}

fn quoted(text: impl AsRef<[u8]>) -> impl Display {
    fmt::from_fn(move |out| {
        out.write_char('"')?;
        for &byte in text.as_ref() {
            match byte {
                b' '..=b'~' if byte != b'"' && byte != b'\\' => out.write_char(byte.into())?,
                _ => write!(out, "\\{byte:02X}")?,
            }
        }
        out.write_char('"')
    })
}

/// The items, each written by `write`, with commas between them.
fn separated<T>(
    items: impl IntoIterator<Item = T> + Clone,
    write: impl Fn(&mut Formatter<'_>, T) -> fmt::Result,
) -> impl Display {
    fmt::from_fn(move |out| {
        items.clone().into_iter().enumerate().try_for_each(|(index, item)| {
            out.write_str(if index == 0 { "" } else { ", " })?;
            write(out, item)
        })
    })
}

/// Writes the keyword of each row of `table` that `flags` has, after a space. Earlier rows use their flags up.
fn write_keywords<F: bitflags::Flags + Copy>(
    out: &mut Formatter<'_>,
    table: &[(&str, F)],
    mut flags: F,
) -> fmt::Result {
    for &(keyword, row) in table {
        if flags.contains(row) {
            flags.remove(row);
            write!(out, " {keyword}")?;
        }
    }
    Ok(())
}
