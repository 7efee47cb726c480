//! One machine instruction.

use crate::{
    Accepts, Constant, Format, Implicit, InstFlags, Modifiers, Op, OpFlags, OpInfo, OperandInfo, OperandType, Reg,
    RegRange, SdwaSelect, SdwaUnused, Target,
};

/// A destination or source.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub enum Operand {
    /// Absent: `off` in an address.
    #[default]
    None,
    Reg(RegRange),
    Const(Constant),
}

impl Operand {
    pub const fn reg(first: Reg, count: u8) -> Operand {
        Operand::Reg(RegRange { first, count })
    }

    pub const fn sgpr(number: u16, count: u8) -> Operand {
        Self::reg(Reg::sgpr(number), count)
    }

    pub const fn vgpr(number: u16, count: u8) -> Operand {
        Self::reg(Reg::vgpr(number), count)
    }

    pub const fn agpr(number: u16, count: u8) -> Operand {
        Self::reg(Reg::agpr(number), count)
    }

    /// A zero-extended constant.
    pub const fn imm(bits: u32) -> Operand {
        Operand::Const(Constant::from_u32(bits))
    }

    /// A sign-extended constant.
    pub const fn int(value: i32) -> Operand {
        Operand::Const(Constant::from_i32(value))
    }

    /// A 64-bit constant, unless no instruction can encode it.
    pub fn imm64(bits: u64) -> Option<Operand> {
        Constant::from_u64(bits).map(Operand::Const)
    }

    pub const fn is_none(self) -> bool {
        matches!(self, Operand::None)
    }

    pub const fn is_some(self) -> bool {
        !self.is_none()
    }

    pub const fn as_reg(self) -> Option<RegRange> {
        if let Operand::Reg(range) = self { Some(range) } else { None }
    }

    /// The bits of a constant.
    pub const fn as_const(self) -> Option<u64> {
        if let Operand::Const(constant) = self { Some(constant.bits()) } else { None }
    }

    pub const fn is_vgpr(self) -> bool {
        matches!(self, Operand::Reg(range) if range.first.is_vgpr())
    }

    pub const fn is_agpr(self) -> bool {
        matches!(self, Operand::Reg(range) if range.first.is_agpr())
    }

    pub const fn is_scalar_reg(self) -> bool {
        matches!(self, Operand::Reg(range) if range.first.is_scalar())
    }

    /// Whether this is a register range that begins at `reg`.
    pub const fn starts_at(self, reg: Reg) -> bool {
        matches!(self, Operand::Reg(range) if range.first.0 == reg.0)
    }
}

impl From<RegRange> for Operand {
    fn from(range: RegRange) -> Operand {
        Operand::Reg(range)
    }
}

impl From<Reg> for Operand {
    fn from(reg: Reg) -> Operand {
        Operand::reg(reg, 1)
    }
}

/// Which encoding a vector ALU instruction takes. Every other instruction is `Auto`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub enum Form {
    /// The shorter of `E32` and `E64` that fits. The decoder gives it to no vector ALU instruction.
    #[default]
    Auto,
    /// VOP1, VOP2 or VOPC.
    E32,
    /// VOP3 or VOP3P.
    E64,
    /// Source 0 comes from another lane: see [`Modifiers::dpp`].
    Dpp16,
    /// Source 0 comes from another lane in each group of eight: see [`Modifiers::dpp8`].
    Dpp8,
    /// Operands are bytes or words: see [`Modifiers::sdwa`].
    Sdwa,
    /// The first half of a dual-issue pair; the next instruction is its `DualY`.
    /// Both halves read their sources before either writes.
    DualX,
    DualY,
}

