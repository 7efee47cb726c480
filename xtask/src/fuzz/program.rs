//! A generated program, before it is put into SSA form.
//!
//! Statements assign to variables, and every variable has a value from the start. So any statement or edge can be
//! removed and the program stays valid, which keeps the generator and the shrinker simple.

use std::fmt;

/// Words in the read-only buffer `%in`.
pub const INPUT_WORDS: usize = 32;
/// 64-bit slots that each lane owns in `%out`, in LDS and in its private array.
pub const SLOTS: usize = 8;
/// Words in `%shared`, which all lanes update with commutative atomics.
pub const SHARED_WORDS: usize = 8;
pub const MAX_LANES: usize = 96;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Integer { bits: u32 },
    Vector { length: u32, bits: u32 },
    Float { bits: u32 },
}

pub const BOOL: Type = Type::Integer { bits: 1 };
pub const WORD: Type = Type::Integer { bits: 32 };
pub const LONG: Type = Type::Integer { bits: 64 };

impl Type {
    pub fn element_bits(self) -> u32 {
        let (Self::Integer { bits } | Self::Vector { bits, .. } | Self::Float { bits }) = self;
        bits
    }

    /// The integer type of the same shape with elements of `bits` bits.
    pub fn with_bits(self, bits: u32) -> Self {
        match self {
            Self::Vector { length, .. } => Self::Vector { length, bits },
            _ => Self::Integer { bits },
        }
    }

    /// The type as an intrinsic's name spells it.
    pub fn suffix(self) -> String {
        match self {
            Self::Integer { bits } => format!("i{bits}"),
            Self::Vector { length, bits } => format!("v{length}i{bits}"),
            Self::Float { bits } => format!("f{bits}"),
        }
    }

    /// The constant with `value`, wrapped to fit, in every element.
    pub fn constant(self, value: i64) -> String {
        let unused = 64u32.saturating_sub(self.element_bits());
        let wrapped = value << unused >> unused;
        match self {
            BOOL => (wrapped != 0).to_string(),
            Self::Integer { .. } => wrapped.to_string(),
            Self::Vector { bits, .. } => format!("splat (i{bits} {wrapped})"),
            // Halves of small integers are exact in every format.
            Self::Float { .. } => format!("{:.1}", f64::from(value as i8) / 2.0),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Integer { bits } => write!(formatter, "i{bits}"),
            Self::Vector { length, bits } => write!(formatter, "<{length} x i{bits}>"),
            Self::Float { bits: 16 } => formatter.write_str("half"),
            Self::Float { bits: 32 } => formatter.write_str("float"),
            Self::Float { .. } => formatter.write_str("double"),
        }
    }
}

/// An index into [`Program::variables`].
pub type Variable = usize;
/// An index into [`Program::blocks`].
pub type Label = usize;

#[derive(Clone, Debug, PartialEq)]
pub enum Operand {
    Variable(Variable),
    /// A constant, an argument or `%id`.
    Fixed(String),
}

#[derive(Clone, Debug)]
pub struct Statement {
    pub target: Option<Variable>,
    /// Instructions, one a line, that are defined for any operands. `$0` to `$9` are the operands, `$r` is the
    /// target's new value, and `$` before another letter is a temporary.
    pub template: String,
    pub operands: Vec<Operand>,
    /// Whether the result depends on which lanes execute the statement together.
    pub is_convergent: bool,
}

#[derive(Clone, Debug)]
pub enum Terminator {
    Return,
    /// No lane ever comes here.
    Unreachable,
    Jump(Label),
    Branch(Variable, [Label; 2]),
    /// The default comes first, then the targets for the values from zero up.
    Switch(Variable, Vec<Label>),
}

impl Terminator {
    pub fn successors(&self) -> &[Label] {
        match self {
            Self::Return | Self::Unreachable => &[],
            Self::Jump(target) => std::slice::from_ref(target),
            Self::Branch(_, targets) => targets,
            Self::Switch(_, targets) => targets,
        }
    }

    pub fn successors_mut(&mut self) -> &mut [Label] {
        match self {
            Self::Return | Self::Unreachable => &mut [],
            Self::Jump(target) => std::slice::from_mut(target),
            Self::Branch(_, targets) => targets,
            Self::Switch(_, targets) => targets,
        }
    }

    pub fn condition(&self) -> Option<Variable> {
        match self {
            Self::Branch(variable, _) | Self::Switch(variable, _) => Some(*variable),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Block {
    pub statements: Vec<Statement>,
    pub terminator: Terminator,
    /// Blocks after the entry are printed in the order of this key.
    pub position: u32,
}

#[derive(Clone, Debug)]
pub struct Program {
    /// Each is zero until it is assigned.
    pub variables: Vec<Type>,
    /// The first is the entry, which no edge leads to.
    pub blocks: Vec<Block>,
    /// The lines that make the printed program a file test.
    pub directives: String,
}

impl Program {
    /// For each block that can be reached, the reachable blocks with an edge to it, once for each edge.
    pub fn predecessors(&self) -> Vec<Option<Vec<Label>>> {
        let mut predecessors = vec![None; self.blocks.len()];
        predecessors[0] = Some(Vec::new());
        let mut pending = vec![0];
        while let Some(block) = pending.pop() {
            for &successor in self.blocks[block].terminator.successors() {
                if predecessors[successor].is_none() {
                    pending.push(successor);
                }
                predecessors[successor].get_or_insert_default().push(block);
            }
        }
        predecessors
    }

    /// Removes the convergent statements in and around irreducible cycles, where the grouping of lanes is unspecified.
    pub fn remove_unspecified(&mut self) {
        let predecessors = self.predecessors();
        let count = self.blocks.len();
        assert!(count <= 128, "sets of blocks are 128-bit masks");
        let edges = || (0..count).flat_map(|to| predecessors[to].iter().flatten().map(move |&from| (from, to)));
        let mut dominators = vec![u128::MAX; count];
        dominators[0] = 1;
        let mut ancestors = vec![0u128; count];
        let mut is_changing = true;
        while std::mem::take(&mut is_changing) {
            for (from, to) in edges() {
                let before = (dominators[to], ancestors[to]);
                dominators[to] &= dominators[from] | 1 << to;
                ancestors[to] |= ancestors[from] | 1 << from;
                is_changing |= before != (dominators[to], ancestors[to]);
            }
        }
        // Without its edges to dominators a reducible graph has no cycle; what remains marks the irreducible ones.
        let mut forward_ancestors = vec![0u128; count];
        is_changing = true;
        while std::mem::take(&mut is_changing) {
            for (from, to) in edges().filter(|&(from, to)| dominators[from] >> to & 1 == 0) {
                let before = forward_ancestors[to];
                forward_ancestors[to] |= forward_ancestors[from] | 1 << from;
                is_changing |= before != forward_ancestors[to];
            }
        }
        for tangled in (0..count).filter(|&block| forward_ancestors[block] >> block & 1 == 1) {
            for block in
                (0..count).filter(|&block| (ancestors[block] >> tangled) & (ancestors[tangled] >> block) & 1 == 1)
            {
                self.blocks[block].statements.retain(|statement| !statement.is_convergent);
            }
        }
    }
}
