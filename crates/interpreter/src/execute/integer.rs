//! Integer arithmetic of any width, with LLVM's rules for poison.

use std::cmp::Ordering;

use wavelane_ir::{Flags, IntPredicate, Intrinsic, Opcode};

use super::Step;
use crate::bits::{Bits, Word};

fn signed_order<W: Word>(width: u32, a: W, b: W) -> Ordering {
    let sign = W::one() << (width - 1) as usize;
    (a ^ sign).cmp(&(b ^ sign))
}

#[inline]
pub fn compare<W: Word>(predicate: IntPredicate, flags: Flags, width: u32, a: Bits<W>, b: Bits<W>) -> Bits<W> {
    let order = if predicate.is_signed() { signed_order(width, a.value, b.value) } else { a.value.cmp(&b.value) };
    let holds = match predicate {
        IntPredicate::Eq => order.is_eq(),
        IntPredicate::Ne => order.is_ne(),
        IntPredicate::Ugt | IntPredicate::Sgt => order.is_gt(),
        IntPredicate::Uge | IntPredicate::Sge => order.is_ge(),
        IntPredicate::Ult | IntPredicate::Slt => order.is_lt(),
        IntPredicate::Ule | IntPredicate::Sle => order.is_le(),
    };
    // The defined bits settle the order if they differ above every undefined one.
    let undefined = a.undefined | b.undefined;
    let is_settled = undefined.is_zero() || ((a.value ^ b.value) & !undefined) > undefined;
    let breaks_promise = flags.contains(Flags::SAMESIGN) && (a.value ^ b.value).has_bit(width - 1);
    Bits::defined(W::of(holds.into())).poisoned_if(!is_settled || breaks_promise)
}

fn shift_right_signed<W: Word>(width: u32, value: W, amount: usize) -> W {
    let extended = value.sign_extended(width);
    (if value.has_bit(width - 1) { !(!extended >> amount) } else { extended >> amount }) & W::ones(width)
}

/// The result of `add`, `sub`, `mul` or `shl`, wrapped to `width` bits.
#[inline]
fn wrapped<W: Word>(opcode: Opcode, width: u32, a: W, b: W) -> W {
    let result = match opcode {
        Opcode::Add => a.wrapping_add(&b),
        Opcode::Sub => a.wrapping_sub(&b),
        Opcode::Mul => a.wrapping_mul(&b),
        _ => a << b.limb(0) as usize,
    };
    result & W::ones(width)
}

/// Whether [`wrapped`] is not the true result.
fn overflows<W: Word>(opcode: Opcode, is_signed: bool, width: u32, a: W, b: W) -> bool {
    let result = wrapped(opcode, width, a, b);
    match (opcode, is_signed) {
        (Opcode::Add, false) => result < a,
        (Opcode::Add, true) => ((a ^ result) & (b ^ result)).has_bit(width - 1),
        (Opcode::Sub, false) => a < b,
        (Opcode::Sub, true) => ((a ^ b) & (a ^ result)).has_bit(width - 1),
        (Opcode::Mul, false) => a.checked_mul(&b).is_none_or(|product| product != result),
        (Opcode::Mul, true) => {
            let ((a_negative, a), (b_negative, b)) = (a.sign_and_magnitude(width), b.sign_and_magnitude(width));
            let limit = W::ones(width - 1) + W::of((a_negative != b_negative).into());
            a.checked_mul(&b).is_none_or(|product| product > limit)
        }
        (_, false) => result >> b.limb(0) as usize != a,
        (_, true) => shift_right_signed(width, result, b.limb(0) as usize) != a,
    }
}

