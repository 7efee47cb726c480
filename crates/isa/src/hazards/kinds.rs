//! The kinds of instruction that hazard rules speak of.

use super::matrix::MatrixUnit;
use super::{Footprint, Slots, Span};
use crate::counters::{AluWait, loads_to_lds};
use crate::{Form, Format, Inst, InstFlags, Modifiers, Op, OpFlags, SdwaSelect, Target, Unit};

bitflags::bitflags! {
    /// An instruction is of several kinds at once.
    #[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
    pub struct Kinds: u64 {
        /// Scalar ALU or control.
        const SALU = 1;
        const SMEM = 1 << 1;
        const VALU = 1 << 2;
        const LDS = 1 << 3;
        const VMEM = 1 << 4;
        /// Writes memory.
        const STORE = 1 << 5;
        /// Enters or leaves a function, or jumps through a register.
        const TRANSFER = 1 << 6;
        const WAIT = 1 << 7;
        /// Waits for all vector ALU results.
        const VALU_WAIT = 1 << 8;

        /// One issue of the vector ALU: a dual-issue pair counts at its second half.
        const VALU_ISSUE = 1 << 9;
        /// A vector ALU instruction other than `v_nop`, which is discarded before it gets there.
        const WORKING_VALU = 1 << 10;
        const TRANSCENDENTAL = 1 << 11;
        const NON_TRANSCENDENTAL = 1 << 12;
        const DOT = 1 << 13;
        const MFMA = 1 << 14;
        const DOUBLE_MFMA = 1 << 15;
        const NON_MFMA_VALU = 1 << 16;
        const WMMA = 1 << 17;
        const SPARSE_WMMA = 1 << 18;
        const DPP = 1 << 19;
        const PERMLANE = 1 << 20;
        const LANE_READ = 1 << 21;
        const LANE_WRITE = 1 << 22;
        const DIV_FMAS = 1 << 23;
        const DOUBLE_FMA = 1 << 24;
        /// Its result is moved into place within the register after it could be forwarded.
        const PARTIAL_WRITE = 1 << 25;
        /// Neither a dot product nor an MFMA.
        const PLAIN_VALU = 1 << 26;
        const VALU_SCALAR_WRITE = 1 << 27;
        const VALU_EXEC_WRITE = 1 << 28;

        const SALU_EXEC_WRITE = 1 << 29;
        const SALU_M0_WRITE = 1 << 30;
        const HALF_VCC_WRITE = 1 << 31;
        const WHOLE_VCC_WRITE = 1 << 32;
        const VCCZ_BRANCH = 1 << 33;
        const SETREG = 1 << 34;
        const GETREG = 1 << 35;
        const DENORM_MODE = 1 << 36;
        /// Sends M0 out of the compute unit.
        const MESSAGE = 1 << 37;
        /// Takes a register index or an LDS address from M0.
        const M0_ADDRESSED = 1 << 38;

        /// Still reads its data, of more than 64 bits, after it has issued.
        const WIDE_STORE = 1 << 39;
        const FLOAT_ATOMIC = 1 << 40;
        const BUFFER = 1 << 41;
    }
}

impl Kinds {
    /// `footprint` has the instruction's accesses.
    #[inline]
    pub(super) fn of(inst: &Inst, footprint: &Footprint, target: Target) -> Kinds {
        let info = inst.info();
        let mut kinds = match info.unit() {
            Unit::Valu => vector_alu_kinds(inst, footprint, target),
            Unit::Salu | Unit::Control => scalar_kinds(inst),
            Unit::Smem => Kinds::SMEM,
            Unit::Lds => lds_kinds(inst),
            Unit::Vmem => vector_memory_kinds(inst),
        };
        kinds.set(Kinds::STORE, info.is(OpFlags::STORE | OpFlags::ATOMIC) || kinds.contains(Kinds::STORE));
        let is_valu = kinds.contains(Kinds::VALU);
        for written in footprint.in_slots(Slots::WRITES).map(|access| access.span) {
            if !written.overlaps(Span::SCALARS) {
                continue;
            }
            kinds.set(Kinds::VALU_SCALAR_WRITE, is_valu);
            if written.overlaps(Span::VCC) {
                let is_whole = written.start <= Span::VCC.start && written.end >= Span::VCC.end;
                kinds |= if is_whole { Kinds::WHOLE_VCC_WRITE } else { Kinds::HALF_VCC_WRITE };
            } else if written.overlaps(Span::EXEC) {
                kinds |= if is_valu { Kinds::VALU_EXEC_WRITE } else { Kinds::SALU_EXEC_WRITE };
            } else if written.overlaps(Span::M0) && kinds.contains(Kinds::SALU) {
                kinds |= Kinds::SALU_M0_WRITE;
            }
        }
        kinds
    }
}