/// An opcode with its operands, in the same places on every generation:
///
/// | Format | `defs` | `srcs` | `mods.offset` |
/// |---|---|---|---|
/// | `Sop1`, `Sop2`, `Sopc` | result | in assembly order, then a tied one (`s_bitset*`, `s_cmov*`, `s_fmac*`) | |
/// | `Sopk` | result | the register read (tied in `s_addk_i32`), or `s_setreg_imm32_b32`'s constant | the 16-bit field |
/// | `Sopp` | | | the 16-bit field; in a branch, signed dwords from the next instruction |
/// | `Smem` | data | base, offset register?, stored data | bytes |
/// | `Vop`, `Vop3p` | result, carry out | in assembly order; see below | DPP, SDWA or matrix controls |
/// | `Vopc` | lane mask (`None` in RDNA's `v_cmpx`) | left, right | DPP or SDWA controls |
/// | `Ds` | data | address, data 0, data 1 | bytes, or [`Modifiers::offset_pair`] |
/// | `Flat`, `Global`, `Scratch` | data | vector address?, data, scalar address? | bytes |
/// | `Buffer` | data | index and offset?, data, descriptor, scalar offset | bytes |
///
/// - A lane mask is always explicit, even where the encoding implies VCC: `srcs[2]` of `v_cndmask_b32` and
///   `v_add_co_ci_u32`, `srcs[3]` of `v_div_fmas_f32`, `defs[1]` for a carry out.
/// - A tied source ([`OpInfo::tied_source`]) names the same registers as `defs[0]`: `srcs[2]` of `v_fmac_f32` and
///   `v_writelane_b32`, `srcs[1]` of a `d16` load. The decoder fills it in; the encoder also accepts `None`.
/// - Where [`Inst::merges_into_destination`], a vector ALU instruction may name the old value in `srcs[3]`.
///   The encoder ignores it and the decoder leaves it out.
/// - `v_fmamk_f32` has its constant in `srcs[1]` and `v_fmaak_f32` in `srcs[2]`: both are `srcs[0] * srcs[1] + srcs[2]`.
/// - `v_swap_b32` has `defs = [a, b]` and `srcs = [b, a]`.
/// - A memory atomic returns the old value if it has `defs[0]`; the encoder sets the cache bit that says so, and the
///   decoder clears it. A buffer atomic returns into the first registers of its data.
/// - `ds_cmpstore_*` has the new value in `srcs[1]` and the expected one in `srcs[2]`, also where the hardware's
///   `ds_cmpst_*` takes them the other way round.
/// - A global access with a scalar address has a one-dword vector address, an unsigned offset.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Inst {
    pub op: Op,
    pub form: Form,
    pub defs: [Operand; 2],
    pub srcs: [Operand; 4],
    pub mods: Modifiers,
}

const _: () = assert!(size_of::<Operand>() == 8 && size_of::<Inst>() == 64);

impl Inst {
    /// An instruction in `Auto` form with [`Modifiers::plain`]; the operands not given are `None`.
    #[inline]
    pub fn new(op: Op, defs: &[Operand], srcs: &[Operand]) -> Inst {
        let mut inst = Inst {
            op,
            form: Form::Auto,
            defs: [Operand::None; 2],
            srcs: [Operand::None; 4],
            mods: Modifiers::plain(op),
        };
        inst.defs[..defs.len()].copy_from_slice(defs);
        inst.srcs[..srcs.len()].copy_from_slice(srcs);
        inst
    }

    /// An instruction with nothing but its 16-bit field, such as `s_nop` or `s_branch`.
    #[inline]
    pub fn with_simm16(op: Op, simm16: i32) -> Inst {
        Inst::new(op, &[], &[]).with_offset(simm16)
    }

    #[inline]
    pub fn with_offset(mut self, offset: i32) -> Inst {
        self.mods.offset = offset;
        self
    }

    #[inline]
    pub fn with_form(self, form: Form) -> Inst {
        Inst { form, ..self }
    }

    #[inline]
    pub fn with_mods(self, mods: Modifiers) -> Inst {
        Inst { mods, ..self }
    }

