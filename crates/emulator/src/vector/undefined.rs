//! Follows undefined bits through a vector operation.
//!
//! No operation has rules of its own. It is computed again with other values in the undefined bits, and the result
//! bits that change are undefined. So a bit is never called undefined unless it really depends on one that is.

use super::operation::{Operation, Propagation, Rows};
use crate::float::Mode;
use crate::registers::{MAX_LANES, Pair, Row, VectorFile, lanes_of, row};

/// What each trial puts in the undefined bits of the three sources and of the mask source.
/// The first eight are exact for bitwise operations; the extremes serve comparisons, and the rest arithmetic.
pub(crate) const TRIALS: [[u32; 4]; 12] = {
    const ONES: u32 = u32::MAX;
    [
        [0, 0, 0, 0],
        [ONES, 0, 0, ONES],
        [0, ONES, 0, ONES],
        [ONES, ONES, 0, 0],
        [0, 0, ONES, ONES],
        [ONES, 0, ONES, 0],
        [0, ONES, ONES, 0],
        [ONES, ONES, ONES, ONES],
        [1 << 31, ONES >> 1, 1, 0],
        [ONES >> 1, 1 << 31, 2, ONES],
        [0x3f9e_3779, 0x4185_ebca, 0xc2b2_ae35, 0],
        [0xc061_c886, 0x3e7a_1435, 0x3d4d_51cb, ONES],
    ]
};

type Shadow = [u32; MAX_LANES];

/// Computes an operation some of whose inputs are undefined, and gives its flags.
#[inline(never)]
pub(super) fn compute(
    operation: &Operation,
    rows: &Rows,
    file: &mut VectorFile,
    active: u64,
    mask: Pair,
    mode: Mode,
) -> Pair {
    let shadows =
        rows.sources.map(|source| source.map(|row| (file.tainted(row) & active != 0).then(|| file.shadow(row))));
    let (results, mut undefined_flags) = match operation.propagation {
        Propagation::MovesBits => (move_shadows(operation, &shadows, file, active, mode), 0),
        _ => try_values(operation, rows, &shadows, file, active, mask, mode),
    };
    if operation.propagation == Propagation::Equality && rows.sources[0] != rows.sources[1] {
        undefined_flags |= could_be_equal_or_not(rows, file, active);
    }
    let flags = operation.apply(&mut file.values, rows, active, mask.bits, mode);
    for (row, shadow) in rows.result.into_iter().zip(&results) {
        file.set_shadow(row, active, shadow);
    }
    Pair { bits: flags, undefined: undefined_flags }
}

fn trial_row(operand: usize, dword: usize) -> Row {
    row::TRIAL + (2 * operand + dword) as Row
}

fn trial_results() -> [Row; 2] {
    [trial_row(3, 0), trial_row(3, 1)]
}

fn move_shadows(
    operation: &Operation,
    shadows: &[[Option<Shadow>; 2]; 3],
    file: &mut VectorFile,
    active: u64,
    mode: Mode,
) -> [Shadow; 2] {
    let mut rows = Rows { sources: [[row::ZERO; 2]; 3], result: trial_results() };
    for (operand, dword) in (0..6).map(|index| (index / 2, index % 2)) {
        if let Some(shadow) = &shadows[operand][dword] {
            rows.sources[operand][dword] = trial_row(operand, dword);
            *file.lanes_mut(trial_row(operand, dword)) = *shadow;
        }
    }
    operation.apply(&mut file.values, &rows, active, 0, mode);
    rows.result.map(|row| *file.lanes(row))
}

fn try_values(
    operation: &Operation,
    rows: &Rows,
    shadows: &[[Option<Shadow>; 2]; 3],
    file: &mut VectorFile,
    active: u64,
    mask: Pair,
    mode: Mode,
) -> ([Shadow; 2], u64) {
    let mut trial = Rows { result: trial_results(), ..*rows };
    let flags = operation.apply(&mut file.values, &trial, active, mask.bits, mode);
    let actual = trial.result.map(|row| *file.lanes(row));
    let (mut changed, mut changed_flags) = ([[0; MAX_LANES]; 2], 0);
    for patterns in &TRIALS {
        for (operand, dword) in (0..6).map(|index| (index / 2, index % 2)) {
            let Some(shadow) = &shadows[operand][dword] else { continue };
            // One register has one value, however often it is read.
            let first_use = rows.sources.iter().position(|source| *source == rows.sources[operand]).unwrap_or(operand);
            let mut values = *file.lanes(rows.sources[operand][dword]);
            for (value, shadow) in values.iter_mut().zip(shadow) {
                *value = *value & !shadow | patterns[first_use] & shadow;
            }
            trial.sources[operand][dword] = trial_row(operand, dword);
            *file.lanes_mut(trial_row(operand, dword)) = values;
        }
        let trial_mask = if patterns[3] == 0 { mask.bits & !mask.undefined } else { mask.bits | mask.undefined };
        changed_flags |= flags ^ operation.apply(&mut file.values, &trial, active, trial_mask, mode);
        for ((changed, actual), row) in changed.iter_mut().zip(&actual).zip(trial.result) {
            for ((changed, actual), tried) in changed.iter_mut().zip(actual).zip(file.lanes(row)) {
                *changed |= actual ^ tried;
            }
        }
    }
    (changed, changed_flags)
}

/// The lanes in which the first two sources have an undefined bit and agree in all the others.
fn could_be_equal_or_not(rows: &Rows, file: &VectorFile, active: u64) -> u64 {
    let read = |[low, high]: [Row; 2], lane| Pair::join(file.get(low, lane), file.get(high, lane));
    let undecided = |&lane: &usize| equality_is_undecided(read(rows.sources[0], lane), read(rows.sources[1], lane));
    lanes_of(active).filter(undecided).fold(0, |lanes, lane| lanes | 1 << lane)
}

pub(crate) fn equality_is_undecided(a: Pair, b: Pair) -> bool {
    let undefined = a.undefined | b.undefined;
    undefined != 0 && (a.bits ^ b.bits) & !undefined == 0
}
