//! Operands to their nine-bit source codes and back.

use crate::constant::CODE_LITERAL;
use crate::error::{bail, ensure};
use crate::{Accepts, Constant, Error, Generation, Inst, Operand, OperandInfo, Reg, RegRange, Result, Target};

/// The code of the first vector register.
pub(super) const FIRST_VECTOR: u32 = 256;
/// Before RDNA, the flat scratch base and the xnack mask take the place of the last SGPRs.
const CODE_FLAT_SCRATCH: u16 = 102;

/// The code of a special scalar register, if the target has it.
fn special_code(target: Target, reg: Reg) -> Option<u16> {
    let null_comes_first = target.generation() >= Generation::Gfx11;
    match reg {
        Reg::VCC_LO | Reg::VCC_HI | Reg::EXEC_LO | Reg::EXEC_HI | Reg::SCC => Some(reg.0),
        Reg::VCCZ | Reg::EXECZ => (!null_comes_first).then_some(reg.0),
        Reg::M0 => Some(if null_comes_first { 125 } else { 124 }),
        Reg::NULL => target.has_null_register().then_some(if null_comes_first { 124 } else { 125 }),
        _ if reg.is_ttmp() && target.generation() == Generation::Gfx8 => Some(reg.0 + 4).filter(|&code| code < 124),
        _ if reg.is_ttmp() => Some(reg.0),
        _ if (Reg::FLAT_SCRATCH_LO..=Reg::XNACK_MASK_HI).contains(&reg) => {
            (!target.is_rdna()).then_some(reg.0 - Reg::FLAT_SCRATCH_LO.0 + CODE_FLAT_SCRATCH)
        }
        _ if (Reg::SHARED_BASE..=Reg::PRIVATE_LIMIT).contains(&reg) => target.has_aperture_registers().then_some(reg.0),
        _ => None,
    }
}

/// The code of `null`, or zero where there is none.
pub(super) fn null_code(target: Target) -> u32 {
    special_code(target, Reg::NULL).unwrap_or(0).into()
}

/// The code of a range, if the target has all its registers and can name them together.
#[inline]
fn range_code(target: Target, range: RegRange) -> Option<u16> {
    let (first, count) = (range.first, u16::from(range.count));
    if first.is_vector() {
        let exists =
            first.number() + count <= 256 && first.index() < Reg::COUNT && (first.is_vgpr() || target.has_agprs());
        return exists.then_some(FIRST_VECTOR as u16 + first.number());
    }
    let aligned = first.0 & (target.register_alignment(first, range.count) - 1) == 0;
    if first.is_sgpr() {
        return (aligned && u32::from(first.0 + count) <= target.addressable_sgprs()).then_some(first.0);
    }
    let is_whole = if first.is_ttmp() { first.offset(count.max(1) - 1).is_ttmp() } else { count <= 2 };
    special_code(target, first).filter(|_| first.is_any_width() || (aligned && is_whole))
}

/// Encodes the operands of one instruction, and keeps its literal.
pub(super) struct OperandEncoder {
    pub target: Target,
    pub literal: Option<u32>,
}

impl OperandEncoder {
    /// Absent operands give zero.
    #[inline(always)]
    pub fn code(&mut self, operand: Operand, info: OperandInfo) -> Result<u32> {
        match operand {
            Operand::Reg(range) => {
                let file = match range.first {
                    reg if reg.is_scalar() => Accepts::SGPR,
                    reg if reg.is_vgpr() => Accepts::VGPR,
                    _ => Accepts::AGPR,
                };
                let fits = range.count == info.dwords(self.target) || range.first.is_any_width();
                match range_code(self.target, range) {
                    Some(code) if fits && info.accepts.contains(file) => Ok(code.into()),
                    _ => Err(self.mismatch(operand, info)),
                }
            }
            Operand::None if info.accepts.contains(Accepts::NONE) => Ok(0),
            Operand::None => Err(self.mismatch(operand, info)),
            Operand::Const(constant) => self.constant(constant, info),
        }
    }

    fn constant(&mut self, constant: Constant, info: OperandInfo) -> Result<u32> {
        if let Some(code) = constant.inline_code(info.ty).filter(|_| info.accepts.contains(Accepts::INLINE)) {
            return Ok(code.into());
        }
        let word = constant.literal_for(info.ty).filter(|_| info.accepts.contains(Accepts::LITERAL));
        let Some(word) = word else { return Err(self.mismatch(Operand::Const(constant), info)) };
        ensure!(self.literal.replace(word).is_none_or(|other| other == word), "it has two different literals");
        Ok(CODE_LITERAL.into())
    }

    /// A destination's field has no room for the codes of read-only registers.
    #[inline(always)]
    pub fn def(&mut self, inst: &Inst, index: usize) -> Result<u32> {
        let code = self.code(inst.defs[index], inst.info().defs[index])?;
        ensure!(!(128..FIRST_VECTOR).contains(&code), "its destination cannot be written");
        Ok(code)
    }

