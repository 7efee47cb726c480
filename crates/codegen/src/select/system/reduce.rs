//! Reductions over the active lanes of a wave: a shortcut for uniform values, and a DPP butterfly for the others.

use wavelane_ir::{Error, ReduceOp, Type, Value};
use wavelane_isa::{Dpp, DppControl, Form, Modifiers, Op};

use crate::mir::{File, Inst, Operand};
use crate::select::alu::IntOp;
use crate::select::{Dwords, Part, Selector};

/// After these, each lane has the fold of its row of sixteen.
const WITHIN_ROWS: [DppControl; 4] = [
    DppControl::QuadPerm(0b10_11_00_01),
    DppControl::QuadPerm(0b01_00_11_10),
    DppControl::RowHalfMirror,
    DppControl::RowMirror,
];
/// After these, the last row has the fold of all four.
const ACROSS_ROWS: [DppControl; 2] = [DppControl::RowBcast15, DppControl::RowBcast31];
const ROW_LANES: u32 = 16;

impl Selector<'_> {
    pub(super) fn select_reduction(&mut self, call: Value, operation: ReduceOp) -> Result<(), Error> {
        let (&[input, _], narrow) = (self.ir.operands(call), self.ir.ty(call)) else {
            return Err(self.unsupported(call));
        };
        let (ty, operand) = match narrow {
            Type::I32 | Type::I64 | Type::F32 | Type::F64 => (narrow, self.operand(input)),
            Type::I8 | Type::I16 => {
                let dword = self.dword(input, 0);
                (Type::I32, self.extend(dword, narrow.bits(), matches!(operation, ReduceOp::SMin | ReduceOp::SMax)))
            }
            _ => return Err(self.unsupported(call)),
        };
        let summed = match operation {
            ReduceOp::Sub => ReduceOp::Add,
            ReduceOp::FSub => ReduceOp::FAdd,
            other => other,
        };
        let is_uniform = !operand.is_vector() || (self.is_uniform(input) && self.producer(input).is_some());
        let folded =
            if is_uniform { self.reduce_copies(summed, ty, operand) } else { self.reduce_lanes(summed, ty, operand) };
        let mut dwords: Dwords = (0..ty.bits() as u8 / 32).map(|index| folded.dword(index)).collect();
        match operation {
            ReduceOp::Sub => dwords = self.negate_words(&dwords),
            ReduceOp::FSub => {
                let high = dwords.len() - 1;
                dwords[high] = self.int_with(IntOp::Xor, dwords[high], 1 << 31);
            }
            _ => {}
        }
        self.define_parts(call, dwords.into_iter().map(Part::Dword));
        Ok(())
    }

    /// The fold of a value that all active lanes share.
    fn reduce_copies(&mut self, operation: ReduceOp, ty: Type, value: Operand) -> Operand {
        if !matches!(operation, ReduceOp::Add | ReduceOp::Xor | ReduceOp::FAdd) {
            return value;
        }
        let mut count = self.emit(
            if self.target.is_wave64() { Op::s_bcnt1_i32_b64 } else { Op::s_bcnt1_i32_b32 },
            &[self.function.exec()],
        );
        if operation == ReduceOp::FAdd {
            let [convert, multiply] =
                if ty == Type::F32 { [Op::v_cvt_f32_u32, Op::v_mul_f32] } else { [Op::v_cvt_f64_u32, Op::v_mul_f64] };
            let count = self.emit(convert, &[count]);
            return self.emit(multiply, &[value, count]);
        }
        self.limit(count, self.target.wave_size());
        if operation == ReduceOp::Xor {
            count = self.int_with(IntOp::And, count, 1);
        }
        let low = self.int(IntOp::Mul, value.dword(0), count);
        if ty == Type::I32 {
            return low;
        }
        let (carried, high) =
            (self.int(IntOp::UMulHigh, value.dword(0), count), self.int(IntOp::Mul, value.dword(1), count));
        let high = self.int(IntOp::Add, high, carried);
        self.join(&[low, high])
    }

    /// Folds the active lanes of `value` into scalar registers.
    pub(super) fn reduce_lanes(&mut self, operation: ReduceOp, ty: Type, value: Operand) -> Operand {
        let count = ty.bits() as u8 / 32;
        let identity = identity(operation, ty);
        let identity: Dwords = (0..count).map(|index| Operand::imm((identity >> (32 * index)) as u32)).collect();
        let active: Dwords = (0..count).map(|index| value.dword(index)).collect();
        self.enable_all_lanes();
        let filled = self.fill_inactive(&active, &identity);
        let mut folded = self.join_in(File::Vector, &filled).into();
        let has_broadcasts = self.target.has_dpp_control(DppControl::RowBcast15);
        for &control in WITHIN_ROWS.iter().chain(ACROSS_ROWS.iter().filter(|_| has_broadcasts)) {
            folded = self.fold_with_neighbour(operation, ty, folded, control);
        }
        let last_lane = self.target.wave_size() - 1;
        if !has_broadcasts {
            // All lanes of a row agree by now, so any lane of the other row will do.
            let other_row = self.each_dword(
                folded,
                count,
                |dword| Inst::new(Op::v_permlanex16_b32, &[], &[dword, Operand::ZERO, Operand::ZERO, Operand::Undef]),
                File::Vector,
            );
            folded = self.fold(operation, ty, folded, other_row);
            if self.target.is_wave64() {
                let other_half = self.read_lane(folded, count, ROW_LANES);
                folded = self.fold(operation, ty, other_half, folded);
            }
        }
        self.restore_lanes();
        self.read_lane(folded, count, last_lane)
    }

    fn read_lane(&mut self, value: Operand, count: u8, lane: u32) -> Operand {
        self.each_dword(
            value,
            count,
            |dword| Inst::new(Op::v_readlane_b32, &[], &[dword, Operand::imm(lane)]),
            File::Scalar,
        )
    }

    fn each_dword(&mut self, value: Operand, count: u8, inst_for: impl Fn(Operand) -> Inst, file: File) -> Operand {
        let results: Dwords = (0..count).map(|index| self.emit_inst(inst_for(value.dword(index)))[0]).collect();
        self.join_in(file, &results).into()
    }

    fn fold_with_neighbour(&mut self, operation: ReduceOp, ty: Type, value: Operand, control: DppControl) -> Operand {
        let mut mods = Modifiers::default();
        mods.set_dpp(Dpp { bound_ctrl: true, ..Dpp::new(control) });
        let with_dpp = |op: Op, sources: &[Operand]| Inst::new(op, &[], sources).with_form(Form::Dpp16).with_mods(mods);
        let count = ty.bits() as u8 / 32;
        match self
            .dword_op(operation)
            .filter(|_| count == 1 || matches!(operation, ReduceOp::And | ReduceOp::Or | ReduceOp::Xor))
        {
            Some(op) => self.each_dword(value, count, |dword| with_dpp(op, &[dword, dword]), File::Vector),
            None => {
                let neighbour = self.each_dword(value, count, |dword| with_dpp(Op::v_mov_b32, &[dword]), File::Vector);
                self.fold(operation, ty, neighbour, value)
            }
        }
    }

    /// The instruction for 32 bits, unless it has a carry.
    fn dword_op(&self, operation: ReduceOp) -> Option<Op> {
        let op = match operation {
            ReduceOp::Add | ReduceOp::Sub => Op::v_add_nc_u32,
            ReduceOp::SMin => Op::v_min_i32,
            ReduceOp::UMin => Op::v_min_u32,
            ReduceOp::SMax => Op::v_max_i32,
            ReduceOp::UMax => Op::v_max_u32,
            ReduceOp::And => Op::v_and_b32,
            ReduceOp::Or => Op::v_or_b32,
            ReduceOp::Xor => Op::v_xor_b32,
            ReduceOp::FAdd | ReduceOp::FSub => Op::v_add_f32,
            ReduceOp::FMin => Op::v_min_f32,
            ReduceOp::FMax => Op::v_max_f32,
        };
        self.target.has(op).then_some(op)
    }

    fn fold(&mut self, operation: ReduceOp, ty: Type, left: Operand, right: Operand) -> Operand {
        let dword_op = self.dword_op(operation).unwrap_or(Op::v_add_co_u32);
        let halves = |pair: Operand| [pair.dword(0), pair.dword(1)];
        let keeps_left = match operation {
            _ if ty.bits() == 32 => return self.emit(dword_op, &[left, right]),
            ReduceOp::Add | ReduceOp::Sub => {
                let sum = self.add_words(&halves(right), &halves(left));
                return self.join(&sum);
            }
            ReduceOp::FAdd | ReduceOp::FSub => return self.emit(Op::v_add_f64, &[left, right]),
            ReduceOp::FMin => return self.emit(Op::v_min_f64, &[left, right]),
            ReduceOp::FMax => return self.emit(Op::v_max_f64, &[left, right]),
            ReduceOp::And | ReduceOp::Or | ReduceOp::Xor => {
                let result = [0, 1].map(|index| self.emit(dword_op, &[left.dword(index), right.dword(index)]));
                return self.join(&result);
            }
            ReduceOp::SMin => Op::v_cmp_lt_i64,
            ReduceOp::UMin => Op::v_cmp_lt_u64,
            ReduceOp::SMax => Op::v_cmp_gt_i64,
            ReduceOp::UMax => Op::v_cmp_gt_u64,
        };
        let mask = self.emit(keeps_left, &[left, right]);
        let condition = self.boolean_from_mask(mask, false);
        let chosen = self.select_dwords(condition, &halves(left), &halves(right), false);
        self.join(&chosen)
    }
}

/// The bits of the value that changes no fold. Minimum and maximum ignore a quiet NaN.
fn identity(operation: ReduceOp, ty: Type) -> u64 {
    let sign = 1u64 << (ty.bits() - 1);
    match operation {
        ReduceOp::Add | ReduceOp::Sub | ReduceOp::Or | ReduceOp::Xor | ReduceOp::UMax => 0,
        ReduceOp::And | ReduceOp::UMin | ReduceOp::FMin | ReduceOp::FMax => u64::MAX,
        ReduceOp::SMin => sign - 1,
        ReduceOp::SMax | ReduceOp::FAdd | ReduceOp::FSub => sign,
    }
}
