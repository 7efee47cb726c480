//! Spreads a module's functions over threads, if there is enough work to pay for starting them.

use std::sync::Mutex;

use wavelane_ir::Error;

/// Starting a thread and warming its heap costs about as much as compiling a few hundred instructions.
const INSTRUCTIONS_PER_THREAD: usize = 10_000;

/// How many threads suit functions of these sizes.
pub(super) fn thread_count(sizes: impl Iterator<Item = usize>) -> usize {
    let (total, largest) = sizes.fold((0, 0), |(total, largest), size| (total + size, size.max(largest)));
    match (total - largest) / INSTRUCTIONS_PER_THREAD {
        0 => 1,
        helpers => std::thread::available_parallelism().map_or(1, usize::from).min(helpers + 1),
    }
}

/// The results in the order of `items`, or the error of the first that fails. Each thread has its own `State`.
pub(super) fn map<Item: Send, Done: Send, State: Default>(
    items: Vec<Item>,
    threads: usize,
    work: impl Fn(&mut State, Item) -> Result<Done, Error> + Sync,
) -> Result<Vec<Done>, Error> {
    let queue = Mutex::new(items.into_iter().enumerate());
    let drain = || {
        let mut state = State::default();
        let next = || queue.lock().expect("no thread panics while it holds the queue").next();
        let mut results = Vec::new();
        while let Some((index, item)) = next() {
            results.push((index, work(&mut state, item)));
            // Every earlier item has been taken, so the first error is among the results.
            if results.last().is_some_and(|(_, result)| result.is_err()) {
                break;
            }
        }
        results
    };
    let mut results = std::thread::scope(|scope| {
        let helpers: Vec<_> = (1..threads).map(|_| scope.spawn(drain)).collect();
        let mut results = drain();
        for helper in helpers {
            results.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    });
    results.sort_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}
