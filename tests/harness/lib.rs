//! Runs file tests: IR whose comments say what to check. The fuzzer's programs are file tests too.

mod directives;

use std::collections::HashSet;

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::Parser;
use itertools::Itertools;
use wavelane::cli::CompileFlags;
use wavelane::launch::{Launch, Results};
use wavelane::{CompileOptions, Emit, RunOptions};

pub use directives::Directives;

/// Far more than any test needs, yet an endless loop fails quickly.
pub const MAX_STEPS: u64 = 5_000_000;

#[derive(Parser)]
#[command(no_binary_name = true)]
struct OptionsDirective {
    #[command(flatten)]
    flags: CompileFlags,
}

/// Checks all that the directives of `source` ask for, on one GPU.
pub fn run(source: &str, directives: &Directives, gpu: &str) -> Result<()> {
    let mut options = match directives.options.is_empty() {
        true => CompileOptions::default(),
        false => OptionsDirective::try_parse_from(&directives.options)?.flags.into_options()?,
    };
    (options.gpu, options.verify) = (Some(gpu.to_owned()), true);
    if let Some(expected) = &directives.error {
        let Err(error) = wavelane::compile(source.as_bytes(), &options) else { bail!("the file was not refused") };
        ensure!(error.message().contains(expected), "the message lacks `{expected}`: {error}");
        ensure!(error.location().is_some(), "the error has no line: {error}");
        return Ok(());
    }
    let variants = if directives.in_every_block_order { block_orders(source)? } else { vec![source.to_owned()] };
    let mut seen = HashSet::new();
    for source in &variants {
        let code_object = compile(source.as_bytes(), &options)?;
        if !seen.insert(code_object.clone()) {
            continue;
        }
        check(&code_object)?;
        for (number, launch) in (1..).zip(&directives.launches) {
            let reference = (!directives.skips_interpreter).then_some((source.as_str(), &options));
            run_launch(&code_object, launch, reference, directives.max_steps.unwrap_or(MAX_STEPS))
                .with_context(|| format!("launch {number}"))?;
        }
    }
    check_assembly(source, directives, gpu, options)
}

/// `source` with the blocks of its last function, apart from the entry, in each of their orders.
fn block_orders(source: &str) -> Result<Vec<String>> {
    let (text, end) = source.rsplit_once("\n}").context("there is no function")?;
    let lines: Vec<&str> = text.lines().collect();
    let definition = lines.iter().rposition(|line| line.starts_with("define ")).context("there is no function")?;
    let mut blocks = lines[definition + 1..].chunk_by(|_, next| !next.ends_with(':')).map(|block| block.join("\n"));
    let start = lines[..=definition].iter().map(|line| line.to_string()).chain(blocks.next()).join("\n");
    let blocks: Vec<String> = blocks.collect();
    ensure!((2..=6).contains(&blocks.len()), "`block-orders` needs two to six blocks after the entry");
    Ok(blocks
        .iter()
        .permutations(blocks.len())
        .map(|order| format!("{start}\n{}\n}}{end}", order.iter().join("\n")))
        .collect())
}

/// Compiles, with the line of an error kept apart from its message so that like errors can be grouped.
pub fn compile(ir: &[u8], options: &CompileOptions) -> Result<Vec<u8>> {
    wavelane::compile(ir, options).map(|compiled| compiled.bytes).map_err(|error| match error.location() {
        Some(at) => anyhow!("{}\n{:.160}", error.message(), at.text.trim()).context(format!("line {}", at.line)),
        None => error.into(),
    })
}

/// Fails with the checker's first finding.
pub fn check(code_object: &[u8]) -> Result<()> {
    match wavelane::check(code_object)?.first() {
        Some(finding) => bail!("the checker objects: {}\n{finding}", finding.problem),
        None => Ok(()),
    }
}

/// Runs a launch on the emulator and tests its expectations.
pub fn emulate(code_object: &[u8], launch: &Launch, max_steps: u64) -> Result<Results> {
    let options = RunOptions { max_steps, threads: 1, ..RunOptions::default() };
    let results = wavelane::run(code_object, launch, &options)?;
    launch.check(&results).map_err(|mismatches| anyhow!("{mismatches}"))?;
    Ok(results)
}

fn run_launch(
    code_object: &[u8],
    launch: &Launch,
    reference: Option<(&str, &CompileOptions)>,
    max_steps: u64,
) -> Result<()> {
    let Some((source, options)) = reference else { return emulate(code_object, launch, max_steps).map(drop) };
    let interpreted = wavelane::interpret(source.as_bytes(), launch, options, max_steps);
    let expected = interpreted.map_err(|error| anyhow!("the interpreter stopped: {error}"))?;
    if let Some(fault) = &expected.undefined_behavior {
        bail!("the test has undefined behavior: {fault}");
    }
    match expected.first_difference(launch, &emulate(code_object, launch, max_steps)?) {
        Some(found) => {
            let (actual, wanted) = (found.show(found.actual), found.show(found.expected));
            bail!("the emulator and the interpreter differ\n{} is {actual} and should be {wanted}", found.place())
        }
        None => Ok(()),
    }
}

fn check_assembly(source: &str, directives: &Directives, gpu: &str, options: CompileOptions) -> Result<()> {
    let applies = |gpus: &[String]| gpus.is_empty() || gpus.iter().any(|name| name == gpu);
    let checks: Vec<_> = directives.assembly.iter().filter(|check| applies(&check.gpus)).collect();
    if checks.is_empty() {
        return Ok(());
    }
    let assembly = String::from_utf8(compile(source.as_bytes(), &CompileOptions { emit: Emit::Asm, ..options })?)?;
    for check in checks {
        let matches = |line: &str| {
            let rest = check.text.split("...").try_fold(line, |rest, piece| Some(rest.split_once(piece)?.1));
            rest.is_some()
        };
        let verb = if check.is_wanted { "lacks" } else { "contains" };
        ensure!(assembly.lines().any(matches) == check.is_wanted, "the assembly {verb} `{}`:\n{assembly}", check.text);
    }
    Ok(())
}
