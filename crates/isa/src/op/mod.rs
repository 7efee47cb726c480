//! Opcodes: the generated table, and the questions that it answers for a target.

mod info;
mod matrix;

pub use info::{Accepts, Format, Implicit, OpFlags, OpInfo, OperandInfo, OperandType, Unit};

use crate::{Form, Target};

include!(concat!(env!("OUT_DIR"), "/opcodes.rs"));

const fn operand(ty: OperandType, accepts: u8, dwords_by_wave: [u8; 2]) -> OperandInfo {
    OperandInfo { ty, accepts: Accepts::from_bits_retain(accepts), dwords_by_wave }
}

/// A spelling of an opcode, as a range of `NAME_TEXT`.
struct Name {
    start: u16,
    end: u16,
    op: Op,
}

impl Name {
    fn text(&self) -> &'static str {
        &NAME_TEXT[usize::from(self.start)..usize::from(self.end)]
    }
}

impl Op {
    pub const COUNT: usize = OP_COUNT;

    /// Every opcode; `op as usize` is its position.
    pub fn all() -> &'static [Op] {
        &OPS
    }

    #[inline]
    pub fn info(self) -> &'static OpInfo {
        &INFOS[self as usize]
    }

    /// The name of the enum variant. [`Target::mnemonic`] gives a processor's own spelling.
    pub fn name(self) -> &'static str {
        NAMES[usize::from(OWN_NAMES[self as usize])].text()
    }

    /// The opcode whose variant has this name.
    pub fn from_name(name: &str) -> Option<Op> {
        Op::spelled(name).find(|op| op.name() == name)
    }

    /// The opcodes that some processor spells this way.
    pub(crate) fn spelled(name: &str) -> impl Iterator<Item = Op> + Clone {
        let first = NAMES.partition_point(|known| known.text() < name);
        NAMES[first..].iter().take_while(move |known| known.text() == name).map(|known| known.op)
    }

    /// The opcode's number in a dual-issue pair; those from 16 up fit only the second half.
    pub(crate) fn dual_number(self) -> Option<u32> {
        DUAL_OPS.iter().find(|&&(op, _)| op == self).map(|&(_, number)| u32::from(number))
    }

    pub(crate) fn from_dual_number(number: u32) -> Option<Op> {
        DUAL_OPS.iter().find(|&&(_, known)| u32::from(known) == number).map(|&(op, _)| op)
    }
}

static DUAL_OPS: [(Op, u8); 16] = [
    (Op::v_fmac_f32, 0),
    (Op::v_fmaak_f32, 1),
    (Op::v_fmamk_f32, 2),
    (Op::v_mul_f32, 3),
    (Op::v_add_f32, 4),
    (Op::v_sub_f32, 5),
    (Op::v_subrev_f32, 6),
    (Op::v_mul_dx9_zero_f32, 7),
    (Op::v_mov_b32, 8),
    (Op::v_cndmask_b32, 9),
    (Op::v_max_f32, 10),
    (Op::v_min_f32, 11),
    (Op::v_dot2acc_f32_f16, 12),
    (Op::v_add_nc_u32, 16),
    (Op::v_lshlrev_b32, 17),
    (Op::v_and_b32, 18),
];

impl std::fmt::Display for Op {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.pad(self.name())
    }
}

impl std::fmt::Debug for Op {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.pad(self.name())
    }
}

/// An opcode space of the hardware.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Encoding {
    Sop1,
    Sop2,
    Sopk,
    Sopc,
    Sopp,
    Smem,
    Vop1,
    Vop2,
    Vopc,
    Vop3,
    Vop3p,
    Ds,
    Flat,
    Global,
    Scratch,
    Buffer,
}

/// An opcode's column of the table: its number, its shortest encoding and its [`Abilities`].
#[derive(Clone, Copy)]
pub(crate) struct Code(u32);

impl Code {
    pub(crate) const fn number(self) -> u32 {
        self.0 & 0x3ff
    }

