//! Generating statements that compute within one lane. None yields poison or depends on which NaN it is given.

use super::generator::{Feature, Generator, Spread};
use super::program::{BOOL, Operand, Type, Variable, WORD};

const INTEGER_PREDICATES: [&str; 10] = ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"];
const FLOAT_PREDICATES: [&str; 14] =
    ["oeq", "one", "olt", "ole", "ogt", "oge", "ord", "ueq", "une", "ult", "ule", "ugt", "uge", "uno"];

impl Generator {
    /// Emits a random statement of any kind.
    pub fn statement(&mut self) {
        let (target, spread) = self.data[self.random.usize(1..self.data.len())];
        match self.random.u8(..12) {
            0..=2 if self.has(Feature::Memory) => self.load_or_store(target, spread),
            3 if self.has(Feature::Atomics) => self.atomic(),
            4..=5 if self.has(Feature::CrossLane) => self.cross_lane(),
            6 if self.has(Feature::Permutes) => self.permute(),
            7 if self.has(Feature::Reductions) => self.reduction(),
            8 if self.has(Feature::Calls) => {
                let operands = [self.operand(WORD, spread), self.value(WORD, spread)];
                let result = self.compute(WORD, "$r = call i32 @callee(i32 $0, i32 $1)", &operands);
                self.absorb(result, WORD, Spread::Divergent);
            }
            _ => self.assign(target, spread),
        }
    }

    /// Makes `value`, an integer, matter to the program's results.
    pub fn absorb(&mut self, value: Operand, kind: Type, spread: Spread) {
        let fits = |&(variable, own): &(Variable, Spread)| self.program.variables[variable] == kind && own == spread;
        let (target, _) = self.data[1..].iter().copied().find(fits).unwrap_or(self.data[0]);
        let template = match kind.element_bits() {
            _ if self.program.variables[target] == kind => format!("$r = xor {kind} $0, $1"),
            ..32 => format!("$t = zext {kind} $1 to i32\n$r = add i32 $0, $t"),
            _ => format!(
                "$t = lshr {kind} $1, 31\n$u = add {kind} $t, $1\n$v = trunc {kind} $u to i32\n$r = add i32 $0, $v"
            ),
        };
        self.emit(target, template, &[Operand::Variable(target), value]);
    }

    pub fn assign(&mut self, target: Variable, spread: Spread) {
        let kind = self.program.variables[target];
        match (self.random.u8(..12), kind) {
            (0, _) => {
                let operands = [self.value(BOOL, spread), self.operand(kind, spread), self.operand(kind, spread)];
                self.emit(target, format!("$r = select i1 $0, {kind} $1, {kind} $2"), &operands);
            }
            // Folded, this leaves the phis of constants that jump threading looks for.
            (1, _) => {
                let constant = kind.constant(self.number());
                self.emit(target, format!("$r = bitcast {kind} {constant} to {kind}"), &[]);
            }
            (2..=3, _) => self.convert(target, kind, spread),
            (4..=8, BOOL) => self.compare(target, spread),
            (_, Type::Float { .. }) => self.float_arithmetic(target, kind, spread),
            (4..=6, Type::Vector { length, bits }) => self.rearrange(target, length, bits, spread),
            _ => self.integer_arithmetic(target, kind, spread),
        }
    }

    fn compare(&mut self, target: Variable, spread: Spread) {
        let kind = self.find(spread, |kind| !matches!(kind, Type::Vector { .. })).map_or(WORD, |(_, kind)| kind);
        let operation = match kind {
            Type::Float { .. } => format!("fcmp {}", self.pick(&FLOAT_PREDICATES)),
            _ => format!("icmp {}", self.pick(&INTEGER_PREDICATES)),
        };
        let operands = [self.value(kind, spread), self.operand(kind, spread)];
        self.emit(target, format!("$r = {operation} {kind} $0, $1"), &operands);
    }

    fn integer_arithmetic(&mut self, target: Variable, kind: Type, spread: Spread) {
        let (bits, suffix) = (kind.element_bits(), kind.suffix());
        let constant = |value: i64| kind.constant(value);
        let template = match self.random.u8(..12) {
            0..=1 if bits > 1 => {
                let operation = self.pick(&["shl", "lshr", "ashr"]);
                let mask = constant((1 << bits.ilog2()) - 1);
                match self.one_in(2) {
                    true => format!("$r = {operation} {kind} $0, {}", constant(self.random.u32(..bits).into())),
                    false => format!("$t = and {kind} $1, {mask}\n$r = {operation} {kind} $0, $t"),
                }
            }
            2 => {
                format!("$t = xor {kind} $1, {}\n$r = {} {kind} $0, $t", constant(-1), self.pick(&["and", "or", "xor"]))
            }
            3 => {
                format!("$t = {} {kind} $0, $1\n$r = xor {kind} $t, {}", self.pick(&["and", "or", "xor"]), constant(-1))
            }
            // Neither zero nor minus one, which could overflow.
            4 if bits > 2 && self.has(Feature::Division) => format!(
                "$t = and {kind} $1, {}\n$u = or {kind} $t, {}\n$r = {} {kind} $0, $u",
                constant(-3),
                constant(self.pick(&[1, 4])),
                self.pick(&["udiv", "urem", "sdiv", "srem"])
            ),
            5..=7 if bits > 1 && self.has(Feature::Intrinsics) => {
                let binary = ["umin", "umax", "smin", "smax", "uadd.sat", "usub.sat", "sadd.sat", "ssub.sat"];
                let (name, rest) = match self.random.u8(..6) {
                    0 => (self.pick(&["ctpop", "bitreverse"]), String::new()),
                    1 => (self.pick(&["ctlz", "cttz", "abs"]), ", i1 false".into()),
                    2 => (self.pick(&["fshl", "fshr"]), format!(", {kind} $2, {kind} $1")),
                    3 if bits % 16 == 0 => ("bswap", String::new()),
                    _ => (self.pick(&binary), format!(", {kind} $1")),
                };
                format!("$r = call {kind} @llvm.{name}.{suffix}({kind} $0{rest})")
            }
            8 => {
                let (inner, outer) = (self.pick(&["mul", "add", "and", "xor"]), self.pick(&["add", "or", "xor"]));
                format!("$t = {inner} {kind} $0, $1\n$r = {outer} {kind} $t, $2")
            }
            _ => format!("$r = {} {kind} $0, $1", self.pick(&["add", "sub", "mul", "and", "or", "xor"])),
        };
        self.emit_with_operands(target, template, kind, spread);
    }

