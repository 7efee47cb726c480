//! Running other programs.

use std::io::Write;
use std::process::{Command, Output, Stdio};

use anyhow::{Context, Result, ensure};

/// Runs `command` on `input` and returns all that it printed, whatever its exit status.
pub fn capture(command: &mut Command, input: &[u8]) -> Result<Output> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().with_context(|| format!("cannot start {:?}", command.get_program()))?;
    let mut stdin = child.stdin.take().expect("stdin is piped");
    std::thread::scope(|scope| {
        // A program that stops reading early explains itself by its status and messages.
        scope.spawn(move || stdin.write_all(input).ok());
        Ok(child.wait_with_output()?)
    })
}

/// Runs `command` on `input` and returns its standard output. Failure is an error that holds its messages.
pub fn run(command: &mut Command, input: &[u8]) -> Result<Vec<u8>> {
    let output = capture(command, input)?;
    let messages = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{} failed: {}", command.get_program().display(), messages.trim_end());
    Ok(output.stdout)
}

/// Runs `command` with its output on the terminal.
pub fn run_visibly(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot start {:?}", command.get_program()))?;
    ensure!(status.success(), "{command:?} failed");
    Ok(())
}
