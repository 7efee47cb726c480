//! What the tasks share. Work over many files runs on rayon's pool, which `RAYON_NUM_THREADS` sizes.

pub mod failures;
pub mod listing;
pub mod llvm;
pub mod process;
pub mod suites;

use std::path::{Path, PathBuf};

use anyhow::Result;

/// The root of the checkout.
pub fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is a folder of the workspace")
}

/// Where generated inputs and llc's outputs are kept: `WAVELANE_CACHE`, or else `~/.cache/wavelane`.
pub fn cache() -> PathBuf {
    let default = || std::env::home_dir().unwrap_or_else(std::env::temp_dir).join(".cache/wavelane");
    std::env::var_os("WAVELANE_CACHE").map_or_else(default, PathBuf::from)
}

/// The files with this extension at any depth under `folder`, in order.
pub fn files_under(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|found| found == extension) {
            files.push(path);
        }
    }
    Ok(files)
}
