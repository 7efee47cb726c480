//! The words of the assembly syntax, for the printer and the parser alike.

use crate::{Cache, DppControl, Format, Generation, InstFlags, Op, OpFlags, OperandType, Target};

/// In the order of their source codes.
pub(super) const INLINE_FLOATS: [&str; 9] = ["0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0", "0.15915494"];
pub(super) const INV_TWO_PI_F64: &str = "0.15915494309189532";

pub(super) const SDWA_SELECTS: [&str; 7] = ["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"];
pub(super) const SDWA_UNUSED: [&str; 3] = ["UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"];
pub(super) const SCOPES: [&str; 4] = ["SCOPE_CU", "SCOPE_SE", "SCOPE_DEV", "SCOPE_SYS"];

pub(super) const FLAGS: [(&str, InstFlags); 4] =
    [("idxen", InstFlags::IDXEN), ("offen", InstFlags::OFFEN), ("lds", InstFlags::LDS), ("gds", InstFlags::GDS)];

/// The one-word cache bits, in the order in which they are printed.
pub(super) fn cache_names(target: Target, format: Format) -> &'static [(&'static str, Cache)] {
    match target.generation() {
        Generation::Gfx12 => &[],
        _ if target.is_cdna3() && format != Format::Smem => {
            &[("sc0", Cache::SC0), ("nt", Cache::NT), ("sc1", Cache::SC1)]
        }
        _ => &[("glc", Cache::GLC), ("slc", Cache::SLC), ("dlc", Cache::DLC), ("scc", Cache::SCC)],
    }
}

/// The prefix of gfx12's temporal hints for an opcode, and the rest of each by value.
pub(super) fn temporal_hints(op: Op, is_system_scope: bool) -> (&'static str, [&'static str; 8]) {
    let third = |name| if is_system_scope { "BYPASS" } else { name };
    match op.info() {
        info if info.is(OpFlags::ATOMIC) => {
            ("TH_ATOMIC_", ["RT", "RETURN", "NT", "NT_RETURN", "CASCADE_RT", "", "CASCADE_NT", ""])
        }
        info if info.is(OpFlags::STORE) => {
            ("TH_STORE_", ["RT", "NT", "HT", third("WB"), "NT_RT", "RT_NT", "NT_HT", "NT_WB"])
        }
        _ => ("TH_LOAD_", ["RT", "NT", "HT", third("LU"), "NT_RT", "RT_NT", "NT_HT", ""]),
    }
}

/// A DPP control other than `quad_perm` as a word and its number, if it takes one.
pub(super) fn dpp_word(target: Target, control: DppControl) -> Option<(&'static str, Option<u8>)> {
    Some(match control {
        DppControl::RowShl(amount) => ("row_shl", Some(amount)),
        DppControl::RowShr(amount) => ("row_shr", Some(amount)),
        DppControl::RowRor(amount) => ("row_ror", Some(amount)),
        DppControl::WaveShl => ("wave_shl", Some(1)),
        DppControl::WaveRol => ("wave_rol", Some(1)),
        DppControl::WaveShr => ("wave_shr", Some(1)),
        DppControl::WaveRor => ("wave_ror", Some(1)),
        DppControl::RowMirror => ("row_mirror", None),
        DppControl::RowHalfMirror => ("row_half_mirror", None),
        DppControl::RowBcast15 => ("row_bcast", Some(15)),
        DppControl::RowBcast31 => ("row_bcast", Some(31)),
        DppControl::RowShare(lane) => (if target.is_cdna() { "row_newbcast" } else { "row_share" }, Some(lane)),
        DppControl::RowXmask(mask) => ("row_xmask", Some(mask)),
        DppControl::QuadPerm(_) | DppControl::Reserved(_) => return None,
    })
}

/// A place in an instruction's list of operands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Slot {
    Def(usize),
    Source(usize),
    /// A scalar instruction's immediate.
    Immediate,
    /// A scalar memory instruction's offset: a register or an immediate.
    ScalarOffset,
}

