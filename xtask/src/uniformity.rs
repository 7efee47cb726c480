//! Compares our uniformity analysis with `opt -passes='print<uniformity>'`, value by value.
//!
//! A difference that does not merely follow from an operand's must have one of the causes in [`cause`].

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, anyhow, ensure};
use wavelane_codegen::Context;
use wavelane_codegen::analysis::{Cycle, Layout, Uniformity};
use wavelane_ir::{Function, Intrinsic, Opcode, Value};
use wavelane_isa::Target;

use crate::support::{llvm, process};

const GPU: &str = "gfx1100";

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder of `.ll` files, such as LLVM's `test/Analysis/UniformityAnalysis/AMDGPU`
    folder: PathBuf,
}

#[derive(Default)]
struct Tally {
    agreed: usize,
    /// The values with each cause of difference.
    explained: BTreeMap<&'static str, Vec<String>>,
    unexplained: Vec<String>,
}

pub fn main(arguments: Arguments) -> Result<()> {
    let mut tally = Tally::default();
    for entry in walkdir::WalkDir::new(&arguments.folder).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "ll")
            && let Err(error) = compare_file(&path, &mut tally)
        {
            println!("not compared: {}: {error:#}", path.display());
        }
    }
    println!("{} values agree", tally.agreed);
    for (cause, values) in &tally.explained {
        println!("{} differ: {cause}\n    {}", values.len(), values[..values.len().min(4)].join(", "));
    }
    ensure!(tally.agreed > 0 && tally.unexplained.is_empty(), "unexplained:\n    {}", tally.unexplained.join("\n    "));
    Ok(())
}

fn compare_file(path: &Path, tally: &mut Tally) -> Result<()> {
    // A shader's arguments diverge as an ordinary function's do, and we read no shaders.
    let text = ["amdgpu_ps ", "amdgpu_cs ", "amdgpu_gs "]
        .iter()
        .fold(std::fs::read_to_string(path)?, |text, convention| text.replace(convention, ""));
    let module = wavelane_ir::read(text.as_bytes())?;
    let mut opt = llvm::tool("opt");
    opt.args(["-mtriple=amdgcn-amd-amdhsa", "-passes=print<uniformity>", "-disable-output"])
        .arg(format!("-mcpu={GPU}"));
    let report = String::from_utf8(process::capture(&mut opt, text.as_bytes())?.stderr)?;
    let target = Target::parse(GPU).map_err(|error| anyhow!("{error}"))?;
    for function in module.functions.values().filter(|function| function.has_body()) {
        let declaration = &module.declarations[function.id];
        let theirs = divergent_names(&report, &declaration.name)?;
        let layout = Layout::new(function);
        let ours = Uniformity::new(&Context { module: &module, declaration, target }, function, &layout);
        let values = layout.blocks().flat_map(|(_, block)| function.instructions(block));
        let named: Vec<_> = values.filter_map(|&value| Some((value, function.value_name(value)?))).collect();
        let differs: HashMap<Value, bool> =
            named.iter().map(|(value, name)| (*value, theirs.contains(name) != ours.is_divergent(*value))).collect();
        for (value, name) in named {
            let case = format!("@{} %{name}", declaration.name);
            match cause(function, &layout, &ours, value, &differs) {
                _ if !differs[&value] => tally.agreed += 1,
                Some(cause) => tally.explained.entry(cause).or_default().push(case),
                None => tally.unexplained.push(format!(
                    "{}: {case} is {} for us",
                    path.display(),
                    if ours.is_divergent(value) { "divergent" } else { "uniform" }
                )),
            }
        }
    }
    Ok(())
}

/// The values that opt calls divergent in one function.
fn divergent_names(report: &str, function: &str) -> Result<Vec<String>> {
    let heading = format!("'{function}':");
    let section = report
        .split("UniformityInfo for function ")
        .find(|section| section.starts_with(&heading))
        .context("opt says nothing of it")?;
    let names = section.lines().filter_map(|line| {
        Some(line.trim().strip_prefix("DIVERGENT:")?.trim().strip_prefix('%')?.split_once(" = ")?.0)
    });
    Ok(names.map(|name| name.trim_matches('"').to_owned()).collect())
}

fn cause(
    function: &Function,
    layout: &Layout,
    ours: &Uniformity,
    value: Value,
    differs: &HashMap<Value, bool>,
) -> Option<&'static str> {
    let (operands, node) = (function.operands(value), ours.defined_at(value));
    let is_phi = function.opcode(value) == Opcode::Phi;
    let mut around = std::iter::successors(Some(layout.cycle_of(node)), |&cycle| {
        (cycle != Cycle::FUNCTION).then(|| layout.cycle(cycle).parent)
    });
    let in_irreducible_cycle = around.any(|cycle| layout.cycle(cycle).irreducible);
    Some(match ours.is_divergent(value) {
        false if in_irreducible_cycle => {
            "uniform for us, in an irreducible cycle: opt must allow for any header, and we have chosen one"
        }
        false if function.intrinsic(value) == Some(Intrinsic::WorkitemIdX) => {
            "uniform for us, the X id where the required size in X is 1"
        }
        true if function.opcode(value) == Opcode::Call => {
            "divergent for us, a call: we do not read `nodivergencesource`"
        }
        true if is_phi && operands.iter().any(|&operand| function.is_undefined(operand)) => {
            "divergent for us, a phi of one value and undef: the lanes with undef would spoil a read of the first lane"
        }
        _ if operands.iter().any(|operand| differs.get(operand) == Some(&true)) => "computed from such a value",
        _ => return None,
    })
}
