//! Writes a row's `OpInfo` as a Rust expression.

use crate::table::Row;

pub fn op_info(row: &Row) -> String {
    let operands = |texts: &[&str], count: usize, is_def: bool| {
        let infos = (0..count).map(|index| operand_info(texts.get(index).unwrap_or(&"-"), row.format, is_def));
        infos.collect::<Vec<_>>().join(", ")
    };
    let value = |key: &str| row.flags.iter().find_map(|flag| flag.strip_prefix(key));
    let with_prefix = |prefix: &str| row.flags.iter().filter_map(|flag| flag.strip_prefix(prefix)).collect::<Vec<_>>();

    let mut reads = with_prefix("reads_");
    if !is_scalar(row.format) && !row.flags.contains(&"ignores_exec") {
        reads.push("exec");
    }
    let not_flags = ["reads_", "writes_", "bytes=", "commutes", "ignores_exec"];
    let flags = row.flags.iter().copied().filter(|flag| !not_flags.iter().any(|prefix| flag.starts_with(prefix)));
    let commuted = value("commutes").map(|partner| partner.strip_prefix('=').unwrap_or(row.name));
    format!(
        "OpInfo {{ format: Format::{}{}, defs: [{}], srcs: [{}], reads: {}, writes: {}, flags: {}, commuted: {}, \
         access_bytes: {}, tied_source: {:?}, source_count: {}, has_16_bit_operand: {} }}",
        row.format[..1].to_uppercase(),
        &row.format[1..],
        operands(&row.defs, 2, true),
        operands(&row.srcs, 4, false),
        union("Implicit", reads),
        union("Implicit", with_prefix("writes_")),
        union("OpFlags", flags),
        commuted.map_or("None".into(), |name| format!("Some(Op::{name})")),
        value("bytes=").unwrap_or("0"),
        row.srcs.iter().position(|text| text.starts_with("t:")),
        row.srcs.len(),
        row.defs.iter().chain(&row.srcs).any(|text| text.ends_with("16") && !text.contains("pk_")),
    )
}

fn is_scalar(format: &str) -> bool {
    format.starts_with("sop") || format == "smem"
}

fn union<'a>(flags_type: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    let unions = names.into_iter().map(|name| format!(".union({flags_type}::{})", name.to_uppercase()));
    format!("{flags_type}::empty(){}", unions.collect::<String>())
}

fn default_classes(ty: &str, format: &str, is_def: bool) -> &'static str {
    match (is_scalar(format), format.starts_with("vop"), is_def) {
        _ if ty == "-" => "n",
        _ if ty == "mask" => "s",
        (true, _, true) => "s",
        (true, _, false) => "sil",
        (_, true, true) => "v",
        (_, true, false) => "svil",
        _ => "va",
    }
}

fn operand_info(text: &str, format: &str, is_def: bool) -> String {
    let (classes, ty) = text.split_once(':').unwrap_or((default_classes(text, format, is_def), text));
    let (ty, dwords) = ty.split_once('x').unwrap_or((ty, ""));
    let (variant, natural_dwords) = match ty {
        "-" => ("None".into(), "0"),
        "mask" => ("LaneMask".into(), "1/2"),
        _ => {
            let (prefix, element) = ty.strip_prefix("pk_").map_or(("", ty), |element| ("Packed", element));
            (
                format!("{prefix}{}{}", element[..1].to_uppercase(), &element[1..]),
                if ty.ends_with("64") { "2" } else { "1" },
            )
        }
    };
    let dwords = if dwords.is_empty() { natural_dwords } else { dwords };
    let (wave32, wave64) = dwords.split_once('/').unwrap_or((dwords, dwords));
    // In the order of the bits of `Accepts`.
    let bit = |class| "svailntc".find(class).unwrap_or_else(|| panic!("unknown class in {text}"));
    let accepts: u32 = classes.chars().map(|class| 1 << bit(class)).sum();
    format!("operand(OperandType::{variant}, {accepts}, [{wave32}, {wave64}])")
}
