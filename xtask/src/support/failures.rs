//! Collecting failures and showing them by cause, the most common first.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Result, anyhow, ensure};

const EXAMPLES_PER_CAUSE: usize = 3;
const LINES_PER_EXAMPLE: usize = 6;

/// Failed cases, grouped by the first line of their message with its numbers and names left out.
#[derive(Default)]
pub struct Failures {
    by_cause: BTreeMap<String, Vec<(String, String)>>,
}

impl Failures {
    /// The failures among named results.
    pub fn of(results: Vec<(String, Result<()>)>) -> Self {
        let mut failures = Self::default();
        for (case, result) in results {
            result.unwrap_or_else(|error| failures.add(&case, &error));
        }
        failures
    }

    pub fn add(&mut self, case: &str, error: &anyhow::Error) {
        let cause = cause(error);
        self.by_cause.entry(cause).or_default().push((case.to_owned(), format!("{error:#}")));
    }

    pub fn count(&self) -> usize {
        self.by_cause.values().map(Vec::len).sum()
    }

    /// Prints each cause with one message and the names of a few cases, or of all.
    pub fn print(&self, lists_all: bool) {
        let mut groups: Vec<_> = self.by_cause.values().collect();
        groups.sort_by_key(|cases| std::cmp::Reverse(cases.len()));
        for cases in groups {
            let lines: Vec<_> = cases[0].1.lines().take(LINES_PER_EXAMPLE).collect();
            println!("{:5} x {}", cases.len(), lines.join("\n        "));
            for (case, _) in cases.iter().take(if lists_all { usize::MAX } else { EXAMPLES_PER_CAUSE }) {
                println!("          {case}");
            }
        }
    }

    /// Prints the failures and the totals; any failure is an error.
    pub fn conclude(&self, total: usize, lists_all: bool) -> Result<()> {
        self.print(lists_all);
        println!("{} passed, {} failed", total - self.count(), self.count());
        ensure!(self.count() == 0, "some cases failed");
        Ok(())
    }
}

/// What the messages of one cause share: the first line, without names or numbers that are not part of a word.
pub fn cause(error: &anyhow::Error) -> String {
    let message = error.root_cause().to_string();
    let line = message.lines().next().unwrap_or_default();
    let is_particular = |previous: &str, word: &str| {
        let word = word.trim_start_matches(['(', '[', '`', '\'', '"', '-']);
        let is_name = word.starts_with(['%', '@']) && !word.starts_with("@llvm.") || word.contains("+0x");
        let is_number = word.trim_start_matches(['s', 'v', 'b', '[']).starts_with(|first: char| first.is_ascii_digit());
        is_name || is_number || word.starts_with("args[") || matches!(previous, "function" | "kernel")
    };
    let words = || line.split_whitespace();
    let general =
        [""].into_iter().chain(words()).zip(words()).filter(|(previous, word)| !is_particular(previous, word));
    general.map(|(_, word)| word).collect::<Vec<_>>().join(" ")
}

/// Runs one case, so that a panic in it fails that case and not the whole task.
pub fn isolate<T>(case: impl FnOnce() -> Result<T>) -> Result<T> {
    thread_local!(static LAST_PANIC: std::cell::Cell<Option<String>> = const { std::cell::Cell::new(None) });
    thread_local!(static IS_ISOLATED: std::cell::Cell<bool> = const { std::cell::Cell::new(false) });
    static HOOK: std::sync::Once = std::sync::Once::new();
    HOOK.call_once(|| {
        let usual = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| match IS_ISOLATED.get() {
            true => LAST_PANIC.set(Some(panic.to_string().replacen('\n', " ", 1))),
            false => usual(panic),
        }));
    });
    let was_isolated = IS_ISOLATED.replace(true);
    let result = catch_unwind(AssertUnwindSafe(case));
    IS_ISOLATED.set(was_isolated);
    result.unwrap_or_else(|_| Err(anyhow!(LAST_PANIC.take().unwrap_or_else(|| "panicked on another thread".into()))))
}