#[inline]
fn vector_alu_kinds(inst: &Inst, footprint: &Footprint, target: Target) -> Kinds {
    let info = inst.info();
    let mut kinds = Kinds::VALU | Kinds::VALU_ISSUE | Kinds::WORKING_VALU;
    kinds |= if info.is(OpFlags::TRANSCENDENTAL) { Kinds::TRANSCENDENTAL } else { Kinds::NON_TRANSCENDENTAL };
    kinds |= match info.flags {
        flags if flags.contains(OpFlags::MFMA) && footprint.matrix.unit == MatrixUnit::Double => {
            Kinds::MFMA | Kinds::DOUBLE_MFMA
        }
        flags if flags.contains(OpFlags::MFMA) => Kinds::MFMA,
        flags if flags.contains(OpFlags::DOT) => Kinds::NON_MFMA_VALU | Kinds::DOT,
        flags if flags.contains(OpFlags::WMMA | OpFlags::SPARSE) => Kinds::WMMA | Kinds::SPARSE_WMMA,
        flags if flags.contains(OpFlags::WMMA) => Kinds::WMMA,
        _ => Kinds::NON_MFMA_VALU | Kinds::PLAIN_VALU,
    };
    match inst.form {
        Form::Dpp16 | Form::Dpp8 => kinds |= Kinds::DPP,
        Form::DualX => kinds -= Kinds::VALU_ISSUE,
        _ => {}
    }
    match inst.op {
        Op::v_nop => kinds -= Kinds::WORKING_VALU,
        Op::v_readlane_b32 | Op::v_readfirstlane_b32 => kinds |= Kinds::LANE_READ,
        Op::v_mfma_ld_scale_b32 => kinds = Kinds::VALU | Kinds::MFMA | Kinds::NON_TRANSCENDENTAL,
        Op::v_writelane_b32 => kinds |= Kinds::LANE_WRITE,
        Op::v_div_fmas_f32 | Op::v_div_fmas_f64 => kinds |= Kinds::DIV_FMAS,
        Op::v_fma_f64 | Op::v_fmac_f64 => kinds |= Kinds::DOUBLE_FMA,
        Op::v_permlane16_b32
        | Op::v_permlanex16_b32
        | Op::v_permlane64_b32
        | Op::v_permlane16_var_b32
        | Op::v_permlanex16_var_b32
        | Op::v_permlane16_swap_b32
        | Op::v_permlane32_swap_b32 => kinds |= Kinds::PERMLANE,
        _ => {}
    }
    kinds.set(Kinds::PARTIAL_WRITE, target.is_cdna3() && writes_partially(inst));
    kinds
}

/// A packed instruction counts when its first `op_sel_hi` bit is set, because LLVM separates those too and no
/// document says that it need not.
#[inline]
fn writes_partially(inst: &Inst) -> bool {
    let info = inst.info();
    match info.format {
        Format::Vop if inst.form == Form::Sdwa => inst.mods.sdwa().dst != SdwaSelect::Dword,
        // In a conversion to 8-bit floats, the third bit helps to pick the byte.
        Format::Vop if inst.mods.op_sel & 4 != 0 && inst.op.name().starts_with("v_cvt_s") => true,
        Format::Vop => inst.mods.op_sel & Modifiers::OP_SEL_DST != 0 || converts_to_fp4(inst.op),
        Format::Vop3p if info.is(OpFlags::DOT) && !inst.op.name().starts_with("v_dot2") => false,
        Format::Vop3p => info.is(OpFlags::PACKED | OpFlags::MIXED_PRECISION) && inst.mods.op_sel_hi & 1 != 0,
        _ => false,
    }
}

#[inline]
fn converts_to_fp4(op: Op) -> bool {
    matches!(
        op,
        Op::v_cvt_scalef32_pk_fp4_f32
            | Op::v_cvt_scalef32_pk_fp4_f16
            | Op::v_cvt_scalef32_pk_fp4_bf16
            | Op::v_cvt_scalef32_sr_pk_fp4_f32
            | Op::v_cvt_scalef32_sr_pk_fp4_f16
            | Op::v_cvt_scalef32_sr_pk_fp4_bf16
    )
}

#[inline]
fn scalar_kinds(inst: &Inst) -> Kinds {
    Kinds::SALU
        | match inst.op {
            Op::s_cbranch_vccz | Op::s_cbranch_vccnz => Kinds::VCCZ_BRANCH,
            Op::s_setreg_b32 | Op::s_setreg_imm32_b32 => Kinds::SETREG,
            Op::s_getreg_b32 => Kinds::GETREG,
            Op::s_denorm_mode => Kinds::DENORM_MODE,
            Op::s_sendmsg | Op::s_sendmsghalt | Op::s_ttracedata => Kinds::MESSAGE,
            Op::s_movrels_b32 | Op::s_movrels_b64 | Op::s_movreld_b32 | Op::s_movreld_b64 => Kinds::M0_ADDRESSED,
            Op::s_setpc_b64 | Op::s_swappc_b64 | Op::s_call_b64 => Kinds::TRANSFER,
            Op::s_waitcnt_depctr if AluWait::decode(inst).contains(AluWait::VALU_VGPR) => Kinds::VALU_WAIT,
            Op::s_waitcnt_depctr => Kinds::empty(),
            _ if inst.info().is(OpFlags::WAIT) => Kinds::WAIT,
            _ => Kinds::empty(),
        }
}

#[inline]
fn lds_kinds(inst: &Inst) -> Kinds {
    let mut kinds = Kinds::LDS;
    kinds.set(Kinds::MESSAGE, inst.mods.flags.contains(InstFlags::GDS));
    kinds.set(Kinds::M0_ADDRESSED, matches!(inst.op, Op::ds_load_addtid_b32 | Op::ds_store_addtid_b32));
    kinds
}

#[inline]
fn vector_memory_kinds(inst: &Inst) -> Kinds {
    let info = inst.info();
    let is_buffer = info.format == Format::Buffer;
    let mut kinds = Kinds::VMEM;
    kinds.set(Kinds::BUFFER, is_buffer);
    kinds.set(Kinds::M0_ADDRESSED | Kinds::STORE, loads_to_lds(inst));
    let has_wide_data = inst.srcs[1].as_reg().is_some_and(|data| data.count > 2);
    // Reading an offset register gives a buffer store the time that it needs.
    kinds.set(Kinds::WIDE_STORE, has_wide_data && !(is_buffer && inst.srcs[3].is_scalar_reg()));
    if info.is(OpFlags::ATOMIC) {
        kinds.set(Kinds::FLOAT_ATOMIC, ["_f16", "_bf16", "_f32", "_f64"].iter().any(|ty| inst.op.name().ends_with(ty)));
    }
    kinds
}
