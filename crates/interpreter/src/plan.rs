//! What is worked out once for each function: the order of its blocks, and where each value's cells are.

use rustc_hash::FxHashMap;
use wavelane_ir::{
    Block, Cycles, EntityRef, Function, Intrinsic, Module, Opcode, Symbol, Type, TypeKind, Types, Value,
};

use crate::bits::Cell;
use crate::memory::pieces;
use crate::{Fault, FaultKind, Result};

/// The size of the largest value, in bytes.
const MAX_VALUE_BYTES: u64 = 1 << 17;

/// A row holds one cell for each lane. A value has consecutive rows: one for each scalar, or for 64 bits of one.
pub type Row = usize;

/// Marks the rows of constants, which are in the plan and have one cell for all lanes.
pub const CONSTANT: Row = 1 << (Row::BITS - 1);

/// A place in the order of execution. A wave always goes on at the earliest stop where a lane waits.
#[derive(Clone, Copy, Debug)]
pub enum Stop {
    Block(Block),
    /// The end of a cycle, where lanes gather before they run its header again.
    Latch(Block),
}

#[derive(Debug, Default)]
pub struct Plan {
    /// A topological order, but for the edges back to headers, in which each cycle is contiguous.
    pub stops: Vec<Stop>,
    /// For each block, its index in `stops`.
    pub block_stops: Vec<usize>,
    /// For each header, the index of its latch.
    latch_stops: Vec<usize>,
    /// For each value, its first row.
    pub rows: Vec<Row>,
    pub row_count: usize,
    pub constants: Vec<Cell>,
    /// For each value, whether `strict.wwm` makes every lane compute it.
    pub is_whole_wave: Vec<bool>,
}

/// The number of rows of a value of type `ty`.
#[inline]
pub fn row_count(types: &Types, ty: Type) -> usize {
    if !ty.is_aggregate() {
        return (ty.element_count() * ty.element_bits().div_ceil(64)) as usize;
    }
    member_row(types, ty, types.member_count(ty))
}

/// How many rows of an array or struct come before member `index`.
pub fn member_row(types: &Types, ty: Type, index: u64) -> usize {
    match types.kind(ty) {
        _ if types.size(ty) == 0 => 0,
        TypeKind::Struct { fields, .. } => fields[..index as usize].iter().map(|&field| row_count(types, field)).sum(),
        _ => index as usize * row_count(types, types.member_type(ty, 0)),
    }
}

impl Plan {
    pub fn new(module: &Module, function: &Function, address: impl Fn(Symbol) -> u64) -> Result<Self> {
        if let Some(value) = function.values().find(|&it| module.types.size(function.ty(it)) > MAX_VALUE_BYTES) {
            let message = "the interpreter cannot hold a value of more than 128 KiB".to_owned();
            return Err(Fault { kind: FaultKind::Limit, line: function.line(value), message }.into());
        }
        let mut plan = Self { rows: vec![0; function.value_count()], ..Self::default() };
        plan.order_blocks(function);
        plan.assign_rows(&module.types, function);
        plan.mark_whole_wave(function);
        for constant in function.values().filter(|&value| function.is_constant(value)) {
            plan.rows[constant.index()] = CONSTANT | plan.constants.len();
            plan.add_constant(&module.types, function, constant, &address);
        }
        Ok(plan)
    }

    /// Where lanes wait after taking the edge from `source` to `target`.
    pub fn stop_after(&self, source: Block, target: Block) -> usize {
        let stop = self.block_stops[target.index()];
        if stop <= self.block_stops[source.index()] { self.latch_stops[target.index()] } else { stop }
    }

    fn order_blocks(&mut self, function: &Function) {
        let cycles = Cycles::new(function);
        let count = function.block_count();
        // The members of each cycle, last first; those of the function itself are at the end.
        let mut members = vec![Vec::new(); count + 1];
        for &block in cycles.reverse_postorder().iter().rev() {
            members[cycles.enclosing_header(block).map_or(count, Block::index)].push(Stop::Block(block));
        }
        (self.block_stops, self.latch_stops) = (vec![0; count], vec![0; count]);
        let mut pending = std::mem::take(&mut members[count]);
        while let Some(stop) = pending.pop() {
            match stop {
                Stop::Latch(header) => self.latch_stops[header.index()] = self.stops.len(),
                Stop::Block(block) => {
                    self.block_stops[block.index()] = self.stops.len();
                    pending.extend(cycles.is_header(block).then_some(Stop::Latch(block)));
                    pending.append(&mut members[block.index()]);
                }
            }
            self.stops.push(stop);
        }
    }

