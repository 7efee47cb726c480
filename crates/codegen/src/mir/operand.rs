//! Operands of machine IR instructions.

use std::ops::Range;

use wavelane_isa::{Constant, Reg, RegRange};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum File {
    /// SGPRs. They live on the wave CFG.
    Scalar,
    /// VGPRs. They live on the thread CFG, since a vector write spares the inactive lanes.
    Vector,
    /// AGPRs, which live like VGPRs.
    Accumulator,
    /// VGPRs whose inactive lanes matter. They live on the wave CFG, in registers that no per-lane value uses.
    WholeWave,
}

impl File {
    pub const ALL: [File; 4] = [File::Scalar, File::Vector, File::Accumulator, File::WholeWave];

    pub fn of(reg: Reg) -> File {
        match reg {
            _ if reg.is_scalar() => File::Scalar,
            _ if reg.is_vgpr() => File::Vector,
            _ => File::Accumulator,
        }
    }

    pub fn first_register(self) -> Reg {
        match self {
            File::Scalar => Reg::sgpr(0),
            File::Vector | File::WholeWave => Reg::VGPR0,
            File::Accumulator => Reg::AGPR0,
        }
    }

    pub fn lives_on_wave_cfg(self) -> bool {
        matches!(self, File::Scalar | File::WholeWave)
    }
}

/// Consecutive dwords of one tuple.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Run(u32);

impl Run {
    pub const MAX_COUNT: u8 = 32;
    pub const DWORD_LIMIT: usize = 1 << 25;

    #[inline]
    pub fn new(file: File, first: usize, count: u8) -> Run {
        debug_assert!((1..=Self::MAX_COUNT).contains(&count));
        Run((first as u32) << 7 | u32::from(count - 1) << 2 | file as u32)
    }

    #[inline]
    pub fn file(self) -> File {
        File::ALL[self.0 as usize & 3]
    }

    /// The number of the first dword.
    #[inline]
    pub fn first(self) -> usize {
        (self.0 >> 7) as usize
    }

    #[inline]
    pub fn count(self) -> u8 {
        (self.0 >> 2 & 31) as u8 + 1
    }

    #[inline]
    pub fn dwords(self) -> Range<usize> {
        self.first()..self.first() + usize::from(self.count())
    }

    #[inline]
    pub fn slice(self, offset: u8, count: u8) -> Run {
        debug_assert!(offset + count <= self.count());
        Run::new(self.file(), self.first() + usize::from(offset), count)
    }

    #[inline]
    pub fn dword(self, offset: u8) -> Run {
        self.slice(offset, 1)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
pub enum Operand {
    #[default]
    None,
    Run(Run),
    Const(Constant),
    /// A register that the allocator does not hand out, such as EXEC, M0 or the stack pointer.
    Reg(RegRange),
    /// Any value will do. Only selection sees these: emitting an instruction replaces them.
    Undef,
    /// A literal that a relocation fills in: an index into the function's fixups.
    Fixup(u32),
}

const _: () = assert!(size_of::<Operand>() == 8);

impl Operand {
    pub const ZERO: Operand = Operand::imm(0);

    /// A dword's constant; zero-extended where the operand is wider.
    pub const fn imm(bits: u32) -> Operand {
        Operand::Const(Constant::from_u32(bits))
    }

    /// A constant that is sign-extended where the operand is wider than a dword.
    pub const fn int(value: i32) -> Operand {
        Operand::Const(Constant::from_i32(value))
    }

    #[inline]
    pub fn as_run(self) -> Option<Run> {
        if let Operand::Run(run) = self { Some(run) } else { None }
    }

    /// The low dword of a constant.
    #[inline]
    pub fn as_u32(self) -> Option<u32> {
        if let Operand::Const(constant) = self { Some(constant.bits() as u32) } else { None }
    }

    /// The file of a virtual or physical register.
    #[inline]
    pub fn file(self) -> Option<File> {
        match self {
            Operand::Run(run) => Some(run.file()),
            Operand::Reg(range) => Some(File::of(range.first)),
            _ => None,
        }
    }

    /// In vector registers of any kind, so that the scalar unit cannot read it.
    #[inline]
    pub fn is_vector(self) -> bool {
        self.file().is_some_and(|file| file != File::Scalar)
    }

    /// One dword of a wider operand.
    #[inline]
    pub fn dword(self, offset: u8) -> Operand {
        match self {
            Operand::Run(run) => run.dword(offset).into(),
            Operand::Reg(range) => Operand::Reg(range.first.offset(offset.into()).into()),
            Operand::Const(constant) => Operand::imm((constant.bits() >> (32 * (offset & 1))) as u32),
            other => other,
        }
    }
}

impl From<Run> for Operand {
    #[inline]
    fn from(run: Run) -> Operand {
        Operand::Run(run)
    }
}

impl From<Reg> for Operand {
    fn from(reg: Reg) -> Operand {
        Operand::Reg(reg.into())
    }
}

impl From<wavelane_isa::Operand> for Operand {
    fn from(operand: wavelane_isa::Operand) -> Operand {
        match operand {
            wavelane_isa::Operand::None => Operand::None,
            wavelane_isa::Operand::Reg(range) => Operand::Reg(range),
            wavelane_isa::Operand::Const(constant) => Operand::Const(constant),
        }
    }
}
