//! AMDGPU's own integer intrinsics, and its dot products.

use wavelane_ir::{Intrinsic, Type};

use super::Step;
use crate::bits::{Cell, Word};
use crate::real::Format;

/// Field number `index` of `width` bits.
fn field(bits: u64, index: u32, width: u32, is_signed: bool) -> i64 {
    let field = bits >> (index * width) & u64::ones(width);
    (if is_signed { field.sign_extended(width) } else { field }) as i64
}

/// The sum of the absolute differences of the fields of two dwords. With `masks`, fields where `b` is zero are left out.
fn differences(a: u64, b: u64, width: u32, masks: bool) -> u64 {
    let pairs = (0..32 / width).map(|index| (field(a, index, width, false), field(b, index, width, false)));
    pairs.filter(|pair| !masks || pair.1 != 0).map(|(a, b)| a.abs_diff(b)).sum()
}

/// One byte of `v_perm_b32`.
fn permuted_byte(bytes: u64, selector: u64) -> u64 {
    match selector {
        0..8 => bytes >> (8 * selector) & 0xff,
        8..12 => (bytes >> (16 * (selector - 8) + 15) & 1) * 0xff,
        12 => 0,
        _ => 0xff,
    }
}

fn join(count: u32, width: u32, part: impl Fn(u32) -> u64) -> u64 {
    (0..count).fold(0, |whole, index| whole | (part(index) & u64::ones(width)) << (index * width))
}

impl Step<'_, '_> {
    fn map_values<const COUNT: usize>(&mut self, operation: impl Fn([u64; COUNT]) -> u64) {
        self.map(|cells: [Cell; COUNT]| Cell::derived(operation(cells.map(|cell| cell.value)), &cells));
    }

    /// Runs the intrinsic if it is one of these.
    pub(super) fn hardware_integer(&mut self, intrinsic: Intrinsic) -> bool {
        use Intrinsic::*;
        let width = self.operand_type(0).element_bits();
        let product = |[a, b]: [u64; 2], is_signed| field(a, 0, 24, is_signed) * field(b, 0, 24, is_signed);
        match intrinsic {
            MulI24 | MulU24 => self.map_values(|factors| product(factors, intrinsic == MulI24) as u64),
            MulHiI24 | MulHiU24 => self.map_values(|factors| (product(factors, intrinsic == MulHiI24) >> 32) as u64),
            Ubfe | Sbfe => self.map_values(|[bits, offset, length]| {
                let extended = if intrinsic == Sbfe {
                    bits.sign_extended(width) as i64 >> (offset as u32 % width)
                } else {
                    (bits >> (offset as u32 % width)) as i64
                };
                match length as u32 % width {
                    0 => 0,
                    length => field(extended as u64, 0, length, intrinsic == Sbfe) as u64,
                }
            }),
            Sffbh => self.map_values(|[bits]| match bits as i32 ^ bits as i32 >> 31 {
                0 => u64::MAX,
                differing => differing.leading_zeros().into(),
            }),
            AlignByte => self.map_values(|[high, low, bytes]| (high << 32 | low) >> (bytes % 4 * 8)),
            Perm => self.map(|[high, low, selectors]: [Cell; 3]| {
                let permute = |bytes| join(4, 8, |index| permuted_byte(bytes, selectors.value >> (8 * index) & 0xff));
                let undefined = permute(high.undefined << 32 | low.undefined) & !permute(0);
                Cell { value: permute(high.value << 32 | low.value), undefined }.poisoned_if(!selectors.is_defined())
            }),
            Lerp => self.map_values(|[a, b, round]| {
                join(4, 8, |it| {
                    (field(a, it, 8, false) + field(b, it, 8, false) + (field(round, it, 8, false) & 1)) as u64 / 2
                })
            }),
            SadU8 | MsadU8 => self.map_values(|[a, b, sum]| sum + differences(a, b, 8, intrinsic == MsadU8)),
            SadHiU8 => self.map_values(|[a, b, sum]| sum + (differences(a, b, 8, false) << 16)),
            SadU16 => self.map_values(|[a, b, sum]| sum + differences(a, b, 16, false)),
            QsadPkU16U8 | MqsadPkU16U8 => self.map_values(|[a, b, sums]| {
                join(4, 16, |it| {
                    field(sums, it, 16, false) as u64 + differences(a >> (8 * it), b, 8, intrinsic == MqsadPkU16U8)
                })
            }),
            MqsadU32U8 => self.set_result(|step, element, lane| {
                let cells =
                    [(0, 0), (1, 0), (2, element)].map(|(index, row)| step.get(step.operand_row(index) + row, lane));
                let sum = cells[2].value + differences(cells[0].value >> (8 * element), cells[1].value, 8, true);
                Cell::derived(sum, &cells).truncated(32)
            }),
            CvtPkI16 => self.pack(|bits| (bits as i32).clamp(i16::MIN.into(), i16::MAX.into()) as u64),
            CvtPkU16 => self.pack(|bits| bits.min(u16::MAX.into())),
            _ => return false,
        }
        true
    }

