//! Generating memory accesses. Lanes never race: each has its own slots, and shared words take commutative updates.

use super::generator::{Generator, Spread};
use super::program::{INPUT_WORDS, MAX_LANES, Operand, SHARED_WORDS, SLOTS, Statement, Type, Variable, WORD};

/// With at most this many bytes of offset, the widest type still lies within a lane's slots.
const OFFSET_MASK: usize = SLOTS * 8 / 2 - 1;

impl Generator {
    pub fn load_or_store(&mut self, variable: Variable, spread: Spread) {
        let kind = self.program.variables[variable];
        // Padding bits in memory are unspecified, and so are the bits of a NaN.
        if !kind.element_bits().is_multiple_of(8) || matches!(kind, Type::Float { .. }) {
            return self.assign(variable, spread);
        }
        let alignment = self.pick(&[1, 2, 4, 4, 4, 8, 16]);
        let is_store = self.one_in(2);
        let is_input = !is_store && (spread == Spread::Uniform || self.one_in(3));
        let (space, base, mask) = match self.random.u8(..4) {
            _ if is_input => (1, "%in", INPUT_WORDS * 4 / 2 - 1),
            0 => (3, self.local_slots(), OFFSET_MASK),
            1 => (5, "%private", OFFSET_MASK),
            _ => (1, "%global", OFFSET_MASK),
        };
        let mut pointer = format!("ptr addrspace({space}) $p");
        let mut template = format!(
            "$t = and i32 $0, {}\n$p = getelementptr inbounds i8, ptr addrspace({space}) {base}, i32 $t\n",
            mask & !(alignment - 1)
        );
        if self.one_in(8) {
            template += &format!("$q = addrspacecast {pointer} to ptr\n");
            pointer = "ptr $q".into();
        }
        let offset = self.operand(WORD, spread);
        if is_store {
            template += &format!("store {kind} $1, {pointer}, align {alignment}");
            self.emit(None, template, &[offset, Operand::Variable(variable)]);
        } else {
            self.emit(variable, template + &format!("$r = load {kind}, {pointer}, align {alignment}"), &[offset]);
        }
    }

    /// The lane's part of LDS, which the entry block fills on first use.
    fn local_slots(&mut self) -> &'static str {
        let entry = &mut self.program.blocks[0].statements;
        if !entry.first().is_some_and(|first| first.template.starts_with("%local")) {
            let template = format!(
                "%local = getelementptr [{MAX_LANES} x [{SLOTS} x i64]], ptr addrspace(3) @lds, i32 0, i32 %id
                 store <{SLOTS} x i64> splat (i64 5), ptr addrspace(3) %local, align 16"
            );
            entry.insert(0, Statement { target: None, template, operands: Vec::new(), is_convergent: false });
        }
        "%local"
    }

    pub fn atomic(&mut self) {
        let operations = ["add", "or", "xor", "umax", "umin", "max", "min", "and"];
        let (which, spread) = (self.random.usize(..SHARED_WORDS), self.spread());
        let operation = operations[which];
        let ordering = self.pick(&["syncscope(\"agent\") monotonic", "syncscope(\"workgroup\") acq_rel", "seq_cst"]);
        let value = self.operand(WORD, spread);
        if self.one_in(3) {
            let template = format!("$r = atomicrmw {operation} ptr addrspace(1) %global, i32 $0 {ordering}");
            let previous = self.compute(WORD, template, &[value]);
            self.absorb(previous, WORD, Spread::Divergent);
        } else {
            // Each word has its own operation, so the order of the lanes does not matter.
            let template = format!(
                "$p = getelementptr i32, ptr addrspace(1) %shared, i32 {which}
                 $t = atomicrmw {operation} ptr addrspace(1) $p, i32 $0 {ordering}"
            );
            self.emit(None, template, &[value]);
        }
    }
}
