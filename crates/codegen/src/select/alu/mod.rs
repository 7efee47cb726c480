//! Selects what computes a value from other values: arithmetic, comparisons, conversions, vectors and aggregates.
//!
//! There are three layers. Operations on dwords (`dword`, `bytes`, `float`) fold and fuse by what `facts` remembers
//! about their operands. Recipes build wide integers, division and the math functions from those. At the top, each IR
//! instruction applies a recipe to its `elements`.
//!
//! A `select_*` function gives `None` if it has no translation.

mod bit_count;
mod bytes;
mod compare;
mod convert;
mod divide;
mod dot;
mod dword;
mod elements;
mod facts;
mod float;
mod float_arithmetic;
mod float_basic;
mod float_divide;
mod float_idioms;
mod fuse;
mod hardware;
mod indexed;
mod integer;
mod overflow;
mod packed;
mod rewrite;
mod shift;
mod source;
mod transcendental;
mod vector;
mod wide;

use wavelane_ir::{Function, Intrinsic, Opcode, Value};

use super::{Part, Selector};
use crate::mir::Operand;
use float_arithmetic::{Arithmetic, Term};

pub(super) use bytes::Byte;
pub(super) use dword::IntOp;

pub(super) struct State {
    facts: facts::Facts,
    divisions: divide::Divisions,
    /// Whether all lanes agree on the operands of the instruction being selected, wherever they are.
    operands_are_uniform: bool,
    /// Whether any `half` has been converted to `float`, so that looking for one may pay.
    has_widened_halves: bool,
}

impl State {
    pub fn new(ir: &Function) -> Self {
        State {
            facts: facts::Facts::new(ir.value_count() * 2),
            divisions: Default::default(),
            operands_are_uniform: false,
            has_widened_halves: false,
        }
    }
}

