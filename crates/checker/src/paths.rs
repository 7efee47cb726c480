//! Carries a state along every path of a function.

use crate::function::Function;
use std::collections::BTreeSet;

/// What may hold at a point of the code, on some path to it.
pub(crate) trait State: Clone {
    /// Adds what `other` allows, and returns whether that was anything new.
    fn absorb(&mut self, other: &Self) -> bool;
}

/// Calls `step` on each reachable instruction until it has seen the state of every path.
/// `step` can report as it goes, because states only grow.
/// `entry` gives the state at an entry point, according to whether a call leads there.
pub(crate) fn follow<S: State>(function: &Function, entry: impl Fn(bool) -> S, mut step: impl FnMut(&mut S, usize)) {
    let mut states: Vec<Option<S>> = vec![None; function.label_count()];
    let mut unsettled = BTreeSet::new();
    let arrive = |states: &mut Vec<Option<S>>, unsettled: &mut BTreeSet<usize>, index: usize, state: &S| {
        let is_news = match &mut states[function.label(index).expect("branch targets have labels")] {
            Some(known) => known.absorb(state),
            unreached => unreached.replace(state.clone()).is_none(),
        };
        if is_news {
            unsettled.insert(index);
        }
    };
    for index in function.entries() {
        arrive(&mut states, &mut unsettled, index, &entry(index > 0 || !function.is_kernel));
    }
    while let Some(mut index) = unsettled.pop_first() {
        let Some(mut state) = function.label(index).and_then(|label| states[label].clone()) else { continue };
        loop {
            step(&mut state, index);
            if let Some(target) = function.jump(index) {
                arrive(&mut states, &mut unsettled, target, &state);
            }
            let Some(next) = function.next(index) else { break };
            if function.label(next).is_some() {
                arrive(&mut states, &mut unsettled, next, &state);
                break;
            }
            index = next;
        }
    }
}
