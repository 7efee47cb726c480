//! Floating-point instructions and LLVM's own math intrinsics.

use wavelane_ir::{Flags, FloatPredicate, Intrinsic, Opcode, Payload};

use super::Step;
use crate::bits::{Cell, Word};
use crate::real::{self, Format};

/// The fast-math flags that let a result change.
const RELAXING: Flags = Flags::FAST.difference(Flags::NNAN.union(Flags::NINF));

pub fn compare(predicate: FloatPredicate, format: Format, [a, b]: [Cell; 2]) -> Cell {
    let relation = match format.decode(a.value).partial_cmp(&format.decode(b.value)) {
        Some(std::cmp::Ordering::Equal) => 0,
        Some(std::cmp::Ordering::Greater) => 1,
        Some(std::cmp::Ordering::Less) => 2,
        None => 3,
    };
    Cell::defined(predicate as u64 >> relation & 1).poisoned_if(!format.is_settled(a) || !format.is_settled(b))
}

/// How a minimum, a maximum or a reduction combines two floats.
pub fn combiner(intrinsic: Intrinsic, format: Format) -> Option<impl Fn(Cell, Cell) -> Cell> {
    use Intrinsic::*;
    let operation: fn(f64, f64) -> f64 = match intrinsic {
        VectorReduceFAdd | WaveReduceFAdd => |a, b| a + b,
        WaveReduceFSub => |a, b| a - b,
        VectorReduceFMul => |a, b| a * b,
        MinNum | MinimumNum | VectorReduceFMin | WaveReduceFMin => real::lesser,
        MaxNum | MaximumNum | VectorReduceFMax | WaveReduceFMax => real::greater,
        Minimum | VectorReduceFMinimum => |a, b| if a.is_nan() || b.is_nan() { f64::NAN } else { real::lesser(a, b) },
        Maximum | VectorReduceFMaximum => |a, b| if a.is_nan() || b.is_nan() { f64::NAN } else { real::greater(a, b) },
        _ => return None,
    };
    // These may treat a signaling NaN either as missing or as an error.
    let is_open =
        matches!(intrinsic, MinNum | MaxNum | VectorReduceFMin | VectorReduceFMax | WaveReduceFMin | WaveReduceFMax);
    Some(move |a: Cell, b: Cell| {
        let is_signaling = format.is_signaling(a.value) || format.is_signaling(b.value);
        format.apply([a, b], |[a, b]| operation(a, b)).poisoned_if(is_open && is_signaling).truncated(format.ty.bits())
    })
}

impl Step<'_, '_> {
    /// Whether any of `cells` is a NaN or an infinity that the instruction's flags rule out.
    fn forbidden(&self, format: Format) -> impl Fn(&[Cell]) -> bool + use<> {
        let flags = self.flags();
        let classes =
            if flags.contains(Flags::NNAN) { 0x3 } else { 0 } | if flags.contains(Flags::NINF) { 0x204 } else { 0 };
        move |cells| classes != 0 && cells.iter().any(|cell| format.class(cell.value) & classes != 0)
    }

    /// Like [`Self::map`], for operands and a result of one float type.
    fn map_encoded<const COUNT: usize>(&mut self, operation: impl Fn([Cell; COUNT]) -> Cell) {
        let forbidden = self.forbidden(self.format(self.ty()));
        let has_accuracy = matches!(self.function.payload(self.instruction), Payload::Accuracy(_));
        self.state.is_approximate |= has_accuracy || self.flags().intersects(RELAXING);
        self.map(|operands| {
            let result = operation(operands);
            result.poisoned_if(forbidden(&operands) || forbidden(&[result]))
        });
    }

    pub(super) fn map_real<const COUNT: usize>(&mut self, operation: impl Fn([f64; COUNT]) -> f64) {
        let format = self.format(self.ty());
        self.map_encoded(|operands| format.apply(operands, &operation));
    }

    /// Like [`Self::map_real`], for an operation that need not be rounded correctly.
    pub(super) fn approximate<const COUNT: usize>(&mut self, operation: impl Fn([f64; COUNT]) -> f64) {
        self.state.is_approximate = true;
        self.map_real(operation);
    }