    /// A value that only its own block uses gives its rows back after its last use, which keeps frames small.
    fn assign_rows(&mut self, types: &Types, function: &Function) {
        let (mut uses_left, homes) = (function.use_counts(), function.defining_blocks());
        let mut free: FxHashMap<usize, Vec<Row>> = FxHashMap::default();
        let size = |value: Value| row_count(types, function.ty(value));
        let is_temporary = |value| function.opcode(value).is_instruction() && function.opcode(value) != Opcode::Phi;
        for argument in function.arguments() {
            self.rows[argument.index()] = self.new_rows(size(argument));
        }
        for block in function.blocks() {
            let instructions = function.instructions(block);
            // Uses by phis and by other blocks are never counted off, so such values keep their rows for good.
            let mut local_uses: FxHashMap<Value, u32> = FxHashMap::default();
            let users = instructions.iter().filter(|&&it| is_temporary(it));
            for &operand in users.flat_map(|&user| function.operands(user)) {
                if is_temporary(operand) && homes[operand.index()] == block {
                    *local_uses.entry(operand).or_default() += 1;
                }
            }
            local_uses.retain(|value, count| *count == uses_left[value.index()]);
            for &instruction in instructions {
                let list = free.get_mut(&size(instruction)).filter(|_| local_uses.contains_key(&instruction));
                self.rows[instruction.index()] =
                    list.and_then(Vec::pop).unwrap_or_else(|| self.new_rows(size(instruction)));
                for &operand in function.operands(instruction).iter().filter(|it| local_uses.contains_key(it)) {
                    uses_left[operand.index()] -= 1;
                    if uses_left[operand.index()] == 0 {
                        free.entry(size(operand)).or_default().push(self.rows[operand.index()]);
                    }
                }
            }
        }
    }

    fn new_rows(&mut self, count: usize) -> Row {
        self.row_count += count;
        self.row_count - count
    }

    /// Marks what `strict.wwm` depends on, back to `set.inactive`, phis and memory.
    fn mark_whole_wave(&mut self, function: &Function) {
        self.is_whole_wave = vec![false; function.value_count()];
        let ends = function.values().filter(|&value| function.intrinsic(value) == Some(Intrinsic::StrictWwm));
        let mut pending: Vec<Value> = ends.map(|end| function.operand(end, 0)).collect();
        while let Some(value) = pending.pop() {
            let opcode = function.opcode(value);
            let is_boundary = matches!(opcode, Opcode::Phi | Opcode::Load | Opcode::Alloca)
                || function.intrinsic(value).is_some_and(|it| it == Intrinsic::SetInactive || it.reads_memory())
                || function.has_side_effects(value);
            if !is_boundary && !std::mem::replace(&mut self.is_whole_wave[value.index()], true) {
                pending.extend(function.operands(value));
            }
        }
    }

    fn add_constant(&mut self, types: &Types, function: &Function, value: Value, address: &impl Fn(Symbol) -> u64) {
        let ty = function.ty(value);
        match function.opcode(value) {
            Opcode::Aggregate => {
                for &member in function.operands(value) {
                    self.add_constant(types, function, member, address);
                }
            }
            Opcode::WideInt => {
                let limb = |words: &[u32]| words.iter().rev().fold(0, |limb, &word| limb << 32 | u64::from(word));
                self.constants.extend(function.indices(value).chunks(2).map(limb).map(Cell::defined));
            }
            _ => {
                let bits = function.symbol(value).map(address).or(function.constant_bits(value)).unwrap_or(0);
                let cell = Cell::defined(bits).poisoned_if(function.is_undefined(value));
                self.constants.extend(pieces(types, ty).iter().map(|piece| cell.truncated(piece.width)));
            }
        }
    }
}
