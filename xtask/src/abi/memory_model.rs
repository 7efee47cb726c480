//! Compiles one function for each kind of synchronizing operation, and compares the steps that implement it.
//!
//! Both compilers later drop waits that have nothing to wait for, so both are read before that: llc's machine IR after
//! its memory legalizer, and ours after register allocation.

use std::collections::HashMap;
use std::fmt::Write;

use anyhow::{Context, Result, ensure};
use wavelane::{CompileOptions, Stage};
use wavelane_isa::counters::Wait;
use wavelane_isa::{Cache, Inst, Op, Target};

use crate::support::failures::Failures;
use crate::support::{llvm, process};

const SCOPES: [&str; 10] = [
    "singlethread",
    "wavefront",
    "workgroup",
    "agent",
    "",
    "singlethread-one-as",
    "wavefront-one-as",
    "workgroup-one-as",
    "agent-one-as",
    "one-as",
];
const METADATA: &str = "!0 = !{i32 1}\n!1 = !{}\n!2 = !{!\"amdgpu-synchronize-as\", !\"local\"}\n!3 = !{!\"amdgpu-synchronize-as\", !\"global\"}\n";

#[derive(PartialEq, Debug)]
enum Step {
    Wait(Wait),
    /// A write-back or invalidation, with its cache bits.
    Control(Op, u8),
    /// The access itself, with its cache bits.
    Access(u8),
}

/// Each operation as an address space and an instruction. One that defines `%result` has it returned.
fn operations() -> Vec<(u32, String)> {
    let mut operations = Vec::new();
    for scope in SCOPES.map(|scope| format!("syncscope(\"{scope}\")")) {
        for ordering in ["acquire", "release", "acq_rel", "seq_cst"] {
            operations.extend(
                ["", ", !mmra !2", ", !mmra !3"].map(|spaces| (0, format!("fence {scope} {ordering}{spaces}"))),
            );
        }
        for space in [0, 1, 3] {
            let pointer = format!("ptr addrspace({space}) %pointer");
            let loads = ["unordered", "monotonic", "acquire", "seq_cst"]
                .map(|ordering| format!("%result = load atomic i32, {pointer} {scope} {ordering}, align 4"));
            let stores = ["unordered", "monotonic", "release", "seq_cst"]
                .map(|ordering| format!("store atomic i32 %value, {pointer} {scope} {ordering}, align 4"));
            operations.extend(loads.into_iter().chain(stores).map(|operation| (space, operation)));
            for ordering in ["monotonic", "acquire", "release", "acq_rel", "seq_cst"] {
                operations.extend(
                    ["%result", "%unused"].map(|name| {
                        (space, format!("{name} = atomicrmw add {pointer}, i32 %value {scope} {ordering}"))
                    }),
                );
                operations.extend(["monotonic", "acquire", "seq_cst"].map(|failure| {
                    (space, format!("%unused = cmpxchg {pointer}, i32 %value, i32 %value {scope} {ordering} {failure}"))
                }));
            }
        }
    }
    for space in [0, 1, 3, 5] {
        for (volatile, hint) in [
            ("volatile", ""),
            ("", ", !nontemporal !0"),
            ("volatile", ", !nontemporal !0"),
            ("", ", !amdgpu.last.use !1"),
        ] {
            operations.push((space, format!("%result = load {volatile} i32, ptr addrspace({space}) %pointer{hint}")));
            operations.push((space, format!("store {volatile} i32 %value, ptr addrspace({space}) %pointer{hint}")));
        }
    }
    operations
}