    fn float_arithmetic(&mut self, target: Variable, kind: Type, spread: Spread) {
        let suffix = kind.suffix();
        let operation = self.pick(&["fadd", "fsub", "fmul"]);
        let template = match self.random.u8(..8) {
            0 => format!("$t = fneg {kind} $0\n$r = {operation} {kind} $t, $1"),
            1 => format!("$t = call {kind} @llvm.fabs.{suffix}({kind} $0)\n$r = {operation} {kind} $1, $t"),
            2 => format!("$r = call {kind} @llvm.fma.{suffix}({kind} $0, {kind} $1, {kind} $2)"),
            3 if self.has(Feature::Intrinsics) => {
                let name = self.pick(&["floor", "ceil", "trunc", "rint", "round", "sqrt"]);
                format!("$r = call {kind} @llvm.{name}.{suffix}({kind} $0)")
            }
            4 if self.has(Feature::Division) => format!("$r = fdiv {kind} $0, $1"),
            _ => format!("$r = {operation} {kind} $0, $1"),
        };
        self.emit_with_operands(target, template, kind, spread);
    }

    /// Emits `template` with as many operands of type `kind` as it names.
    fn emit_with_operands(&mut self, target: Variable, template: String, kind: Type, spread: Spread) {
        let mut operands = vec![self.value(kind, spread)];
        for _ in ["$1", "$2"].into_iter().filter(|name| template.contains(name)) {
            operands.push(self.operand(kind, spread));
        }
        self.emit(target, template, &operands);
    }

    fn convert(&mut self, target: Variable, to: Type, spread: Spread) {
        let Some((source, from)) = self.find(spread, |kind| kind != to && !matches!(to, Type::Vector { .. })) else {
            return self.assign(target, spread);
        };
        let is_narrowing = from.element_bits() > to.element_bits();
        let (source, from) = match from {
            Type::Vector { length, bits } => {
                let (element, index) = (Type::Integer { bits }, self.element_index(length, spread));
                (self.compute(element, format!("$r = extractelement {from} $0, i32 $1"), &[source, index]), element)
            }
            _ => (source, from),
        };
        let cast = |operation: &str| format!("$r = {operation} {from} $0 to {to}");
        let template = match (from, to) {
            _ if from == to => cast("bitcast"),
            (Type::Float { .. }, Type::Float { .. }) => cast(if is_narrowing { "fptrunc" } else { "fpext" }),
            (Type::Float { .. }, _) => {
                let name = self.pick(&["fptosi", "fptoui"]);
                format!("$r = call {to} @llvm.{name}.sat.{}.{}({from} $0)", to.suffix(), from.suffix())
            }
            (_, Type::Float { .. }) => cast(self.pick(&["sitofp", "uitofp"])),
            _ if is_narrowing => cast("trunc"),
            _ => cast(self.pick(&["zext", "sext"])),
        };
        self.emit(target, template, &[source]);
    }

    fn element_index(&mut self, length: u32, spread: Spread) -> Operand {
        if self.one_in(2) {
            return Operand::Fixed(self.random.u32(..length).to_string());
        }
        let value = self.value(WORD, spread);
        self.compute(WORD, format!("$r = and i32 $0, {}", length - 1), &[value])
    }

    fn rearrange(&mut self, target: Variable, length: u32, bits: u32, spread: Spread) {
        let kind = Type::Vector { length, bits };
        let template = match self.random.u8(..3) {
            0 => {
                let element = self.operand(Type::Integer { bits }, spread);
                let operands = [self.value(kind, spread), element, self.element_index(length, spread)];
                return self.emit(target, format!("$r = insertelement {kind} $0, i{bits} $1, i32 $2"), &operands);
            }
            1 => {
                let mask: Vec<_> = (0..length).map(|_| format!("i32 {}", self.random.u32(..2 * length))).collect();
                format!("$r = shufflevector {kind} $0, {kind} $1, {} <{}>", kind.with_bits(32), mask.join(", "))
            }
            _ => {
                let predicate = self.pick(&INTEGER_PREDICATES);
                format!(
                    "$t = icmp {predicate} {kind} $0, $1\n$r = select {} $t, {kind} $2, {kind} $0",
                    kind.with_bits(1)
                )
            }
        };
        self.emit_with_operands(target, template, kind, spread);
    }
}