    #[inline]
    pub fn info(&self) -> &'static OpInfo {
        self.op.info()
    }

    /// The opcode's description of a source, made exact where it depends on the other operands or the modifiers.
    #[inline(always)]
    pub fn source_info(&self, index: usize) -> OperandInfo {
        let info = self.info();
        let source = info.srcs[index];
        let sized = |dwords: u8| OperandInfo { dwords_by_wave: [dwords; 2], ..source };
        match info.format {
            Format::Global if index == 0 && source.exists() && self.srcs[2].is_some() => sized(1),
            Format::Buffer if index == 0 && source.exists() => {
                let dwords = (self.mods.flags & (InstFlags::OFFEN | InstFlags::IDXEN)).bits().count_ones() as u8;
                OperandInfo { accepts: if dwords == 0 { Accepts::NONE } else { Accepts::VGPR }, ..sized(dwords) }
            }
            Format::Vop3p if info.is(OpFlags::MIXED_PRECISION) && self.mods.op_sel_hi >> index & 1 != 0 => {
                OperandInfo { ty: OperandType::F16, ..source }
            }
            // `cbsz` and `blgp` give A's and B's elements 8, 6 or 4 bits.
            Format::Vop3p if index < 2 && self.op.has_element_formats() => {
                let mfma = self.mods.mfma();
                sized(8 - ([mfma.cbsz, mfma.blgp][index].min(4) & 6))
            }
            _ => source,
        }
    }

    /// Sets the operands that the encoding and assembly leave out, as they follow from the others.
    pub fn fill_unencoded_operands(&mut self, target: Target) {
        let info = self.info();
        if let Some(index) = info.tied_source() {
            self.srcs[index] = self.defs[0];
            if info.srcs[index].ty.is_16_bit() && self.mods.op_sel & Modifiers::OP_SEL_DST != 0 {
                self.mods.op_sel |= 1 << index;
            }
        }
        if info.srcs[3].accepts.contains(Accepts::VCC) {
            self.srcs[3] = target.vcc().into();
        }
        if info.is(OpFlags::SWAP) {
            self.defs[1] = self.srcs[0];
        }
    }

    /// Where a branch or `s_call_b64` at `address` goes.
    pub fn branch_target(&self, address: u64) -> Option<u64> {
        let distance = 4 + 4 * i64::from(self.mods.offset as i16);
        self.info().is(OpFlags::BRANCH).then(|| address.wrapping_add_signed(distance))
    }

    /// Whether part of `defs[0]` keeps its old value in active lanes, although no source is tied to it.
    pub fn merges_into_destination(&self, target: Target) -> bool {
        if !self.defs[0].is_vgpr() || !matches!(self.info().format, Format::Vop | Format::Vop3p) {
            return false;
        }
        match self.form {
            Form::Sdwa => {
                let sdwa = self.mods.sdwa();
                sdwa.dst != SdwaSelect::Dword && sdwa.unused == SdwaUnused::Preserve
            }
            Form::Dpp16 if !self.mods.dpp().writes_every_lane() => true,
            _ => self.info().defs[0].ty.is_16_bit() && !target.clears_high_half(self.op),
        }
    }

    /// The special registers that this reads without naming them.
    #[inline]
    pub fn implicit_reads(&self, target: Target) -> Implicit {
        let info = self.info();
        let lds_bound = info.format == Format::Ds && target.lds_needs_m0() && info.accesses_memory();
        let uses_m0 = lds_bound || self.mods.flags.intersects(InstFlags::GDS.union(InstFlags::LDS));
        if uses_m0 { info.reads | Implicit::M0 } else { info.reads }
    }

    /// Visits every register range that this reads, implicit ones included and `null` left out.
    #[inline]
    pub fn for_each_read(&self, target: Target, mut visit: impl FnMut(RegRange)) {
        visit_registers(&self.srcs, &mut visit);
        if self.info().tied_source().is_some_and(|index| self.srcs[index].is_none()) {
            visit_registers(&self.defs[..1], &mut visit);
        }
        self.implicit_reads(target).for_each_range(target, visit);
    }

    /// Visits every register range that this writes, implicit ones included and `null` left out.
    #[inline]
    pub fn for_each_write(&self, target: Target, mut visit: impl FnMut(RegRange)) {
        visit_registers(&self.defs, &mut visit);
        self.info().writes.for_each_range(target, visit);
    }

    /// Whether this reads any register of `range`.
    #[inline]
    pub fn reads(&self, target: Target, range: RegRange) -> bool {
        let mut found = false;
        self.for_each_read(target, |read| found |= read.overlaps(range));
        found
    }

    /// Whether this writes any register of `range`.
    #[inline]
    pub fn writes(&self, target: Target, range: RegRange) -> bool {
        let mut found = false;
        self.for_each_write(target, |written| found |= written.overlaps(range));
        found
    }

    /// The same computation with sources 0 and 1 exchanged, if the target has an opcode for it.
    pub fn commuted(&self, target: Target) -> Option<Inst> {
        let op = self.info().commuted.filter(|&op| target.has(op))?;
        if matches!(self.form, Form::Dpp16 | Form::Dpp8 | Form::Sdwa) {
            return None;
        }
        let mut inst = Inst { op, mods: self.mods.commuted(), ..*self };
        inst.srcs.swap(0, 1);
        Some(inst)
    }
}

#[inline]
fn visit_registers(operands: &[Operand], visit: &mut impl FnMut(RegRange)) {
    for operand in operands {
        match *operand {
            Operand::Reg(range) if range.first != Reg::NULL => visit(range),
            _ => {}
        }
    }
}
