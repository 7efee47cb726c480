//! Compares results with a launch's expectations, or with other results.

use std::fmt;

use crate::{Launch, Results, ScalarType, Tolerance};

/// An element that is not what it should be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mismatch {
    /// The buffer's index in [`Launch::args`].
    pub argument: usize,
    pub index: usize,
    pub element: ScalarType,
    pub expected: u64,
    pub actual: u64,
}

/// The failed expectations of a run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Mismatches {
    /// The first few, in order.
    pub first: Vec<Mismatch>,
    /// How many elements failed.
    pub failed: usize,
    /// How many elements had an expectation.
    pub checked: usize,
}

const MAX_KEPT: usize = 8;

impl Launch {
    /// Checks every `expect`. Gives the number of elements checked when all hold.
    pub fn check(&self, results: &Results) -> Result<usize, Mismatches> {
        let mut found = Mismatches::default();
        for ((argument, buffer), bytes) in self.buffers().zip(&results.buffers) {
            let Some(expect) = &buffer.expect else { continue };
            let element = buffer.element;
            for (index, (actual, &expected)) in element.elements(bytes).zip(&expect.elements).enumerate() {
                let Some(expected) = expected else { continue };
                found.checked += 1;
                if !expect.tolerance.accepts(element, expected, actual) {
                    found.failed += 1;
                    if found.first.len() < MAX_KEPT {
                        found.first.push(Mismatch { argument, index, element, expected, actual });
                    }
                }
            }
        }
        if found.failed == 0 { Ok(found.checked) } else { Err(found) }
    }

    /// The first element in which two runs differ by more than its buffer's tolerance.
    pub fn first_difference(&self, expected: &Results, actual: &Results) -> Option<Mismatch> {
        let pairs = expected.buffers.iter().zip(&actual.buffers);
        self.buffers().zip(pairs).find_map(|((argument, buffer), (expected, actual))| {
            let element = buffer.element;
            let tolerance = buffer.expect.as_ref().map_or(Tolerance::Exact, |expect| expect.tolerance);
            let mut values = element.elements(expected).zip(element.elements(actual)).enumerate();
            let (index, (expected, actual)) = values.find(|&(_, (a, b))| !tolerance.accepts(element, a, b))?;
            Some(Mismatch { argument, index, element, expected, actual })
        })
    }
}

impl Tolerance {
    /// Whether the element with bits `actual` is close enough to `expected`.
    pub fn accepts(self, element: ScalarType, expected: u64, actual: u64) -> bool {
        if expected == actual {
            return true;
        }
        if !element.is_float() {
            let distance = element.to_integer(expected).abs_diff(element.to_integer(actual));
            return matches!(self, Self::Absolute(limit) if distance <= limit as u128);
        }
        let (wanted, got) = (element.to_float(expected), element.to_float(actual));
        if !wanted.is_finite() || !got.is_finite() {
            return wanted.is_nan() && got.is_nan();
        }
        match self {
            Self::Exact => false,
            Self::Ulp(limit) => rank(element, expected).abs_diff(rank(element, actual)) <= limit,
            Self::Absolute(limit) => (wanted - got).abs() <= limit,
        }
    }
}

/// A float's position among the floats of its type; both zeros are at 0.
fn rank(element: ScalarType, bits: u64) -> i64 {
    let sign = 1 << (element.bit_width() - 1);
    let magnitude = (bits & !sign) as i64;
    if bits & sign == 0 { magnitude } else { -magnitude }
}

impl Mismatch {
    /// The element's place, as `args[1][5]`.
    pub fn place(&self) -> String {
        format!("args[{}][{}]", self.argument, self.index)
    }

    /// One of the two values, with its bits.
    pub fn show(&self, bits: u64) -> String {
        format!("{} ({bits:#0width$x})", self.element.show(bits), width = 2 + 2 * self.element.size())
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} is {}, expected {}", self.place(), self.show(self.actual), self.show(self.expected))
    }
}

impl fmt::Display for Mismatches {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} of {} expected values differ", self.failed, self.checked)?;
        self.first.iter().try_for_each(|mismatch| write!(out, "\n  {mismatch}"))?;
        match self.failed - self.first.len() {
            0 => Ok(()),
            more => write!(out, "\n  and {more} more"),
        }
    }
}

impl std::error::Error for Mismatches {}
