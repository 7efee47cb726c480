//! Making a program from a seed: its variables, its launch, and the helpers that the other generator files share.

use clap::ValueEnum;
use fastrand::Rng;

use super::program::{
    BOOL, Block, INPUT_WORDS, LONG, MAX_LANES, Operand, Program, SHARED_WORDS, SLOTS, Statement, Terminator, Type,
    Variable, WORD,
};

/// Each program uses a random subset of these, so that some programs are dense in each.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Feature {
    /// Edges between any blocks, which make irreducible cycles
    Gotos,
    Switches,
    /// 8, 16 and 64 bits
    Widths,
    /// Such as i5, i48 and i128
    OddWidths,
    Vectors,
    Floats,
    /// Minimum, population count, saturation and the like
    Intrinsics,
    Division,
    /// Loads and stores of global memory, LDS and a private array
    Memory,
    Atomics,
    /// Ballots, readlane and the like
    CrossLane,
    /// DPP, permutes and whole-wave mode
    Permutes,
    Reductions,
    Calls,
    /// Many live values and few registers
    Spills,
}

/// Whether a value should be the same in all lanes. Divergent control flow may make it differ all the same.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spread {
    Uniform,
    Divergent,
}

pub struct Generator {
    pub random: Rng,
    pub program: Program,
    pub wave_size: u32,
    features: Vec<Feature>,
    /// The variables that random statements read and assign; the rest steer loops.
    pub data: Vec<(Variable, Spread)>,
    /// The counters of the loops so far, which statements may read but not assign.
    pub counters: Vec<Variable>,
    /// Those that every return stores.
    results: Vec<Variable>,
}

pub fn generate(seed: u64, wave_size: u32, allowed: &[Feature]) -> Program {
    let mut random = Rng::with_seed(seed);
    let features = allowed.iter().copied().filter(|_| random.u8(..3) == 0).collect();
    let program = Program { variables: Vec::new(), blocks: Vec::new(), directives: String::new() };
    let mut generator =
        Generator { random, program, wave_size, features, data: Vec::new(), counters: Vec::new(), results: Vec::new() };
    generator.write_directives();
    generator.start_block();
    generator.declare_data();
    generator.control_flow();
    generator.program.remove_unspecified();
    generator.program
}

impl Generator {
    pub fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    pub fn one_in(&mut self, count: u32) -> bool {
        self.random.u32(..count) == 0
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    pub fn spread(&mut self) -> Spread {
        self.pick(&[Spread::Uniform, Spread::Divergent, Spread::Divergent])
    }

    fn write_directives(&mut self) {
        let any_count = self.random.usize(1..=MAX_LANES);
        let lanes = self.pick(&[self.wave_size as usize, self.wave_size as usize, any_count]);
        let input: Vec<_> = (0..INPUT_WORDS).map(|_| (self.number() as u32).to_string()).collect();
        let buffers = format!("u64[{}] u32[{INPUT_WORDS}]={} u32[{SHARED_WORDS}]", lanes * SLOTS, input.join(","));
        let values = format!("i32={} i32={} i64={}", self.number() as i32, self.random.i32(..), self.number());
        self.program.directives = format!("; launch: {lanes} {buffers} {values}\n");
        if self.has(Feature::Spills) && !self.has(Feature::Calls) {
            let limits = format!("--max-vgprs {} --max-sgprs {}", self.random.u32(24..32), self.random.u32(32..48));
            self.program.directives += &format!("; options: {limits}\n");
        }
    }

    /// Mostly the numbers at which instructions and encodings change.
    pub fn number(&mut self) -> i64 {
        let power = 1i64 << self.random.u32(..64).min(self.random.u32(..96));
        match self.random.u8(..8) {
            0..=2 => self.random.i64(-2..9),
            3 => self.random.i64(-18..67),
            4 => power,
            5 => power.wrapping_sub(1),
            _ => self.random.i64(..),
        }
    }

    fn declare_data(&mut self) {
        let mut kinds = vec![BOOL, WORD, WORD];
        let integers = |widths: &[u32]| widths.iter().map(|&bits| Type::Integer { bits }).collect::<Vec<_>>();
        let shapes = [(2, 16), (4, 8), (3, 16), (2, 32), (3, 32), (4, 32), (2, 64)];
        let optional = [
            (Feature::Widths, integers(&[8, 16, 64, 64])),
            (Feature::OddWidths, integers(&[2, 5, 12, 24, 33, 48, 65, 128])),
            (Feature::Vectors, shapes.map(|(length, bits)| Type::Vector { length, bits }).to_vec()),
            (Feature::Floats, [16, 32, 32, 64].map(|bits| Type::Float { bits }).to_vec()),
        ];
        for (feature, choices) in optional {
            if self.has(feature) {
                kinds.extend([self.pick(&choices), self.pick(&choices)]);
            }
        }
        let count = if self.has(Feature::Spills) { self.random.usize(16..40) } else { self.random.usize(2..9) };
        for index in 0..count {
            let (kind, spread) =
                if index == 0 { (WORD, Spread::Divergent) } else { (self.pick(&kinds), self.spread()) };
            let variable = self.variable(kind);
            if !self.one_in(6) {
                self.initialize(variable, spread);
            }
            self.data.push((variable, spread));
            if index == 0 || !self.one_in(4) {
                self.results.push(variable);
            }
        }
    }

    pub fn variable(&mut self, kind: Type) -> Variable {
        self.program.variables.push(kind);
        self.program.variables.len() - 1
    }

    /// Appends an empty block, which becomes the one that statements go to.
    pub fn start_block(&mut self) {
        self.program.blocks.push(Block { statements: Vec::new(), terminator: Terminator::Return, position: 0 });
    }

    pub fn push(&mut self, statement: Statement) {
        self.program.blocks.last_mut().expect("the entry comes first").statements.push(statement);
    }

    pub fn emit(&mut self, target: impl Into<Option<Variable>>, template: impl Into<String>, operands: &[Operand]) {
        let (target, template) = (target.into(), template.into());
        self.push(Statement { target, template, operands: operands.to_vec(), is_convergent: false });
    }

    /// Emits a statement whose target is a new variable.
    pub fn compute(&mut self, kind: Type, template: impl Into<String>, operands: &[Operand]) -> Operand {
        let target = self.variable(kind);
        self.emit(target, template, operands);
        Operand::Variable(target)
    }

    /// Some data variable of a type that `accepts` likes, if there is one.
    pub fn find(&mut self, spread: Spread, accepts: impl Fn(Type) -> bool) -> Option<(Operand, Type)> {
        let start = self.random.usize(..=self.data.len());
        let rotated = self.data[start..].iter().chain(&self.data[..start]);
        let mut fitting = rotated.filter(|(_, own)| spread == Spread::Divergent || *own == Spread::Uniform);
        let &(variable, _) = fitting.find(|(variable, _)| accepts(self.program.variables[*variable]))?;
        Some((Operand::Variable(variable), self.program.variables[variable]))
    }

    /// A value that is not known until the kernel runs.
    pub fn value(&mut self, kind: Type, spread: Spread) -> Operand {
        if kind == WORD && !self.counters.is_empty() && self.one_in(4) {
            return Operand::Variable(self.counters[self.random.usize(..self.counters.len())]);
        }
        match self.find(spread, |found| found == kind) {
            Some((operand, _)) if !self.one_in(8) => operand,
            _ if kind == WORD && !self.one_in(3) => Operand::Fixed(self.source(spread).into()),
            _ if kind == LONG && self.one_in(2) => Operand::Fixed("%c".into()),
            _ => {
                let variable = self.variable(kind);
                self.initialize(variable, spread);
                Operand::Variable(variable)
            }
        }
    }

    /// A value or a constant.
    pub fn operand(&mut self, kind: Type, spread: Spread) -> Operand {
        if self.one_in(4) { Operand::Fixed(kind.constant(self.number())) } else { self.value(kind, spread) }
    }

    fn source(&mut self, spread: Spread) -> &'static str {
        if spread == Spread::Divergent { "%id" } else { self.pick(&["%a", "%b"]) }
    }

