//! The `wavelane` command.

/// A short compile spends much of its time on page faults, which this avoids by asking for huge pages.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    wavelane::cli::main(std::env::args_os()).into()
}
