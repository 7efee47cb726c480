//! Has LLVM audit machine code: its wait and hazard passes run over the code, and whatever they add is a finding.
//!
//! The compiler and the checker read one table of rules. This is the test of that table.

mod changes;
mod disassembly;
mod mir;
mod opcodes;

use std::collections::{BTreeMap, HashMap};
use std::sync::Mutex;

use anyhow::{Result, anyhow, ensure};
use clap::Args;
use rayon::prelude::*;
use wavelane_isa::Target;
use wavelane_isa::code_object::CodeObject;

pub use changes::Change;

use crate::support::failures::{Failures, isolate};
use crate::support::listing::Listing;
use crate::support::llvm;
use crate::support::suites::{Input, Selection, Suite};

#[derive(Args)]
pub struct Arguments {
    #[arg(default_value = "corpus")]
    suite: Suite,
    /// Audit llc's own code instead, which tests the audit
    #[arg(long)]
    reference: bool,
    /// Name every file with a finding
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    selection: Selection,
}

/// Runs LLVM's passes, and remembers what it has learned about LLVM's opcodes.
#[derive(Default)]
pub struct Auditor {
    pseudos: Mutex<HashMap<Target, opcodes::Pseudos>>,
}

impl Auditor {
    /// What the passes change in each function. All must be for one target.
    pub fn audit(&self, listings: &[Listing]) -> Result<Vec<Vec<Change>>> {
        let Some(target) = listings.first().map(|listing| listing.target) else { return Ok(Vec::new()) };
        let lines = || listings.iter().flat_map(|listing| &listing.lines);
        let decoded =
            disassembly::disassemble(&lines().flat_map(|line| &line.bytes).copied().collect::<Vec<_>>(), target)?;
        ensure!(
            decoded.len() == lines().count(),
            "llvm-mc finds {} instructions, not {}",
            decoded.len(),
            lines().count()
        );
        let mut functions = Vec::new();
        {
            let mut known = self.pseudos.lock().map_err(|_| anyhow!("an earlier audit panicked"))?;
            let pseudos = known.entry(target).or_default();
            pseudos.learn(lines().map(|line| &line.inst).zip(&decoded), target)?;
            let mut rest = &decoded[..];
            for listing in listings {
                let own = rest.split_off(..listing.lines.len()).unwrap_or_default();
                functions.push((listing.is_kernel, mir::body(listing, own, pseudos)?));
            }
        }
        let bodies = mir::run_passes(&functions, mir::FIXING_PASSES, target).map_err(mir::first_fault)?;
        ensure!(bodies.len() == listings.len(), "llc printed {} functions, not {}", bodies.len(), listings.len());
        (listings.iter().zip(&functions).zip(&bodies))
            .map(|((listing, (_, before)), after)| Ok(changes::find(listing, &mir::parse(after, before)?)))
            .collect()
    }
}

/// The size of one file's code, and the reasons why what LLVM added to it is needless.
fn audit_file(auditor: &Auditor, input: &Input, is_reference: bool) -> Result<(usize, Vec<changes::Excuse>)> {
    let file = if is_reference {
        std::fs::read(llvm::reference_code_object(input)?)?
    } else {
        input.compile(wavelane::Emit::default())?
    };
    let object = CodeObject::read(&file)?;
    let mut listings =
        object.functions.iter().map(|function| Listing::of(&object, function)).collect::<Result<Vec<_>>>()?;
    listings.retain(|listing| !(is_reference && listing.has_computed_jump()));
    let mut excuses = Vec::new();
    for group in listings.chunk_by(|a, b| a.target == b.target) {
        for (listing, changes) in group.iter().zip(auditor.audit(group)?) {
            for change in changes {
                let place = || {
                    format!(
                        "before `{}`, instruction {} of {}",
                        listing.text(change.before),
                        change.before,
                        listing.name
                    )
                };
                excuses.push(change.excuse.ok_or_else(|| anyhow!("LLVM adds {}\n{}", change.text, place()))?);
            }
        }
    }
    Ok((listings.iter().map(|listing| listing.lines.len()).sum(), excuses))
}

pub fn main(arguments: Arguments) -> Result<()> {
    let inputs = arguments.selection.inputs(arguments.suite)?;
    let auditor = Auditor::default();
    let outcomes: Vec<_> =
        inputs.par_iter().map(|input| isolate(|| audit_file(&auditor, input, arguments.reference))).collect();
    let (mut failures, mut instructions, mut needless) = (Failures::default(), 0, BTreeMap::new());
    for (input, outcome) in inputs.iter().zip(outcomes) {
        match outcome {
            Ok((count, excuses)) => {
                instructions += count;
                excuses.into_iter().for_each(|excuse| *needless.entry(excuse).or_insert(0) += 1);
            }
            Err(error) => failures.add(&input.label(), &error),
        }
    }
    println!("{instructions} instructions passed the audit");
    for (excuse, count) in needless {
        println!("{count:7} needless additions: {}", excuse.explanation());
    }
    failures.conclude(inputs.len(), arguments.all)
}