    /// Assigns a value made from the kernel's arguments or the lane's number alone.
    fn initialize(&mut self, target: Variable, spread: Spread) {
        let kind = self.program.variables[target];
        let (source, factor) = (self.source(spread), self.random.i32(..) | 1);
        let scrambled = |result| format!("{result} = mul i32 {source}, {factor}\n");
        let template = match kind {
            WORD => scrambled("$r"),
            BOOL => scrambled("$t") + "$r = icmp slt i32 $t, 0",
            Type::Float { .. } => scrambled("$t") + &format!("$u = ashr i32 $t, 22\n$r = sitofp i32 $u to {kind}"),
            Type::Integer { bits: ..32 } => scrambled("$t") + &format!("$r = trunc i32 $t to {kind}"),
            Type::Integer { .. } => {
                format!("$t = sext i32 {source} to {kind}\n$r = mul {kind} $t, {}", kind.constant(self.random.i64(..)))
            }
            Type::Vector { .. } => format!(
                "$t = and i32 {source}, 15
                 $p = getelementptr i32, ptr addrspace(1) %in, i32 $t
                 $r = load {kind}, ptr addrspace(1) $p, align 4"
            ),
        };
        self.emit(target, template, &[]);
    }

    /// Stores the results, mixed together where there are more than slots.
    pub fn store_results(&mut self) {
        for (slot, group) in self.results.clone().chunks(self.results.len().div_ceil(SLOTS / 2)).enumerate() {
            let mut digest = self.digest(group[0]);
            for &variable in &group[1..] {
                let next = self.digest(variable);
                let operation = self.pick(&["add", "sub", "xor"]);
                digest = self.compute(WORD, format!("$r = {operation} i32 $0, $1"), &[digest, next]);
            }
            let template = format!(
                "$p = getelementptr i32, ptr addrspace(1) %global, i32 {slot}\nstore i32 $0, ptr addrspace(1) $p"
            );
            self.emit(None, template, &[digest]);
        }
    }

    /// A word that depends on all of a variable's bits, but not on which NaN it holds.
    fn digest(&mut self, variable: Variable) -> Operand {
        let mut value = Operand::Variable(variable);
        let kind = self.program.variables[variable];
        let mut bits = kind.element_bits();
        match kind {
            Type::Integer { .. } => {}
            Type::Vector { length, .. } => {
                bits *= length;
                value = self.compute(Type::Integer { bits }, format!("$r = bitcast {kind} $0 to i{bits}"), &[value]);
            }
            Type::Float { .. } => {
                let template = format!(
                    "$t = fcmp uno {kind} $0, 0.0\n$u = bitcast {kind} $0 to i{bits}\n$r = select i1 $t, i{bits} 1, i{bits} $u"
                );
                value = self.compute(Type::Integer { bits }, template, &[value]);
            }
        }
        while bits > 32 {
            let half = bits.next_power_of_two() / 2;
            let template = format!(
                "$t = lshr i{bits} $0, {half}\n$u = trunc i{bits} $t to i{half}
                 $v = trunc i{bits} $0 to i{half}\n$r = sub i{half} $v, $u"
            );
            (value, bits) = (self.compute(Type::Integer { bits: half }, template, &[value]), half);
        }
        if bits == 32 { value } else { self.compute(WORD, format!("$r = zext i{bits} $0 to i32"), &[value]) }
    }
}