    /// A source that has no field gives zero.
    #[inline(always)]
    pub fn source(&mut self, inst: &Inst, index: usize, info: OperandInfo) -> Result<u32> {
        let operand = inst.srcs[index];
        if !info.accepts.intersects(Accepts::TIED.union(Accepts::VCC)) {
            return self.code(operand, info);
        }
        if info.accepts.contains(Accepts::TIED) {
            ensure!(operand.is_none() || operand == inst.defs[0], "source {index} must be the destination's registers");
        } else {
            ensure!(operand.is_none() || operand.starts_at(Reg::VCC_LO), "source {index} must be VCC");
        }
        Ok(0)
    }

    #[cold]
    #[inline(never)]
    fn mismatch(&self, operand: Operand, info: OperandInfo) -> Error {
        let kinds = [
            (Accepts::SGPR, "scalar registers"),
            (Accepts::VGPR, "VGPRs"),
            (Accepts::AGPR, "AGPRs"),
            (Accepts::INLINE, "an inline constant"),
            (Accepts::LITERAL, "a 32-bit literal"),
        ];
        let kinds: Vec<_> = kinds.iter().filter(|(kind, _)| info.accepts.contains(*kind)).map(|kind| kind.1).collect();
        let expected = match info.dwords(self.target) {
            0 => "no operand".to_owned(),
            dwords => format!("{} bits in {}", 32 * u32::from(dwords), kinds.join(" or ")),
        };
        Error::new(match operand {
            Operand::None => format!("an operand is missing: expected {expected}"),
            Operand::Const(constant) => format!("expected {expected}, not {constant:?}"),
            Operand::Reg(range) if range_code(self.target, range).is_none() => {
                format!("{range} is misaligned or does not exist on {}", self.target)
            }
            Operand::Reg(range) => format!("expected {expected}, not {range}"),
        })
    }
}

/// Decodes the operands of one instruction, and notes whether it has a literal.
pub(super) struct OperandDecoder<'a> {
    pub target: Target,
    /// What follows the instruction's fixed dwords.
    pub tail: &'a [u8],
    pub uses_tail: bool,
}

impl OperandDecoder<'_> {
    /// The literal, or the dword of DPP or SDWA.
    pub fn extra_dword(&mut self) -> Result<u32> {
        let Some(&bytes) = self.tail.first_chunk() else { bail!("the code ends inside an instruction") };
        self.uses_tail = true;
        Ok(u32::from_le_bytes(bytes))
    }

    /// An operand that the opcode does not have is `None`, whatever its field holds.
    pub fn operand(&mut self, code: u32, info: OperandInfo) -> Result<Operand> {
        if !info.exists() {
            return Ok(Operand::None);
        }
        if code == CODE_LITERAL.into() || info.accepts == Accepts::LITERAL {
            ensure!(info.accepts.contains(Accepts::LITERAL), "an operand cannot be a literal");
            return Ok(Operand::Const(Constant::from_literal(self.extra_dword()?, info.ty)));
        }
        if let Some(constant) = Constant::from_inline_code(code as u16, info.ty) {
            ensure!(info.accepts.contains(Accepts::INLINE), "an operand cannot be a constant");
            return Ok(Operand::Const(constant));
        }
        let (first, file) = match code.checked_sub(FIRST_VECTOR) {
            Some(number) if info.accepts.contains(Accepts::VGPR) => (Reg::vgpr(number as u16), Accepts::VGPR),
            Some(number) => (Reg::agpr(number as u16), Accepts::AGPR),
            None => (self.scalar(code as u16)?, Accepts::SGPR),
        };
        let range = RegRange::new(first, info.dwords(self.target));
        ensure!(
            info.accepts.contains(file) && range_code(self.target, range).is_some(),
            "{range} is not a valid operand"
        );
        Ok(Operand::Reg(range))
    }

    /// An operand whose field holds only a register's number: a vector register's, unless it must be scalar.
    pub fn register(&mut self, number: u32, info: OperandInfo) -> Result<Operand> {
        let is_vector = info.accepts.intersects(Accepts::VGPR.union(Accepts::AGPR));
        self.operand(if is_vector { FIRST_VECTOR + number } else { number }, info)
    }

    fn scalar(&self, code: u16) -> Result<Reg> {
        if u32::from(code) < self.target.addressable_sgprs() {
            return Ok(Reg::sgpr(code));
        }
        let renumbered = [code.wrapping_sub(4), code + Reg::FLAT_SCRATCH_LO.0 - CODE_FLAT_SCRATCH, code ^ 1];
        let mut candidates = std::iter::once(code).chain(renumbered).map(Reg);
        let reg = candidates.find(|&reg| special_code(self.target, reg) == Some(code));
        reg.ok_or_else(|| Error::new(format!("operand code {code} is not supported on {}", self.target)))
    }
}

/// The same registers' numbers among the AGPRs, if `is_agpr`.
pub(super) fn in_agprs(operand: Operand, is_agpr: bool) -> Operand {
    match operand {
        Operand::Reg(range) if is_agpr && range.first.is_vgpr() => Operand::agpr(range.first.number(), range.count),
        _ => operand,
    }
}