    pub(super) fn float_instruction(&mut self, opcode: Opcode) {
        let format = self.format(self.operand_type(0));
        match opcode {
            Opcode::FCmp(predicate) => {
                let forbidden = self.forbidden(format);
                self.map(|operands| compare(predicate, format, operands).poisoned_if(forbidden(&operands)));
            }
            Opcode::FNeg => self.map_encoded(|[a]| Cell { value: a.value ^ format.sign_bit(), ..a }),
            Opcode::FAdd => self.map_real(|[a, b]| a + b),
            Opcode::FSub => self.map_real(|[a, b]| a - b),
            Opcode::FMul => self.map_real(|[a, b]| a * b),
            Opcode::FDiv => self.map_real(|[a, b]| a / b),
            _ => self.map_real(|[a, b]| a % b),
        }
    }

    /// Runs the intrinsic, whose first operand is a float, if it is one of LLVM's own.
    pub(super) fn float_intrinsic(&mut self, intrinsic: Intrinsic) -> bool {
        use Intrinsic::*;
        let format = self.format(self.operand_type(0));
        let sign = format.sign_bit();
        match intrinsic {
            Fabs => self.map_encoded(|[a]| a.rearranged(|bits| bits & !sign)),
            CopySign => self.map_encoded(|[a, b]| Cell {
                value: a.value & !sign | b.value & sign,
                undefined: a.undefined & !sign | b.undefined & sign,
            }),
            Canonicalize => self.map_real(|[a]| a),
            Fma => self.map_real(|operands| format.fused_multiply_add(operands)),
            FMulAdd => self.approximate(|operands| format.fused_multiply_add(operands)),
            Sqrt => self.map_real(|[a]| a.sqrt()),
            Floor => self.map_real(|[a]| a.floor()),
            Ceil => self.map_real(|[a]| a.ceil()),
            Trunc => self.map_real(|[a]| a.trunc()),
            Rint | NearbyInt | RoundEven => self.map_real(|[a]| a.round_ties_even()),
            Round => self.map_real(|[a]| a.round()),
            Exp => self.approximate(|[a]| a.exp()),
            Exp2 => self.approximate(|[a]| a.exp2()),
            Exp10 => self.approximate(|[a]| 10f64.powf(a)),
            Log => self.approximate(|[a]| a.ln()),
            Log2 => self.approximate(|[a]| a.log2()),
            Log10 => self.approximate(|[a]| a.log10()),
            Sin => self.approximate(|[a]| a.sin()),
            Cos => self.approximate(|[a]| a.cos()),
            Pow => self.approximate(|[a, b]| a.powf(b)),
            Powi => {
                self.state.is_approximate = true;
                self.map_with_integer(|number, power| number.powf(power as f64));
            }
            Ldexp => self.map_with_integer(real::scale),
            Frexp => {
                self.map_field(0, |operands| format.apply(operands, |[a]| real::split(a).0));
                self.map_field(1, |[a]: [Cell; 1]| {
                    let number = format.decode(a.value);
                    Cell::derived(real::split(number).1 as u64, &[a]).poisoned_if(!number.is_finite())
                });
            }
            IsFpClass | Class => self.map(|[a, classes]: [Cell; 2]| {
                let is_member = Cell::derived((format.class(a.value) & classes.value != 0).into(), &[classes]);
                is_member.poisoned_if(!format.is_settled(a))
            }),
            _ => match combiner(intrinsic, format) {
                None => return false,
                Some(combine)
                    if self.ty() == self.operand_type(self.operands().len() - 1) && intrinsic.reduction().is_none() =>
                {
                    self.map_encoded(|[a, b]| combine(a, b));
                }
                Some(combine) => {
                    let has_free_order = matches!(intrinsic, WaveReduceFAdd | WaveReduceFSub);
                    self.state.is_approximate |= has_free_order || self.flags().intersects(RELAXING);
                    self.reduce(intrinsic, combine);
                }
            },
        }
        true
    }

    /// An operation on a float and a signed integer.
    pub(super) fn map_with_integer(&mut self, operation: impl Fn(f64, i64) -> f64) {
        let (format, width) = (self.format(self.ty()), self.operand_type(1).element_bits());
        self.map(|[a, integer]: [Cell; 2]| {
            let result = format.apply([a], |[a]| operation(a, integer.value.sign_extended(width) as i64));
            result.poisoned_if(!integer.is_defined())
        });
    }
}
