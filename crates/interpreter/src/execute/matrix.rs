//! Dense matrix multiplication across a wave: WMMA, and MFMA with one block.

use wavelane_ir::{Intrinsic, Type};

use super::Step;
use crate::bits::{Cell, Word, lanes};
use crate::memory::{Region, pieces};
use crate::real::Format;

/// The type of the elements of the two factors.
#[derive(Clone, Copy)]
enum Element {
    Float(Format),
    /// A `float` with 10 bits of fraction.
    TensorFloat,
    /// The width, and whether each factor is signed.
    Int(u32, [bool; 2]),
}

/// The product of a `size` × `depth` and a `depth` × `size` matrix, added to a third.
struct Shape {
    size: usize,
    depth: usize,
    element: Element,
    /// The operands that hold the three.
    operands: [usize; 3],
    is_wmma: bool,
}

impl Element {
    fn width(self) -> u32 {
        match self {
            Self::Float(format) => format.ty.bits(),
            Self::TensorFloat => 32,
            Self::Int(width, _) => width,
        }
    }

    fn decode(self, bits: u64, factor: usize) -> f64 {
        match self {
            Self::Float(format) => format.decode(bits),
            Self::TensorFloat => Format::F32.decode(bits & !0x1fff),
            Self::Int(width, signs) => (if signs[factor] { bits.sign_extended(width) } else { bits }) as i64 as f64,
        }
    }
}

impl Step<'_, '_> {
    /// Reads names such as `mfma.f32.32x32x8f16` and `wmma.i32.16x16x16.iu8`.
    fn shape(&self) -> Option<Shape> {
        let mut parts = self.intrinsic_name(Intrinsic::Matrix).strip_prefix("llvm.amdgcn.")?.splitn(3, '.');
        let (family, result, rest) = (parts.next()?, parts.next()?, parts.next()?);
        let mut sizes = rest.splitn(3, 'x');
        let (size, columns, rest) = (sizes.next()?, sizes.next()?, sizes.next()?);
        let (depth, rest) = rest.split_at(rest.find(|letter: char| !letter.is_ascii_digit())?);
        let is_set = |index| self.operands().len() > index && self.immediate(index) != 0;
        let element = match rest.trim_start_matches('.').split('.').next()? {
            "f16" => Element::Float(Format::F16),
            "bf16" => Element::Float(Format::BF16),
            "f32" => Element::Float(Format::F32),
            "xf32" => Element::TensorFloat,
            "i8" => Element::Int(8, [true; 2]),
            "iu8" => Element::Int(8, [is_set(0), is_set(2)]),
            "iu4" => Element::Int(4, [is_set(0), is_set(2)]),
            _ => return None,
        };
        let is_wmma = family == "wmma";
        let operands = if is_wmma && result == "i32" { [1, 3, 4] } else { [0, 1, 2] };
        // Broadcasts between blocks, clamping and 16-bit results are not implemented.
        let is_plain = (operands[2] + 1..self.operands().len()).all(|index| !is_set(index));
        let shape = Shape { size: size.parse().ok()?, depth: depth.parse().ok()?, element, operands, is_wmma };
        let is_supported =
            (is_wmma || family == "mfma") && size == columns && matches!(shape.size, 16 | 32) && is_plain;
        Some(shape).filter(|_| is_supported && self.operands().len() > operands[2])
    }

    /// Runs the multiplication, if its shape is one that we know.
    pub(super) fn matrix(&mut self) -> bool {
        let Some(shape) = self.shape() else { return false };
        let (ty, groups) = (self.ty(), self.size / shape.size);
        let per_lane = (self.operand_type(shape.operands[0]).bits() / shape.element.width()) as usize;
        // On gfx11 every group of lanes repeats the whole factors; elsewhere each group has its own part of them.
        let is_repeated = shape.is_wmma && per_lane == shape.depth;
        let fits = [Type::F32, Type::I32].contains(&ty.element())
            && ty.element_count() as usize * groups == shape.size
            && (is_repeated || (per_lane * groups == shape.depth && per_lane != 0))
            && self.operand_type(shape.operands[0]) == self.operand_type(shape.operands[1])
            && self.operand_type(shape.operands[2]) == ty
            && self.active == u64::ones(self.size as u32);
        if !fits || (shape.is_wmma && !is_repeated && groups != 2) {
            return false;
        }
        self.state.is_approximate |= ty.element() == Type::F32;
        let factors = [0, 1].map(|factor| self.factor(&shape, factor, per_lane));
        for lane in lanes(self.active) {
            for index in 0..ty.element_count() as usize {
                let (group, column) = (lane / shape.size, lane % shape.size);
                let row = match shape.is_wmma {
                    true if is_repeated => index * groups + group,
                    true => group * 8 + index,
                    false => (index / 4 * groups + group) * 4 + index % 4,
                };
                let product = |k: usize| {
                    let entry = |factor: usize, line| {
                        factors[factor][(k / per_lane * shape.size + line) * per_lane + k % per_lane]
                    };
                    Some(entry(0, row)? * entry(1, column)?)
                };
                let total: Option<f64> = (0..shape.depth).map(product).sum();
                let start = self.get(self.operand_row(shape.operands[2]) + index, lane);
                let result = match ty.element() {
                    Type::F32 => Format::F32.apply([start], |[start]| start + total.unwrap_or(0.0)),
                    _ => Cell::derived(start.value.wrapping_add_signed(total.unwrap_or(0.0) as i64), &[start]),
                };
                self.set(self.result_row() + index, lane, result.poisoned_if(total.is_none()).truncated(32));
            }
        }
        true
    }

    /// Each lane's elements of one factor; `None` for those that are undefined.
    fn factor(&self, shape: &Shape, factor: usize, per_lane: usize) -> Vec<Option<f64>> {
        let (operand, width) = (shape.operands[factor], shape.element.width());
        let (types, ty) = (&self.dispatch.module.types, self.operand_type(operand));
        let mut bytes = Region::new(vec![0; types.store_size(ty) as usize]);
        let mut elements = Vec::with_capacity(self.size * per_lane);
        for lane in 0..self.size {
            for (row, piece) in (self.operand_row(operand)..).zip(pieces(types, ty)) {
                bytes.write(piece.position, piece.width, self.get(row, lane));
            }
            let cells = (0..per_lane as u64).map(|index| bytes.read(index * u64::from(width), width));
            elements.extend(cells.map(|cell| cell.is_defined().then(|| shape.element.decode(cell.value, factor))));
        }
        elements
    }
}
