//! Separates the pairs of instructions that the hazard table names: with useful work if some is near, else with
//! the rule's remedy.

use super::Function;
use super::flow::{Flow, Walk};
use super::prefix::Prefix;
use smallvec::SmallVec;
use std::ops::Range;
use wavelane_isa::hazards::{Elapsed, Footprint, Kinds, RULES, Remedy, Rule};

/// How many instructions ahead to look for one that can fill a wait state.
const FILL_WINDOW: usize = 10;

/// More open hazards than this are ended at once, so that a block with very many predecessors costs linear time.
const MOST_OPEN: usize = 96;

#[derive(Default)]
pub(super) struct Hazards {
    flow: Flow<Entry>,
    watch: Watch,
}

impl Hazards {
    pub fn separate(&mut self, function: &mut Function) {
        let watch = &mut self.watch;
        watch.rules.clear();
        watch.rules.extend(RULES.iter().filter(|rule| rule.can_arise(function.target, function.kinds)));
        watch.opening_kinds = watch.rules.iter().map(|rule| rule.first.kinds).collect();
        if !watch.rules.is_empty() {
            self.flow.run(function, watch, Entry::new());
        }
    }
}

/// A rule's first instruction that is still too near.
#[derive(Clone, Copy)]
struct Open {
    first: u32,
    /// An index into [`Watch::rules`].
    rule: u8,
    elapsed: Elapsed,
}

type Entry = SmallVec<[Open; 2]>;

#[derive(Default)]
struct Watch {
    /// The rules that the function can break.
    rules: Vec<&'static Rule>,
    opening_kinds: Kinds,
    open: Vec<Open>,
}

impl Watch {
    #[inline]
    fn advance(&mut self, footprint: &Footprint) {
        let rules = &self.rules;
        self.open.retain_mut(|open| {
            rules[usize::from(open.rule)]
                .advance(open.elapsed, footprint)
                .map(|elapsed| open.elapsed = elapsed)
                .is_some()
        });
    }

    fn advance_over(&mut self, prefix: &Prefix, function: &Function, index: usize) {
        let target = function.target;
        prefix.for_each_inst(&function.code.insts[index], target, |inst| self.advance(&Footprint::of(&inst, target)));
    }

    /// What must come before the instructions of `group`, if anything.
    #[inline]
    fn fix_for(&self, function: &Function, group: Range<usize>) -> Option<Prefix> {
        let mut fix: Option<Prefix> = None;
        for second in &function.footprints[group] {
            for open in &self.open {
                let rule = self.rules[usize::from(open.rule)];
                let shortfall =
                    rule.shortfall(function.target, &function.footprints[open.first as usize], open.elapsed, second);
                if shortfall > 0 {
                    add_remedy(fix.get_or_insert_default(), rule.remedy, shortfall);
                }
            }
        }
        fix
    }

    /// Ends every open hazard whose remedy suits any instruction. The others are few, whatever the code.
    fn fix_for_all(&self) -> Prefix {
        let mut fix = Prefix::default();
        for open in &self.open {
            let rule = self.rules[usize::from(open.rule)];
            if matches!(rule.remedy, Remedy::Nops | Remedy::Wait(_)) {
                add_remedy(&mut fix, rule.remedy, rule.distance - open.elapsed.steps);
            }
        }
        fix
    }

    /// A later ALU instruction that can run at `position` with no fix. It passes no wait, so it needs none.
    fn find_filler(&self, function: &Function, position: usize, movable_end: usize) -> Option<usize> {
        if function.is_pinned(position) {
            return None;
        }
        (position + 1..movable_end.min(position + FILL_WINDOW))
            .take_while(|&index| !function.is_pinned(index) && function.prefixes[index].is_empty())
            .filter(|&index| function.footprints[index].is(Kinds::SALU | Kinds::NON_MFMA_VALU))
            .find(|&index| function.can_hoist(index, position) && self.fix_for(function, index..index + 1).is_none())
    }
}

fn add_remedy(prefix: &mut Prefix, remedy: Remedy, shortfall: u8) {
    match remedy {
        Remedy::Nops => prefix.nops = prefix.nops.max(shortfall),
        Remedy::Wait(wait) => prefix.alu_wait |= wait,
        Remedy::VectorNop | Remedy::VectorMove | Remedy::RewriteVcc => prefix.filler = Some(remedy),
    }
}

impl Walk for Watch {
    type Entry = Entry;

    fn enter(&mut self, entry: &Entry) {
        self.open.clear();
        self.open.extend_from_slice(entry);
    }

    fn join_into(&self, entry: &mut Entry) -> bool {
        let mut changed = false;
        for open in &self.open {
            // A twin further back does no harm, and looking for it could take quadratic time.
            match entry.iter_mut().rev().take(MOST_OPEN).find(|old| (old.first, old.rule) == (open.first, open.rule)) {
                Some(old) if old.elapsed.worst(open.elapsed) == old.elapsed => continue,
                Some(old) => old.elapsed = old.elapsed.worst(open.elapsed),
                None => entry.push(*open),
            }
            changed = true;
        }
        changed
    }

    #[inline]
    fn prepare(&mut self, function: &mut Function, group: Range<usize>, movable_end: usize) {
        if self.open.is_empty() {
            return;
        }
        let position = group.start;
        let prefix = function.prefixes[position];
        if !prefix.is_empty() {
            self.advance_over(&prefix, function, position);
        }
        let mut fix = self.fix_for(function, group);
        if self.open.len() > MOST_OPEN {
            let all = self.fix_for_all();
            fix = Some(Prefix { filler: fix.unwrap_or_default().filler, ..all });
        }
        let Some(fix) = fix else { return };
        if fix.nops > 0
            && self.open.len() <= MOST_OPEN
            && let Some(filler) = self.find_filler(function, position, movable_end)
        {
            return function.hoist(filler, position);
        }
        self.advance_over(&fix, function, position);
        let prefix = &mut function.prefixes[position];
        prefix.nops += fix.nops;
        prefix.alu_wait |= fix.alu_wait;
        prefix.filler = fix.filler.or(prefix.filler);
    }

    #[inline]
    fn issue(&mut self, function: &Function, index: usize) {
        let footprint = &function.footprints[index];
        if !self.open.is_empty() {
            self.advance(footprint);
        }
        if footprint.is(self.opening_kinds) {
            for (rule, _) in self.rules.iter().enumerate().filter(|(_, rule)| footprint.is(rule.first.kinds)) {
                self.open.push(Open { first: index as u32, rule: rule as u8, elapsed: Elapsed::default() });
            }
        }
    }
}
