//! Pairs nearby independent vector instructions into dual-issue ones.

use super::{Facts, Function};
use smallvec::SmallVec;
use std::ops::Range;
use wavelane_isa::hazards::{Footprint, Kinds, Slots};
use wavelane_isa::{Form, Inst, Modifiers, can_dual_issue, fits_short_form};

/// How far back an instruction may move to meet its partner.
const WINDOW: usize = 12;

pub(super) fn pair(function: &mut Function) {
    if function.target.has_dual_issue() {
        for block in 0..function.block_count() {
            pair_within(function, function.code.block(block));
        }
    }
}

fn pair_within(function: &mut Function, block: Range<usize>) {
    // The instructions in the window that still want a partner, oldest first.
    let mut singles: SmallVec<[usize; WINDOW]> = SmallVec::new();
    for index in block {
        if !can_be_half(function, index) {
            // Moving a load's user above another access would delay that access.
            if !singles.is_empty()
                && (!function.footprints[index].is(Kinds::VALU | Kinds::SALU) || function.is_pinned(index))
            {
                singles.clear();
            }
            continue;
        }
        singles.retain(|single| index - *single < WINDOW);
        let found = singles
            .iter()
            .enumerate()
            .rev()
            .find_map(|(place, &single)| Some((place, try_pair(function, single, index)?)));
        let Some((place, halves)) = found else {
            singles.push(index);
            continue;
        };
        let position = singles.remove(place);
        singles[place..].iter_mut().for_each(|single| *single += 1);
        function.hoist(index, position + 1);
        for (slot, half) in (position..).zip(halves) {
            function.code.insts[slot] = half;
            function.footprints[slot] = Footprint::of(&half, function.target);
        }
    }
}

#[inline]
fn can_be_half(function: &Function, index: usize) -> bool {
    let (inst, target) = (&function.code.insts[index], function.target);
    function.footprints[index].is(Kinds::VALU)
        && inst.form == Form::Auto
        && inst.mods == Modifiers::default()
        && target.has_form(inst.op, Form::DualY)
        && fits_short_form(target, inst)
        && !function.has_fact(index, Facts::VERBATIM)
        && function.code.fixup(function.code.notes[index]).is_none()
}

/// The two halves, if the instruction at `later` can join the one at `earlier`.
#[inline]
fn try_pair(function: &Function, earlier: usize, later: usize) -> Option<[Inst; 2]> {
    let (first, second, target) = (&function.code.insts[earlier], &function.code.insts[later], function.target);
    let result = first.defs[0].as_reg()?;
    let has_same_parity = (result.first.0 ^ second.defs[0].as_reg()?.first.0) & 1 == 0;
    if has_same_parity || function.footprints[later].touches(Slots::READS, result.into()) {
        return None;
    }
    let (x, y) = if target.has_form(first.op, Form::DualX) { (first, second) } else { (second, first) };
    if !target.has_form(x.op, Form::DualX) || !function.can_hoist(later, earlier + 1) {
        return None;
    }
    let halves =
        |x: &Inst, y: &Inst| can_dual_issue(target, x, y).then(|| [x.with_form(Form::DualX), y.with_form(Form::DualY)]);
    // Exchanging one half's sources may put them in free banks.
    let commuted = |inst: &Inst| inst.srcs[0].is_vgpr().then(|| inst.commuted(target)).flatten();
    halves(x, y).or_else(|| halves(x, &commuted(y)?)).or_else(|| halves(&commuted(x)?, y))
}