    #[inline]
    pub(crate) const fn encoding(self) -> Encoding {
        use Encoding::*;
        let all =
            [Sop1, Sop2, Sopk, Sopc, Sopp, Smem, Vop1, Vop2, Vopc, Vop3, Vop3p, Ds, Flat, Global, Scratch, Buffer];
        all[(self.0 >> 10 & 15) as usize]
    }

    pub(crate) const fn abilities(self) -> Abilities {
        Abilities((self.0 >> 16) as u16)
    }

    #[inline]
    pub(crate) const fn has_short_form(self) -> bool {
        matches!(self.encoding(), Encoding::Vop1 | Encoding::Vop2 | Encoding::Vopc)
    }

    #[inline]
    pub(crate) const fn has_long_form(self) -> bool {
        self.abilities().bit(6) || matches!(self.encoding(), Encoding::Vop3 | Encoding::Vop3p)
    }
}

/// The modifiers that a vector ALU opcode takes on one target, in its 64-bit form.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Abilities(u16);

impl Abilities {
    const fn bit(self, index: u32) -> bool {
        self.0 >> index & 1 != 0
    }

    /// Bit `n` is set if source `n` takes `neg` and `abs`. An opcode with a carry out has no `abs`.
    pub const fn neg_abs(self) -> u8 {
        self.0 as u8 & 7
    }

    pub const fn clamp(self) -> bool {
        self.bit(3)
    }

    pub const fn omod(self) -> bool {
        self.bit(4)
    }

    pub const fn op_sel(self) -> bool {
        self.bit(5)
    }

    /// DPP on the 32-bit form.
    pub const fn short_dpp(self) -> bool {
        self.bit(7)
    }

    /// DPP on the 64-bit form.
    pub const fn long_dpp(self) -> bool {
        self.bit(8)
    }

    pub const fn sdwa(self) -> bool {
        self.bit(9)
    }
}

impl Target {
    #[inline]
    pub(crate) fn code(self, op: Op) -> Code {
        Code(CODES[self.instruction_set() as usize][op as usize])
    }

    pub(crate) fn op_with_number(self, encoding: Encoding, number: u32) -> Option<Op> {
        let space = usize::from(DECODE_STARTS[encoding as usize])..usize::from(DECODE_STARTS[encoding as usize + 1]);
        let index = *DECODE[self.instruction_set() as usize][space].get(number as usize)?;
        OPS.get(usize::from(index)).copied()
    }

    /// Whether the processor has the opcode.
    #[inline]
    pub fn has(self, op: Op) -> bool {
        self.code(op).0 != 0
    }

    /// Whether the processor has the opcode in this form.
    #[inline]
    pub fn has_form(self, op: Op, form: Form) -> bool {
        let code = self.code(op);
        let has_dpp = code.abilities().short_dpp() || code.abilities().long_dpp();
        let dual_number = || op.dual_number().filter(|_| self.has_dual_issue() && self.has(op));
        match form {
            Form::Auto => self.has(op),
            Form::E32 => code.has_short_form(),
            Form::E64 => code.has_long_form(),
            Form::Dpp16 => has_dpp,
            Form::Dpp8 => has_dpp && self.has_dpp8(),
            Form::Sdwa => code.abilities().sdwa(),
            Form::DualX => dual_number().is_some_and(|number| number < 16),
            Form::DualY => dual_number().is_some(),
        }
    }

    #[inline]
    pub fn allowed_modifiers(self, op: Op) -> Abilities {
        self.code(op).abilities()
    }

    /// How this processor's assembly spells the opcode.
    pub fn mnemonic(self, op: Op) -> &'static str {
        NAMES[usize::from(SPELLINGS[self.instruction_set() as usize][op as usize])].text()
    }

    /// The opcode that this processor spells `mnemonic`, or else one it has that another processor spells so.
    pub fn find_op(self, mnemonic: &str) -> Option<Op> {
        // Of the two meanings of `v_add_u32` and its like, the later one is the one without a carry.
        let candidates = Op::spelled(mnemonic).filter(|&op| self.has(op));
        candidates.clone().find(|&op| self.mnemonic(op) == mnemonic).or_else(|| candidates.last())
    }
}