#[inline]
pub fn binary<W: Word>(opcode: Opcode, flags: Flags, width: u32, a: Bits<W>, b: Bits<W>) -> Bits<W> {
    let either = a.undefined | b.undefined;
    let wraps = |b| {
        (flags.contains(Flags::NUW) && overflows(opcode, false, width, a.value, b))
            || (flags.contains(Flags::NSW) && overflows(opcode, true, width, a.value, b))
    };
    match opcode {
        Opcode::Add | Opcode::Sub | Opcode::Mul => {
            // Carries only go upward.
            let undefined = either | W::zero().wrapping_sub(&either);
            Bits { value: wrapped(opcode, width, a.value, b.value), undefined }.poisoned_if(wraps(b.value))
        }
        Opcode::And => {
            let undefined = either & (a.value | a.undefined) & (b.value | b.undefined);
            Bits { value: a.value & b.value, undefined }
        }
        Opcode::Or => {
            let undefined = either & (!a.value | a.undefined) & (!b.value | b.undefined);
            let overlaps = flags.contains(Flags::DISJOINT) && !(a.value & b.value).is_zero();
            Bits { value: a.value | b.value, undefined }.poisoned_if(overlaps)
        }
        Opcode::Xor => Bits { value: a.value ^ b.value, undefined: either },
        Opcode::Shl | Opcode::LShr | Opcode::AShr => {
            let is_in_range = b.value < W::of(width.into());
            let amount = if is_in_range { b.value.limb(0) } else { b.value.limb(0) % u64::from(width) } as usize;
            let loses_bits = flags.contains(Flags::EXACT) && !(a.value & W::ones(amount as u32)).is_zero();
            let shifted = a.rearranged(|bits| match opcode {
                Opcode::Shl => bits << amount,
                Opcode::LShr => bits >> amount,
                _ => shift_right_signed(width, bits, amount),
            });
            shifted.poisoned_if(!is_in_range || !b.is_defined() || loses_bits || wraps(b.value))
        }
        _ => divide(opcode, flags, width, a, b),
    }
}

fn divide<W: Word>(opcode: Opcode, flags: Flags, width: u32, a: Bits<W>, b: Bits<W>) -> Bits<W> {
    let is_signed = matches!(opcode, Opcode::SDiv | Opcode::SRem);
    let split = |value: W| if is_signed { value.sign_and_magnitude(width) } else { (false, value) };
    let ((a_negative, dividend), (b_negative, divisor)) = (split(a.value), split(b.value));
    if divisor.is_zero() {
        return Bits::poison();
    }
    let (quotient, remainder) = (dividend / divisor, dividend % divisor);
    let (magnitude, is_negative) = match opcode {
        Opcode::UDiv | Opcode::SDiv => (quotient, a_negative != b_negative),
        _ => (remainder, a_negative),
    };
    let overflows = a_negative && b_negative && quotient.has_bit(width - 1);
    Bits::derived(if is_negative { magnitude.negated(width) } else { magnitude }, &[a, b])
        .poisoned_if(overflows || (flags.contains(Flags::EXACT) && !remainder.is_zero()))
}

/// `a` if the predicate holds of `a` and `b`; otherwise `b`.
pub fn extreme<W: Word>(predicate: IntPredicate, width: u32, a: Bits<W>, b: Bits<W>) -> Bits<W> {
    let prefers_first = compare(predicate, Flags::empty(), width, a, b);
    (if prefers_first.value.is_zero() { b } else { a }).poisoned_if(!prefers_first.is_defined())
}

fn saturating<W: Word>(opcode: Opcode, is_signed: bool, width: u32, a: Bits<W>, b: Bits<W>) -> Bits<W> {
    if opcode == Opcode::Shl && b.value >= W::of(width.into()) {
        return Bits::poison();
    }
    let value = match is_signed {
        _ if !overflows(opcode, is_signed, width, a.value, b.value) => wrapped(opcode, width, a.value, b.value),
        true => W::ones(width - 1) + W::of(a.value.has_bit(width - 1).into()),
        false if opcode == Opcode::Sub => W::zero(),
        false => W::ones(width),
    };
    Bits::derived(value, &[a, b])
}

/// The upper half of `high:low` shifted left, or the lower half shifted right.
fn funnel_shift<W: Word>(is_left: bool, width: u32, [high, low, amount]: [Bits<W>; 3]) -> Bits<W> {
    let count = (amount.value % W::of(width.into())).limb(0) as usize;
    let left = if is_left { count } else { width as usize - count };
    let join = |high: W, low: W| match count {
        0 => [low, high][usize::from(is_left)],
        _ => high << left | low >> (width as usize - left),
    };
    let joined = Bits { value: join(high.value, low.value), undefined: join(high.undefined, low.undefined) };
    joined.poisoned_if(!amount.is_defined())
}

/// How a vector reduction, a minimum or a maximum combines two integers.
pub fn combiner<W: Word>(intrinsic: Intrinsic, width: u32) -> Option<impl Fn(Bits<W>, Bits<W>) -> Bits<W>> {
    use Intrinsic::*;
    let opcode = match intrinsic {
        VectorReduceAdd | WaveReduceAdd => Opcode::Add,
        WaveReduceSub => Opcode::Sub,
        VectorReduceMul => Opcode::Mul,
        VectorReduceAnd | WaveReduceAnd => Opcode::And,
        VectorReduceOr | WaveReduceOr => Opcode::Or,
        VectorReduceXor | WaveReduceXor => Opcode::Xor,
        SMax | VectorReduceSMax | WaveReduceSMax => Opcode::ICmp(IntPredicate::Sgt),
        SMin | VectorReduceSMin | WaveReduceSMin => Opcode::ICmp(IntPredicate::Slt),
        UMax | VectorReduceUMax | WaveReduceUMax => Opcode::ICmp(IntPredicate::Ugt),
        UMin | VectorReduceUMin | WaveReduceUMin => Opcode::ICmp(IntPredicate::Ult),
        _ => return None,
    };
    Some(move |a, b| {
        let combined = match opcode {
            Opcode::ICmp(predicate) => extreme(predicate, width, a, b),
            _ => binary(opcode, Flags::empty(), width, a, b),
        };
        combined.truncated(width)
    })
}