/// The operands as assembly lists them. An atomic's list depends on whether it `returns` the old value.
pub(super) fn slots(target: Target, op: Op, returns: bool) -> impl Iterator<Item = Slot> + Clone {
    use Slot::*;
    let info = op.info();
    let order: &[Slot] = match info.format {
        Format::Sopp if op.takes_immediate() && op != Op::s_endpgm => &[Immediate],
        Format::Sopk if matches!(op, Op::s_setreg_b32 | Op::s_setreg_imm32_b32) => &[Immediate, Source(0)],
        Format::Sopk => &[Def(0), Source(0), Immediate],
        _ if matches!(op, Op::s_sendmsg_rtn_b32 | Op::s_sendmsg_rtn_b64 | Op::s_set_gpr_idx_on) => {
            &[Def(0), Source(0), Immediate]
        }
        Format::Smem if info.srcs[0].exists() => &[Def(0), Source(2), Source(0), ScalarOffset],
        Format::Buffer if info.is(OpFlags::LOAD) => &[Def(0), Source(0), Source(2), Source(3)],
        Format::Buffer => &[Source(1), Source(0), Source(2), Source(3)],
        Format::Ds if target.swaps_data(op) => &[Def(0), Source(0), Source(2), Source(1)],
        _ => &[Def(0), Def(1), Source(0), Source(1), Source(2)],
    };
    order.iter().copied().filter(move |&slot| match slot {
        Def(0) if info.format == Format::Vopc => op.writes_mask(target),
        Def(0) if has_optional_result(op) => returns,
        Def(index) => info.defs[index].exists() && !(index == 1 && info.is(OpFlags::SWAP)),
        Source(index) => info.srcs[index].exists() && info.tied_source() != Some(index),
        Immediate | ScalarOffset => true,
    })
}

/// Whether the opcode is an atomic that may return nothing, or a load that may write LDS instead.
pub(super) fn has_optional_result(op: Op) -> bool {
    op.info().format != Format::Vopc
        && op.info().defs[0].exists()
        && op.info().defs[0].accepts.contains(crate::Accepts::NONE)
}

/// Whether a VGPR in this place is written with `.l` or `.h`.
pub(super) fn names_half(target: Target, op: Op, slot: Slot) -> bool {
    let info = op.info();
    let ty = match slot {
        Slot::Source(2) if matches!(op, Op::v_alignbit_b32 | Op::v_alignbyte_b32) => OperandType::B16,
        Slot::Def(index) => info.defs[index].ty,
        Slot::Source(index) => info.srcs[index].ty,
        Slot::Immediate | Slot::ScalarOffset => OperandType::None,
    };
    target.has_true16() && ty.is_16_bit() && info.format != Format::Vop3p
}

/// The bits of `Modifiers::op_sel` in the order of an `op_sel:[...]` list.
pub(super) fn op_sel_bits(op: Op) -> impl Iterator<Item = usize> + Clone {
    let info = op.info();
    let is_permute = matches!(
        op,
        Op::v_permlane16_b32 | Op::v_permlanex16_b32 | Op::v_permlane16_var_b32 | Op::v_permlanex16_var_b32
    );
    let is_listed = move |index: usize| match index {
        _ if is_permute => index < 2,
        3 => info.format == Format::Vop,
        _ => info.srcs[index].exists(),
    };
    (0..4).filter(move |&index| is_listed(index))
}

/// Whether the SDWA form has `dst_sel` and `dst_unused`.
pub(super) fn selects_destination(op: Op) -> bool {
    op.info().format != Format::Vopc
        && !matches!(op, Op::v_cvt_f32_fp8 | Op::v_cvt_f32_bf8 | Op::v_cvt_pk_f32_fp8 | Op::v_cvt_pk_f32_bf8)
}

/// What `op_sel` means in an opcode that spells it differently.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum OpSelSyntax {
    List,
    /// `byte_sel:N`, in these two bits of `op_sel`: N's low bit first.
    Byte([usize; 2]),
    /// `index_key:N`.
    IndexKey,
    /// `bound_ctrl:1` and `fi:1`.
    Permute,
}

pub(super) fn op_sel_syntax(target: Target, op: Op) -> OpSelSyntax {
    match op {
        Op::v_cvt_f32_fp8 | Op::v_cvt_f32_bf8 if target.is_rdna() => OpSelSyntax::Byte([1, 0]),
        Op::v_cvt_sr_fp8_f32 | Op::v_cvt_sr_bf8_f32 if target.is_rdna() => OpSelSyntax::Byte([2, 3]),
        Op::v_permlane16_swap_b32 | Op::v_permlane32_swap_b32 => OpSelSyntax::Permute,
        _ if op.info().flags.contains(OpFlags::WMMA | OpFlags::SPARSE) => OpSelSyntax::IndexKey,
        _ => OpSelSyntax::List,
    }
}