    /// Runs the intrinsic if it is a dot product.
    pub(super) fn dot_product(&mut self, intrinsic: Intrinsic) -> bool {
        use Intrinsic::*;
        match intrinsic {
            SDot2 | UDot2 => self.integer_dot([0, 1, 2], 16, [intrinsic == SDot2; 3]),
            SDot4 | UDot4 => self.integer_dot([0, 1, 2], 8, [intrinsic == SDot4; 3]),
            SDot8 | UDot8 => self.integer_dot([0, 1, 2], 4, [intrinsic == SDot8; 3]),
            SUDot4 | SUDot8 => {
                let width = if intrinsic == SUDot4 { 8 } else { 4 };
                self.integer_dot([1, 3, 4], width, [self.immediate(0) != 0, self.immediate(2) != 0, true]);
            }
            FDot2 | FDot2F16F16 => self.float_dot(Format::F16),
            FDot2Bf16Bf16 | FDot2F32Bf16 if self.operand_type(0).bits() == 32 && self.ty().is_scalar() => {
                self.float_dot(Format::BF16);
            }
            _ => return false,
        }
        true
    }

    /// The bits of an operand of at most 64 bits, scalar or vector.
    fn packed(&self, operand: usize, lane: usize) -> Cell {
        let (first, ty) = (self.operand_row(operand), self.operand_type(operand));
        let pack = |part: fn(Cell) -> u64| {
            join(ty.element_count(), ty.element_bits(), |index| part(self.get(first + index as usize, lane)))
        };
        Cell { value: pack(|cell| cell.value), undefined: pack(|cell| cell.undefined) }
    }

    /// `operands` are the two packed factors and the sum so far; the last operand of all says whether to clamp.
    fn integer_dot(&mut self, operands: [usize; 3], width: u32, signs: [bool; 3]) {
        let clamps = self.immediate(self.operands().len() - 1) != 0;
        let (low, high) = if signs[2] { (i32::MIN.into(), i32::MAX.into()) } else { (0, u32::MAX.into()) };
        self.set_result(|step, _, lane| {
            let cells @ [a, b, sum] = operands.map(|operand| step.packed(operand, lane));
            let products =
                (0..32 / width).map(|it| field(a.value, it, width, signs[0]) * field(b.value, it, width, signs[1]));
            let total = field(sum.value, 0, 32, signs[2]) + products.sum::<i64>();
            Cell::derived(if clamps { total.clamp(low, high) } else { total } as u64, &cells).truncated(32)
        });
    }

    fn float_dot(&mut self, factors: Format) {
        let result = if self.ty() == Type::F32 { Format::F32 } else { factors };
        let clamps = self.operands().len() == 4 && self.immediate(3) != 0;
        self.state.is_approximate = true;
        self.set_result(|step, _, lane| {
            let [a, b] = [0, 1].map(|operand| step.packed(operand, lane));
            let factor = |cell: Cell, index| factors.decode(field(cell.value, index, 16, false) as u64);
            let total = result.apply([step.get(step.operand_row(2), lane)], |[sum]| {
                let total = factor(a, 0) * factor(b, 0) + factor(a, 1) * factor(b, 1) + sum;
                if clamps { total.clamp(0.0, 1.0) } else { total }
            });
            total.poisoned_if(!a.is_defined() || !b.is_defined()).truncated(result.ty.bits())
        });
    }
}
