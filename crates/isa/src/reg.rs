//! Registers, in one flat numbering that is the same on every generation.

/// One 32-bit register. Scalar registers come first, then VGPRs, then AGPRs; all are below [`Reg::COUNT`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg(pub u16);

impl Reg {
    /// The size of an array indexed by [`Reg::index`].
    pub const COUNT: usize = 768;
    pub const VCC_LO: Reg = Reg(106);
    pub const VCC_HI: Reg = Reg(107);
    pub const TTMP0: Reg = Reg(108);
    /// Reads as zero and ignores writes, whatever the operand's width (RDNA).
    pub const NULL: Reg = Reg(124);
    pub const M0: Reg = Reg(125);
    pub const EXEC_LO: Reg = Reg(126);
    pub const EXEC_HI: Reg = Reg(127);
    /// An operand through gfx9; a hardware register on RDNA.
    pub const FLAT_SCRATCH_LO: Reg = Reg(128);
    pub const FLAT_SCRATCH_HI: Reg = Reg(129);
    pub const XNACK_MASK_LO: Reg = Reg(130);
    pub const XNACK_MASK_HI: Reg = Reg(131);
    /// The apertures are read-only and keep their number whatever the operand's width.
    /// Only a 64-bit read gives the address.
    pub const SHARED_BASE: Reg = Reg(235);
    pub const SHARED_LIMIT: Reg = Reg(236);
    pub const PRIVATE_BASE: Reg = Reg(237);
    pub const PRIVATE_LIMIT: Reg = Reg(238);
    pub const VCCZ: Reg = Reg(251);
    pub const EXECZ: Reg = Reg(252);
    pub const SCC: Reg = Reg(253);
    pub const VGPR0: Reg = Reg(256);
    pub const AGPR0: Reg = Reg(512);

    pub const fn sgpr(number: u16) -> Reg {
        Reg(number)
    }

    pub const fn ttmp(number: u16) -> Reg {
        Reg(Self::TTMP0.0 + number)
    }

    pub const fn vgpr(number: u16) -> Reg {
        Reg(Self::VGPR0.0 + number)
    }

    pub const fn agpr(number: u16) -> Reg {
        Reg(Self::AGPR0.0 + number)
    }

    /// The position in the flat numbering.
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// The position within its own file: 5 for `s5`, `v5` and `a5`.
    pub const fn number(self) -> u16 {
        self.0 % 256
    }

    pub const fn offset(self, by: u16) -> Reg {
        Reg(self.0 + by)
    }

    /// A numbered SGPR, as opposed to VCC and the other special scalar registers.
    pub const fn is_sgpr(self) -> bool {
        self.0 < Self::VCC_LO.0
    }

    pub const fn is_ttmp(self) -> bool {
        self.0 >= Self::TTMP0.0 && self.0 < Self::NULL.0
    }

    /// An SGPR or a special scalar register.
    pub const fn is_scalar(self) -> bool {
        self.0 < Self::VGPR0.0
    }

    pub const fn is_vgpr(self) -> bool {
        self.0 >= Self::VGPR0.0 && self.0 < Self::AGPR0.0
    }

    pub const fn is_agpr(self) -> bool {
        self.0 >= Self::AGPR0.0
    }

    /// A VGPR or an AGPR.
    pub const fn is_vector(self) -> bool {
        !self.is_scalar()
    }

    /// Whether this names one value of any width, so that a wide operand does not continue into the next register.
    pub const fn is_any_width(self) -> bool {
        self.0 == Self::NULL.0 || (self.0 >= Self::SHARED_BASE.0 && self.is_scalar())
    }
}

/// Consecutive registers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RegRange {
    pub first: Reg,
    pub count: u8,
}

impl RegRange {
    pub const fn new(first: Reg, count: u8) -> RegRange {
        RegRange { first, count }
    }

    /// The flat numbers of the registers covered.
    pub const fn indices(self) -> std::ops::Range<usize> {
        let count = if self.first.is_any_width() { 1 } else { self.count as usize };
        self.first.index()..self.first.index() + count
    }

    pub fn iter(self) -> impl Iterator<Item = Reg> + Clone {
        self.indices().map(|index| Reg(index as u16))
    }

    pub fn contains(self, reg: Reg) -> bool {
        self.indices().contains(&reg.index())
    }

    pub const fn overlaps(self, other: RegRange) -> bool {
        self.indices().start < other.indices().end && other.indices().start < self.indices().end
    }
}

impl From<Reg> for RegRange {
    fn from(first: Reg) -> RegRange {
        RegRange { first, count: 1 }
    }
}

/// LLVM's names for the special registers.
pub(crate) fn special_names() -> [(&'static str, RegRange); 21] {
    let named = |name, first, count| (name, RegRange { first, count });
    [
        named("vcc", Reg::VCC_LO, 2),
        named("vcc_lo", Reg::VCC_LO, 1),
        named("vcc_hi", Reg::VCC_HI, 1),
        named("exec", Reg::EXEC_LO, 2),
        named("exec_lo", Reg::EXEC_LO, 1),
        named("exec_hi", Reg::EXEC_HI, 1),
        named("m0", Reg::M0, 1),
        named("null", Reg::NULL, 1),
        named("flat_scratch", Reg::FLAT_SCRATCH_LO, 2),
        named("flat_scratch_lo", Reg::FLAT_SCRATCH_LO, 1),
        named("flat_scratch_hi", Reg::FLAT_SCRATCH_HI, 1),
        named("xnack_mask", Reg::XNACK_MASK_LO, 2),
        named("xnack_mask_lo", Reg::XNACK_MASK_LO, 1),
        named("xnack_mask_hi", Reg::XNACK_MASK_HI, 1),
        named("src_shared_base", Reg::SHARED_BASE, 1),
        named("src_shared_limit", Reg::SHARED_LIMIT, 1),
        named("src_private_base", Reg::PRIVATE_BASE, 1),
        named("src_private_limit", Reg::PRIVATE_LIMIT, 1),
        named("src_vccz", Reg::VCCZ, 1),
        named("src_execz", Reg::EXECZ, 1),
        named("src_scc", Reg::SCC, 1),
    ]
}

impl std::fmt::Display for RegRange {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (prefix, number) = match self.first {
            reg if reg.is_vgpr() => ("v", reg.number()),
            reg if reg.is_agpr() => ("a", reg.0 - Reg::AGPR0.0),
            reg if reg.is_ttmp() => ("ttmp", reg.0 - Reg::TTMP0.0),
            reg if reg.is_sgpr() => ("s", reg.0),
            reg => match special_names().iter().find(|(_, range)| range.indices() == self.indices()) {
                Some((name, _)) => return f.write_str(name),
                None => ("special", reg.0),
            },
        };
        match self.count {
            0 | 1 => write!(f, "{prefix}{number}"),
            count => write!(f, "{prefix}[{number}:{}]", number + u16::from(count) - 1),
        }
    }
}

impl std::fmt::Debug for RegRange {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{self}")
    }
}

impl std::fmt::Display for Reg {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}", RegRange::from(*self))
    }
}

impl std::fmt::Debug for Reg {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{self}")
    }
}