impl Step<'_, '_> {
    /// Runs the intrinsic if it is one of LLVM's own on integers.
    pub(super) fn integer_intrinsic<W: Word>(&mut self, intrinsic: Intrinsic) -> bool {
        use Intrinsic::*;
        let width = self.operand_type(0).element_bits();
        let unused = (W::BITS - width) as usize;
        let count = |count: u32, input: Bits<W>| Bits::derived(W::of(count.into()), &[input]);
        let is_set = |flag: Bits<W>| !flag.value.is_zero();
        match intrinsic {
            Abs => self.map(|[a, minimum_is_poison]: [Bits<W>; 2]| {
                let (_, magnitude) = a.value.sign_and_magnitude(width);
                Bits::derived(magnitude, &[a]).poisoned_if(is_set(minimum_is_poison) && magnitude.has_bit(width - 1))
            }),
            SCmp | UCmp => self.map(|[a, b]: [Bits<W>; 2]| {
                let order =
                    if intrinsic == SCmp { signed_order(width, a.value, b.value) } else { a.value.cmp(&b.value) };
                Bits::derived(if order.is_lt() { W::max_value() } else { W::of(order as u64) }, &[a, b])
            }),
            BitReverse => self.map(|[a]: [Bits<W>; 1]| a.rearranged(|bits| bits.reverse_bits() >> unused)),
            Bswap => self.map(|[a]: [Bits<W>; 1]| a.rearranged(|bits| bits.swap_bytes() >> unused)),
            Ctpop => self.map(|[a]: [Bits<W>; 1]| count(a.value.count_ones(), a)),
            Ctlz | Cttz => self.map(|[a, zero_is_poison]: [Bits<W>; 2]| {
                let zeros =
                    if intrinsic == Ctlz { (a.value << unused).leading_zeros() } else { a.value.trailing_zeros() };
                count(zeros.min(width), a).poisoned_if(is_set(zero_is_poison) && a.value.is_zero())
            }),
            Fshl | Fshr => self.map(|operands| funnel_shift::<W>(intrinsic == Fshl, width, operands)),
            PtrMask => self.map(|[a, b]| binary::<W>(Opcode::And, Flags::empty(), width, a, b)),
            SAddSat | UAddSat => self.map(|[a, b]| saturating::<W>(Opcode::Add, intrinsic == SAddSat, width, a, b)),
            SSubSat | USubSat => self.map(|[a, b]| saturating::<W>(Opcode::Sub, intrinsic == SSubSat, width, a, b)),
            SShlSat | UShlSat => self.map(|[a, b]| saturating::<W>(Opcode::Shl, intrinsic == SShlSat, width, a, b)),
            SAddWithOverflow | UAddWithOverflow => self.with_overflow::<W>(Opcode::Add, intrinsic == SAddWithOverflow),
            SSubWithOverflow | USubWithOverflow => self.with_overflow::<W>(Opcode::Sub, intrinsic == SSubWithOverflow),
            SMulWithOverflow | UMulWithOverflow => self.with_overflow::<W>(Opcode::Mul, intrinsic == SMulWithOverflow),
            _ => match combiner::<W>(intrinsic, width) {
                None => return false,
                Some(combine) if matches!(intrinsic, SMax | SMin | UMax | UMin) => self.map(|[a, b]| combine(a, b)),
                Some(combine) => self.reduce(intrinsic, combine),
            },
        }
        true
    }

    fn with_overflow<W: Word>(&mut self, opcode: Opcode, is_signed: bool) {
        let width = self.operand_type(0).element_bits();
        self.map_field(0, |[a, b]| binary::<W>(opcode, Flags::empty(), width, a, b));
        self.map_field(1, |[a, b]: [Bits<W>; 2]| {
            Bits::derived(W::of(overflows(opcode, is_signed, width, a.value, b.value).into()), &[a, b])
        });
    }
}
