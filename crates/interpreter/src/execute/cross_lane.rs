//! Operations in which lanes see each other: ballots, permutes and reductions.

use wavelane_ir::{Flags, FloatPredicate, IntPredicate, Intrinsic};

use super::{Step, float, integer};
use crate::Result;
use crate::bits::{Bits, Cell, Word, has_lane, lanes};
use crate::memory::pieces;

/// Where one lane's result comes from.
#[derive(Clone, Copy)]
enum Source {
    /// This operand, in this lane.
    Operand(usize, usize),
    Zero,
    Undefined,
}

impl Step<'_, '_> {
    /// Runs the intrinsic if it moves or gathers bits across lanes.
    pub(super) fn cross_lane(&mut self, intrinsic: Intrinsic) -> Result<bool> {
        use Intrinsic::*;
        match intrinsic {
            Ballot => self.ballot(|step, lane| step.get(step.operand_row(0), lane)),
            ICmpMask | FCmpMask => self.compare_mask(intrinsic)?,
            InverseBallot => {
                let mask = self.operand_row(0);
                self.set_result(|step, _, lane| step.get(mask, lane).rearranged(|bits| bits >> lane & 1));
            }
            MbcntLo | MbcntHi => self.set_result(|step, _, lane| {
                let below = u64::ones(lane as u32) >> if intrinsic == MbcntHi { 32 } else { 0 };
                let (mask, base) = (step.operand(0, lane).rearranged(|bits| bits & below), step.operand(1, lane));
                Cell::derived(base.value + u64::from(mask.value.count_ones()), &[mask, base]).truncated(32)
            }),
            ReadFirstLane => self.permute(|step, _| Source::Operand(0, step.first_lane())),
            ReadLane => self.permute(|step, _| match step.uniform_lane(1) {
                Some(source) if has_lane(step.active, source) => Source::Operand(0, source),
                _ => Source::Undefined,
            }),
            WriteLane => self.permute(|step, lane| match step.uniform_lane(1) {
                Some(target) if target == lane => Source::Operand(0, step.first_lane()),
                Some(_) => Source::Operand(2, lane),
                None => Source::Undefined,
            }),
            SetInactive => {
                let active = std::mem::replace(&mut self.active, u64::ones(self.size as u32));
                let first = active.trailing_zeros() as usize;
                self.permute(
                    |_, lane| if has_lane(active, lane) { Source::Operand(0, lane) } else { Source::Operand(1, first) },
                );
            }
            StrictWwm => self.copy(self.operands()[0]),
            DsBpermute => self.permute(|step, lane| match step.addressed_lane(lane) {
                Some(source) => step.if_active(1, source, Source::Zero),
                None => Source::Undefined,
            }),
            // Of several lanes that send to one, the highest wins.
            DsPermute => self.permute(|step, lane| {
                let senders = step.lanes_where(|sender| step.addressed_lane(sender) == Some(lane));
                lanes(senders).last().map_or(Source::Zero, |sender| Source::Operand(1, sender))
            }),
            DsSwizzle => self.swizzle()?,
            UpdateDpp => self.data_parallel(1, |lane| Source::Operand(0, lane))?,
            MovDpp => self.data_parallel(0, |_| Source::Undefined)?,
            MovDpp8 => self.permute(|step, lane| {
                step.if_active(0, lane & !7 | (step.immediate(1) >> (lane % 8 * 3) & 7) as usize, Source::Zero)
            }),
            Permlane16 | PermlaneX16 | Permlane16Var | PermlaneX16Var => self.permute_rows(intrinsic),
            Permlane64 => self.permute(|step, lane| step.if_active(0, (lane ^ 32) % step.size, Source::Undefined)),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn operand(&self, index: usize, lane: usize) -> Cell {
        self.get(self.operand_row(index), lane)
    }

    fn if_active(&self, operand: usize, lane: usize, otherwise: Source) -> Source {
        if has_lane(self.active, lane) { Source::Operand(operand, lane) } else { otherwise }
    }

    /// The lane that a scalar operand selects.
    fn uniform_lane(&self, operand: usize) -> Option<usize> {
        let cell = self.operand(operand, self.first_lane());
        cell.is_defined().then_some(cell.value as usize % self.size)
    }

    /// The lane that the byte address in the first operand selects.
    fn addressed_lane(&self, lane: usize) -> Option<usize> {
        let span = if self.dispatch.options.permutes_within_halves { 32 } else { self.size };
        let index = self.operand(0, lane).rearranged(|address| address / 4 % span as u64);
        index.is_defined().then_some(lane / span * span + index.value as usize)
    }

    fn permute(&mut self, source: impl Fn(&Self, usize) -> Source) {
        let pieces = pieces(&self.dispatch.module.types, self.ty());
        self.set_result(|step, index, lane| match source(step, lane) {
            Source::Operand(operand, lane) => step.get(step.operand_row(operand) + index, lane),
            Source::Zero => Cell::default(),
            Source::Undefined => Cell::poison().truncated(pieces[index].width),
        });
    }

    fn ballot(&mut self, vote: impl Fn(&Self, usize) -> Cell) {
        let value = self.lanes_where(|lane| vote(self, lane).value != 0);
        let undefined = self.lanes_where(|lane| !vote(self, lane).is_defined());
        self.fill(self.result_row(), Cell { value, undefined }.truncated(self.ty().bits()));
    }

    fn compare_mask(&mut self, intrinsic: Intrinsic) -> Result<()> {
        let (ty, code) = (self.operand_type(0), self.immediate(2));
        let format = self.format(ty);
        match (IntPredicate::from_code(code), FloatPredicate::from_code(code)) {
            _ if !ty.is_scalar() || ty.bits() > 64 => return self.unsupported(format_args!("a lane mask of {ty}")),
            (Some(predicate), _) if intrinsic == Intrinsic::ICmpMask => self.ballot(|step, lane| {
                integer::compare(predicate, Flags::empty(), ty.bits(), step.operand(0, lane), step.operand(1, lane))
            }),
            (_, Some(predicate)) if intrinsic == Intrinsic::FCmpMask => {
                self.ballot(|step, lane| float::compare(predicate, format, [0, 1].map(|it| step.operand(it, lane))));
            }
            _ => self.permute(|_, _| Source::Undefined),
        }
        Ok(())
    }

    fn swizzle(&mut self) -> Result<()> {
        let pattern = self.immediate(1) as usize & 0xffff;
        if pattern >= 0xc000 {
            return self.unsupported("the rotate and FFT modes of ds.swizzle");
        }
        self.permute(|step, lane| {
            let source = match pattern & 0x8000 {
                0 => lane & !31 | ((lane & pattern | pattern >> 5) ^ pattern >> 10) & 31,
                _ => lane & !3 | pattern >> (lane % 4 * 2) & 3,
            };
            step.if_active(0, source, Source::Zero)
        });
        Ok(())
    }

    /// DPP on operand `data`, which control, row mask, bank mask and bound control follow.
    fn data_parallel(&mut self, data: usize, old: impl Fn(usize) -> Source) -> Result<()> {
        let [control, row_mask, bank_mask, zeroes] = [1, 2, 3, 4].map(|index| self.immediate(data + index));
        if data_parallel_source(control as usize, 0).is_none() {
            return self.unsupported(format_args!("the DPP control {control:#x}"));
        }
        self.permute(|step, lane| {
            if !has_lane(row_mask, lane / 16) || !has_lane(bank_mask, lane / 4 % 4) {
                return old(lane);
            }
            let source = data_parallel_source(control as usize, lane).unwrap_or(NO_LANE);
            step.if_active(data, source, if zeroes != 0 { Source::Zero } else { old(lane) })
        });
        Ok(())
    }

    fn permute_rows(&mut self, intrinsic: Intrinsic) {
        let count = self.operands().len();
        let (fetches_inactive, zeroes) = (self.immediate(count - 2) != 0, self.immediate(count - 1) != 0);
        let crosses_rows = matches!(intrinsic, Intrinsic::PermlaneX16 | Intrinsic::PermlaneX16Var);
        self.permute(|step, lane| {
            let selector = match intrinsic {
                Intrinsic::Permlane16Var | Intrinsic::PermlaneX16Var => step.operand(2, lane).value,
                _ => step.operand(2 + lane / 8 % 2, step.first_lane()).value >> (lane % 8 * 4),
            };
            let source = (lane & !15 ^ if crosses_rows { 16 } else { 0 }) | selector as usize & 15;
            let otherwise = match (fetches_inactive, zeroes) {
                (true, _) => Source::Undefined,
                (false, true) => Source::Zero,
                (false, false) => Source::Operand(0, lane),
            };
            step.if_active(1, source, otherwise)
        });
    }

    /// A reduction over the elements of a vector, or over the lanes of each group.
    pub(super) fn reduce<W: Word>(&mut self, intrinsic: Intrinsic, combine: impl Fn(Bits<W>, Bits<W>) -> Bits<W>) {
        let result = self.elements(self.instruction);
        if intrinsic.reduction().is_none() {
            for lane in lanes(self.active) {
                let scalars = self.operands().iter().flat_map(|&operand| {
                    (0..self.function.ty(operand).element_count() as usize).map(move |element| (operand, element))
                });
                let total =
                    scalars.map(|(operand, element)| self.read(self.elements(operand), element, lane)).reduce(&combine);
                self.write(result, 0, lane, total.unwrap_or(Bits::poison()));
            }
            return;
        }
        let values = self.elements(self.operands()[0]);
        // A difference starts from zero; everything else, from the first lane.
        let start =
            matches!(intrinsic, Intrinsic::WaveReduceSub | Intrinsic::WaveReduceFSub).then(|| Bits::defined(W::zero()));
        let mut remaining = self.active;
        while let Some(leader) = lanes(remaining).next() {
            let group = self.group_of(leader);
            let is_consistent = has_lane(group, leader) && lanes(group).all(|lane| self.group_of(lane) == group);
            let receivers = if is_consistent { group } else { 1 << leader };
            for element in 0..self.ty().element_count() as usize {
                let inputs = start.into_iter().chain(lanes(group).map(|lane| self.read(values, element, lane)));
                let total = inputs.reduce(&combine).filter(|_| is_consistent);
                let total = total.unwrap_or(Bits::poison().truncated(self.ty().element_bits()));
                lanes(receivers).for_each(|lane| self.write(result, element, lane, total));
            }
            remaining &= !receivers;
        }
    }

    /// The lanes that `lane` names as its group in a wave reduction; none if its mask is undefined.
    fn group_of(&self, lane: usize) -> u64 {
        if self.operands().len() < 3 {
            return self.active;
        }
        let mask = self.operand(1, lane).rearranged(|bits| bits & self.active);
        if mask.is_defined() { mask.value } else { 0 }
    }
}

const NO_LANE: usize = usize::MAX;

/// The lane that `lane` reads, which may be [`NO_LANE`]; `None` if there is no such control.
fn data_parallel_source(control: usize, lane: usize) -> Option<usize> {
    let (row, column, amount) = (lane & !15, lane & 15, control & 15);
    let in_row = |column: usize| if column < 16 { row | column } else { NO_LANE };
    Some(match control {
        0..=0xff => lane & !3 | control >> (lane % 4 * 2) & 3,
        0x101..=0x10f => in_row(column + amount),
        0x111..=0x11f => in_row(column.wrapping_sub(amount)),
        0x121..=0x12f => in_row(column.wrapping_sub(amount) & 15),
        0x130 => lane + 1,
        0x134 => (lane + 1) % 64,
        0x138 => lane.wrapping_sub(1),
        0x13c => (lane + 63) % 64,
        0x140 => lane ^ 15,
        0x141 => lane ^ 7,
        0x142 => row.wrapping_sub(1),
        0x143 => (lane & !31).wrapping_sub(1),
        0x150..=0x15f => row | amount,
        0x160..=0x16f => lane ^ amount,
        _ => return None,
    })
}
