//! A broken rule, in words.

use std::fmt;

/// The family of rule that a finding is about.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Category {
    Wait,
    Hazard,
    Clause,
    ConstantBus,
    Alignment,
    EarlyClobber,
    DualIssue,
    /// Any other operand or modifier that the instruction does not take.
    Operand,
    /// Bytes that are no instruction, or a branch to such a place.
    Code,
    Descriptor,
}

impl Category {
    pub fn name(self) -> &'static str {
        match self {
            Category::Wait => "wait",
            Category::Hazard => "hazard",
            Category::Clause => "clause",
            Category::ConstantBus => "constant-bus",
            Category::Alignment => "alignment",
            Category::EarlyClobber => "early-clobber",
            Category::DualIssue => "dual-issue",
            Category::Operand => "operand",
            Category::Code => "code",
            Category::Descriptor => "descriptor",
        }
    }
}

/// An instruction that a finding names.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Site {
    pub address: u64,
    /// In assembly.
    pub text: String,
}

/// One way in which the code can go wrong on the hardware.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Finding {
    pub category: Category,
    /// The symbol of the kernel or function.
    pub function: String,
    pub problem: String,
    /// The instruction that starts the trouble, if it takes two.
    pub first: Option<Site>,
    /// The instruction that goes wrong, unless the fault is in a descriptor alone.
    pub second: Option<Site>,
    pub remedy: String,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{}: {}: {}", self.function.escape_debug(), self.category.name(), self.problem)?;
        for site in self.first.iter().chain(&self.second) {
            writeln!(f, "  {:#08x}  {}", site.address, site.text)?;
        }
        write!(f, "  remedy: {}", self.remedy)
    }
}