impl Selector<'_> {
    /// Returns whether `value` is such an instruction.
    pub(super) fn select_alu(&mut self, value: Value) -> bool {
        self.alu.operands_are_uniform = self.is_uniform(value);
        let selected = self.select_operation(value).is_some();
        self.alu.operands_are_uniform = false;
        if selected && self.use_count(value) > 1 && self.ir.ty(value).is_scalar() {
            for index in 0..elements::element_words(self.ir.ty(value)) {
                if let Part::Dword(dword) = self.part(value, index) {
                    self.shared(dword);
                }
            }
        }
        selected
    }

    #[inline]
    fn select_operation(&mut self, value: Value) -> Option<()> {
        let operands = self.ir.operands(value);
        let (first, two, three) =
            (*operands.first()?, || operands.first_chunk::<2>().copied(), || operands.first_chunk::<3>().copied());
        match self.ir.opcode(value) {
            Opcode::Add => self.select_int_binary(value, IntOp::Add, two()?),
            Opcode::Sub => self.select_int_binary(value, IntOp::Sub, two()?),
            Opcode::Mul => self.select_int_binary(value, IntOp::Mul, two()?),
            Opcode::Shl => self.select_int_binary(value, IntOp::Shl, two()?),
            Opcode::LShr => self.select_int_binary(value, IntOp::LShr, two()?),
            Opcode::AShr => self.select_int_binary(value, IntOp::AShr, two()?),
            Opcode::And => self.select_int_binary(value, IntOp::And, two()?),
            Opcode::Or => self.select_int_binary(value, IntOp::Or, two()?),
            Opcode::Xor => self.select_int_binary(value, IntOp::Xor, two()?),
            Opcode::UDiv | Opcode::SDiv | Opcode::URem | Opcode::SRem => self.select_division(value, two()?),
            Opcode::PtrAdd => self.select_pointer_arithmetic(value, IntOp::Add, two()?),
            Opcode::FNeg => self.select_sign_operation(value),
            Opcode::FAdd | Opcode::FSub => self.select_float_sum(value, two()?),
            Opcode::FMul => self
                .select_scaling(value, two()?)
                .or_else(|| self.select_arithmetic(value, Arithmetic::Multiply, &two()?.map(Term::from))),
            Opcode::FDiv => self.select_float_division(value, two()?),
            Opcode::FRem => self.select_float_remainder(value, two()?),
            Opcode::ICmp(predicate) => {
                self.map_booleans(value, |selector, index| selector.compare_int_elements(predicate, operands, index))
            }
            Opcode::FCmp(predicate) => {
                self.map_booleans(value, |selector, index| selector.compare_float_elements(predicate, operands, index))
            }
            Opcode::Select => self.select_fraction(value, three()?).or_else(|| self.select_select(value, three()?)),
            Opcode::Freeze => self.select_freeze(value, first),
            Opcode::Trunc | Opcode::ZExt | Opcode::PtrToInt | Opcode::IntToPtr => {
                self.select_resize(value, first, false)
            }
            Opcode::SExt => self.select_resize(value, first, true),
            Opcode::FpTrunc | Opcode::FpExt => self.select_float_resize(value, first),
            Opcode::FpToUi => self.select_float_to_int(value, first, false, None),
            Opcode::FpToSi => self.select_float_to_int(value, first, true, None),
            Opcode::UiToFp => self.select_int_to_float(value, first, false),
            Opcode::SiToFp => self.select_int_to_float(value, first, true),
            Opcode::Bitcast => self.select_bitcast(value, first),
            Opcode::ExtractElement => self.select_extract_element(value, two()?),
            Opcode::InsertElement => self.select_insert_element(value, three()?),
            Opcode::ShuffleVector => self.select_shuffle(value, two()?),
            Opcode::ExtractValue => self.select_extract_value(value, first),
            Opcode::InsertValue => self.select_insert_value(value, two()?),
            Opcode::Intrinsic(intrinsic) => self.select_arithmetic_intrinsic(value, intrinsic),
            _ => None,
        }
    }

    fn select_arithmetic_intrinsic(&mut self, value: Value, intrinsic: Intrinsic) -> Option<()> {
        use Intrinsic::*;
        let operands = self.ir.operands(value);
        let (first, two) = (operands[0], || operands.first_chunk::<2>().copied());
        match intrinsic {
            Fma | FMulAdd => {
                let fused = intrinsic == Fma || self.prefers_fma(self.ir.ty(value));
                let terms = operands.first_chunk::<3>()?.map(Term::from);
                self.select_arithmetic(value, if fused { Arithmetic::Fused } else { Arithmetic::Unfused }, &terms)
            }
            SMax => self.select_int_binary(value, IntOp::SMax, two()?),
            SMin => self.select_int_binary(value, IntOp::SMin, two()?),
            UMax => self.select_int_binary(value, IntOp::UMax, two()?),
            UMin => self.select_int_binary(value, IntOp::UMin, two()?),
            PtrMask => self.select_pointer_arithmetic(value, IntOp::And, two()?),
            Abs | SCmp | UCmp | BitReverse | Bswap | Ctpop | Ctlz | Cttz | Fshl | Fshr => {
                self.select_int_intrinsic(value, intrinsic)
            }
            SAddSat | UAddSat => self.select_saturating(value, IntOp::Add, intrinsic == SAddSat, two()?),
            SSubSat | USubSat => self.select_saturating(value, IntOp::Sub, intrinsic == SSubSat, two()?),
            SShlSat | UShlSat => self.select_saturating(value, IntOp::Shl, intrinsic == SShlSat, two()?),
            SAddWithOverflow | UAddWithOverflow => {
                self.select_with_overflow(value, IntOp::Add, intrinsic == SAddWithOverflow)
            }
            SSubWithOverflow | USubWithOverflow => {
                self.select_with_overflow(value, IntOp::Sub, intrinsic == SSubWithOverflow)
            }
            SMulWithOverflow | UMulWithOverflow => {
                self.select_with_overflow(value, IntOp::Mul, intrinsic == SMulWithOverflow)
            }
            Fabs | CopySign => self.select_sign_operation(value),
            Sqrt => self.select_square_root(value, first),
            Floor | Ceil | Trunc | Rint | NearbyInt | Round | RoundEven | Canonicalize => {
                self.select_rounding(value, intrinsic, first)
            }
            Lrint | Llrint | Lround | Llround => self.select_float_to_int(value, first, true, Some(intrinsic)),
            FpToSiSat | FpToUiSat => self.select_saturating_conversion(value, first, intrinsic == FpToSiSat),
            MinNum | MaxNum | Minimum | Maximum | MinimumNum | MaximumNum => {
                self.select_float_extreme(value, intrinsic, two()?)
            }
            Exp | Exp2 | Exp10 | Log | Log2 | Log10 | Sin | Cos | Pow | Powi => {
                self.select_transcendental(value, intrinsic)
            }
            Ldexp => self.select_ldexp(value, two()?),
            Frexp => self.select_frexp(value, first),
            IsFpClass => {
                let classes = Operand::imm(self.ir.int_value(operands[1])? as u32 & 0x3ff);
                self.map_booleans(value, |selector, index| {
                    let source = selector.float_element(first, index);
                    selector.test_class(source, classes)
                })
            }
            VectorReduceAdd => self.select_int_reduction(value, IntOp::Add, first),
            VectorReduceMul => self.select_int_reduction(value, IntOp::Mul, first),
            VectorReduceAnd => self.select_int_reduction(value, IntOp::And, first),
            VectorReduceOr => self.select_int_reduction(value, IntOp::Or, first),
            VectorReduceXor => self.select_int_reduction(value, IntOp::Xor, first),
            VectorReduceSMax => self.select_int_reduction(value, IntOp::SMax, first),
            VectorReduceSMin => self.select_int_reduction(value, IntOp::SMin, first),
            VectorReduceUMax => self.select_int_reduction(value, IntOp::UMax, first),
            VectorReduceUMin => self.select_int_reduction(value, IntOp::UMin, first),
            VectorReduceFAdd | VectorReduceFMul | VectorReduceFMax | VectorReduceFMin | VectorReduceFMaximum
            | VectorReduceFMinimum => self.select_float_reduction(value, intrinsic),
            ICmpMask | FCmpMask => self.select_compare_mask(value),
            _ => self.select_hardware_intrinsic(value, intrinsic),
        }
    }
}