pub fn compare(gpus: &[String]) -> Result<()> {
    let (operations, mut module) = (operations(), String::from(METADATA));
    for (index, (space, operation)) in operations.iter().enumerate() {
        let result = if operation.starts_with("%result") { "%result" } else { "0" };
        writeln!(
            module,
            "define i32 @f{index}(ptr addrspace({space}) %pointer, i32 %value) {{\n{operation}\nret i32 {result}\n}}"
        )?;
    }
    let mut results = Vec::new();
    for gpu in gpus {
        let target = Target::parse(llvm::processor_and_features(gpu).0)?;
        for features in ["", "+cumode"].into_iter().take(1 + usize::from(target.is_rdna())) {
            let options = CompileOptions {
                features: features.to_owned(),
                print_after: vec![Stage::Regalloc],
                ..CompileOptions::for_gpu(gpu)
            };
            let ours = wavelane::compile(module.as_bytes(), &options)?.dumps;
            let mut llc = llvm::llc(gpu);
            let theirs = String::from_utf8(process::run(
                llc.args([&format!("-mattr={features}"), "-stop-after=si-memory-legalizer", "-o", "-"]),
                module.as_bytes(),
            )?)?;
            let (ours, theirs) = (
                steps_by_function(target, &ours, "; f", our_step),
                steps_by_function(target, &theirs, "name:            f", llc_step),
            );
            results.extend(operations.iter().enumerate().map(|(index, (_, operation))| {
                let name = index.to_string();
                (format!("{gpu}{features} {operation}"), agree(ours.get(name.as_str()), theirs.get(name.as_str())))
            }));
        }
    }
    let total = results.len();
    Failures::of(results).conclude(total, false)
}

fn agree(ours: Option<&Vec<Step>>, theirs: Option<&Vec<Step>>) -> Result<()> {
    let (ours, theirs) = ours.zip(theirs).context("the function is missing")?;
    ensure!(ours == theirs, "we have {ours:?}, llc has {theirs:?}");
    Ok(())
}

/// Waits in a row count as one. Each function starts at a line with `heading` and its number.
fn steps_by_function<'a>(
    target: Target,
    listing: &'a str,
    heading: &str,
    step_of: fn(Target, &[&str]) -> Option<Step>,
) -> HashMap<&'a str, Vec<Step>> {
    let (mut functions, mut name) = (HashMap::<_, Vec<Step>>::new(), "");
    for line in listing.lines() {
        if let Some(rest) = line.strip_prefix(heading) {
            name = rest.split_whitespace().next().unwrap_or_default();
        }
        let instruction = line.split_once(" = ").map_or(line, |(_, instruction)| instruction);
        let words: Vec<&str> = instruction
            .split([' ', ','])
            .filter(|word| !word.is_empty())
            .take_while(|word| !matches!(*word, "implicit" | "::"))
            .collect();
        let steps = functions.entry(name).or_default();
        match (step_of(target, &words), steps.last_mut()) {
            (Some(Step::Wait(wait)), Some(Step::Wait(earlier))) => *earlier = earlier.and(wait),
            (step, _) => steps.extend(step),
        }
    }
    functions
}

fn step(target: Target, mnemonic: &str, field: i32, cache: u8) -> Option<Step> {
    let is_access = ["flat_", "global_", "scratch_", "buffer_", "ds_"].iter().any(|start| mnemonic.starts_with(start));
    match target.find_op(mnemonic) {
        // llc's operand has bits that gfx90a's assembly lacks.
        Some(Op::buffer_wbl2) if !target.is_cdna3() => Some(Step::Control(Op::buffer_wbl2, 0)),
        Some(op) if op.info().is(wavelane_isa::OpFlags::CACHE_CONTROL) => Some(Step::Control(op, cache)),
        // On an atomic, the lowest bit only says that it returns. LDS has no cache.
        _ if is_access && mnemonic.contains("atomic") => Some(Step::Access(cache & !Cache::GLC.bits())),
        _ if is_access => Some(Step::Access(if mnemonic.starts_with("ds_") { 0 } else { cache })),
        op => Wait::decode(&Inst::new(op?, &[], &[wavelane_isa::Reg::NULL.into()]).with_offset(field), target)
            .map(Step::Wait),
    }
}

fn our_step(target: Target, words: &[&str]) -> Option<Step> {
    let field = |name: &str| words.iter().find_map(|word| word.strip_prefix(name)?.parse().ok()).unwrap_or(0);
    step(target, words.first()?, field("offset:"), field("cache:") as u8)
}

fn llc_step(target: Target, words: &[&str]) -> Option<Step> {
    let mnemonic = words.first()?.trim_end_matches("_soft").to_ascii_lowercase();
    // We never sample images, and a buffer access has one more operand after its cache bits.
    let is_sampling = matches!(mnemonic.as_str(), "s_wait_samplecnt" | "s_wait_bvhcnt");
    let skipped = usize::from(mnemonic.starts_with("buffer_load") || mnemonic.starts_with("buffer_store"));
    let last = words.iter().rev().nth(skipped).and_then(|word| word.parse().ok()).unwrap_or(0);
    step(target, &mnemonic, last, last as u8).filter(|_| !is_sampling)
}
