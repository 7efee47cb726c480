//! Micro-operations, into which every vector ALU instruction is split, and their execution.

use super::operation::{Operation, Rows, simd};
use super::undefined;
use crate::fault::{Fallible, StopKind, fault, unsupported};
use crate::float::{F16, Mode, Real};
use crate::registers::{Pair, Row, ScalarDestination, ScalarSource, row, slot};
use crate::wave::Wave;

/// One operation on whole registers. Modifiers and register halves are micro-operations of their own.
#[derive(Clone)]
pub(crate) struct MicroOp {
    pub operation: Operation,
    pub rows: Rows,
    /// Scalar operands, and the rows to copy each to first.
    pub broadcasts: Box<[(ScalarSource, Row)]>,
    pub mask_source: Option<ScalarSource>,
    /// Two, because `v_cmpx` may write a mask as well as EXEC.
    pub mask_destinations: Option<[ScalarDestination; 2]>,
    /// The bits of the mode register that could change what this does.
    pub mode_bits: u32,
    /// For each source and then the result, its width if the denormal mode applies to it, or else zero.
    pub float_widths: [u8; 4],
    /// Where the VGPRs end, if this is a whole instruction, whose operands `s_set_gpr_idx_on` can move.
    pub indexable_end: Option<Row>,
}

impl MicroOp {
    pub fn new(operation: Operation, rows: Rows) -> Self {
        Self {
            operation,
            rows,
            broadcasts: Box::default(),
            mask_source: None,
            mask_destinations: None,
            mode_bits: Mode::INDEXES_VGPRS,
            float_widths: [0; 4],
            indexable_end: None,
        }
    }

    #[inline(always)]
    pub fn execute(&self, wave: &mut Wave, active: u64) -> Fallible {
        for &(source, row) in &self.broadcasts {
            wave.vectors.fill(row, wave.scalars.read(source).split()[0], active);
        }
        if wave.mode.unusual(self.mode_bits) != 0 {
            return self.execute_in_unusual_mode(wave, active);
        }
        self.compute(&self.operation, &self.rows, wave, active);
        Ok(())
    }

    #[inline(always)]
    fn compute(&self, operation: &Operation, rows: &Rows, wave: &mut Wave, active: u64) {
        let mask = self.mask_source.map_or(Pair::default(), |source| wave.scalars.read(source));
        let flags = compute(operation, rows, wave, active, mask);
        if let Some([first, second]) = self.mask_destinations {
            wave.scalars.write(first, flags);
            wave.scalars.write(second, flags);
        }
    }

    #[inline(never)]
    fn execute_in_unusual_mode(&self, wave: &mut Wave, active: u64) -> Fallible {
        let (mut operation, mode) = (self.operation, wave.mode);
        let mut rows = if mode.has(Mode::INDEXES_VGPRS) { self.indexed_rows(wave)? } else { self.rows };
        if mode.unusual(self.mode_bits & Mode::ROUNDING_BITS) != 0 {
            operation.vectorized = None;
        }
        for ((source, width), first) in rows.sources.iter_mut().zip(self.float_widths).zip((row::FLUSHED..).step_by(2))
        {
            if width != 0 && mode.flushes_inputs(width.into()) {
                let flushed = if width == 64 { [first, first + 1] } else { [first, row::SINK] };
                flush(wave, width, *source, flushed, active);
                *source = [first, if width == 64 { first + 1 } else { row::ZERO }];
            }
        }
        self.compute(&operation, &rows, wave, active);
        let width = self.float_widths[3];
        if width != 0 && mode.flushes_results(width.into()) {
            flush(
                wave,
                width,
                [rows.result[0], if width == 64 { rows.result[1] } else { row::ZERO }],
                rows.result,
                active,
            );
        }
        Ok(())
    }

    /// The rows after adding the index in M0 to the operands that M0 selects.
    fn indexed_rows(&self, wave: &Wave) -> Fallible<Rows> {
        let Some(end) = self.indexable_end else { return unsupported("modifiers while VGPR indexing is on") };
        let Some(m0) = wave.scalars[slot::M0].moved(|m0| m0 & 0xf0ff).known() else {
            return crate::fault::undefined("in M0 decides a register index");
        };
        let mut rows = self.rows;
        let operands = rows.sources.iter_mut().chain([&mut rows.result]).enumerate();
        let selected = operands.filter(|(position, _)| m0 >> (12 + position) & 1 != 0).flat_map(|(_, rows)| rows);
        for row in selected.filter(|row| (row::FIRST_VGPR..end).contains(row)) {
            *row = indexed_row(*row, m0 & 0xff, end)?;
        }
        Ok(rows)
    }
}

/// The VGPR `index` places after `base`.
pub(super) fn indexed_row(base: Row, index: u32, end: Row) -> Fallible<Row> {
    match u32::from(base).wrapping_add(index) {
        row if (row::FIRST_VGPR.into()..end.into()).contains(&row) => Ok(row as Row),
        _ => {
            let (base, count) = (base - row::FIRST_VGPR, end - row::FIRST_VGPR);
            fault(
                StopKind::BadRegister,
                format_args!("v{base} indexed by {index} is beyond the kernel's {count} VGPRs"),
            )
        }
    }
}

#[inline(always)]
fn compute(operation: &Operation, rows: &Rows, wave: &mut Wave, active: u64, mask: Pair) -> Pair {
    let file = &mut wave.vectors;
    let tainted = |dword: usize| rows.sources.iter().fold(0, |lanes, source| lanes | file.tainted(source[dword]));
    let has_wide_source = rows.sources[0][1] | rows.sources[1][1] | rows.sources[2][1] != row::ZERO;
    let tainted = mask.undefined | tainted(0) | if has_wide_source { tainted(1) } else { 0 };
    if tainted & active != 0 {
        return undefined::compute(operation, rows, file, active, mask, wave.mode);
    }
    file.mark_defined(rows.result[0], active);
    file.mark_defined(rows.result[1], active);
    Pair::defined(operation.apply(&mut file.values, rows, active, mask.bits, wave.mode))
}

fn flush(wave: &mut Wave, width: u8, source: [Row; 2], result: [Row; 2], active: u64) {
    let operation = match width {
        16 => simd!(|a: F16| a.flushed()),
        32 => simd!(|a: f32| a.flushed()),
        _ => simd!(|a: f64| a.flushed()),
    };
    let rows = Rows { sources: [source, [row::ZERO; 2], [row::ZERO; 2]], result };
    compute(&operation, &rows, wave, active, Pair::default());
}
