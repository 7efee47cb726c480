//! Makes a test of each `.ll` file under `tests/` and each GPU.

use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use libtest_mimic::{Arguments, Trial};
use wavelane_filetests::Directives;

/// The GPUs of a test that names none. `WAVELANE_TEST_GPUS` replaces them.
const USUAL_GPUS: &str = "gfx1100 gfx942";

fn main() -> Result<ExitCode> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let usual_gpus = std::env::var("WAVELANE_TEST_GPUS").unwrap_or_else(|_| USUAL_GPUS.to_owned());
    let mut trials = Vec::new();
    for entry in walkdir::WalkDir::new(root).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_none_or(|extension| extension != "ll") {
            continue;
        }
        let source = std::fs::read_to_string(&path)?;
        // A malformed directive fails its own tests, below, and not the listing.
        let named = Directives::parse(&source).map(|directives| directives.gpus.join(" ")).unwrap_or_default();
        for gpu in if named.is_empty() { &usual_gpus } else { &named }.split_whitespace() {
            let name = format!("{} {gpu}", path.strip_prefix(root)?.display());
            let (source, gpu) = (source.clone(), gpu.to_owned());
            let test = move || wavelane_filetests::run(&source, &Directives::parse(&source)?, &gpu);
            trials.push(Trial::test(name, move || test().map_err(|error| format!("{error:#}").into())));
        }
    }
    Ok(libtest_mimic::run(&Arguments::from_args(), trials).exit_code())
}
