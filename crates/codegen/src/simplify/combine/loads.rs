//! Removes loads whose result is known: from a recent load or store in straight-line code, or from a constant's bytes.

use smallvec::SmallVec;
use wavelane_ir::{Function, Initializer, Opcode, Symbol, Type, Value};

use super::Combiner;
use crate::Context;
use crate::analysis::aliasing::{Effect, Location, reads_unchanged_memory, split_constant_offset};

/// Each load and store is compared with all that is remembered.
const CAPACITY: usize = 16;

/// Recently accessed locations, each with the value that it holds.
#[derive(Default)]
pub(super) struct KnownMemory {
    contents: SmallVec<[(Location, Value); CAPACITY]>,
    /// The entry to be overwritten when there is no room.
    victim: usize,
}

impl KnownMemory {
    pub fn forget_all(&mut self) {
        self.contents.clear();
    }

    #[inline]
    pub fn observe(&mut self, context: &Context, function: &Function, instruction: Value) {
        match Effect::of(context, function, instruction) {
            Effect::None => {}
            Effect::Reads(_) if reads_unchanged_memory(function, instruction) => {}
            Effect::Reads(location) => self.remember(location, instruction),
            Effect::Writes(location) => {
                self.contents.retain(|(known, _)| !known.may_overlap(&location, function));
                self.remember(location, function.operand(instruction, 0));
            }
            Effect::Unknown => self.forget_all(),
        }
    }

    fn remember(&mut self, location: Location, value: Value) {
        if self.contents.len() < CAPACITY {
            self.contents.push((location, value));
        } else {
            self.contents[self.victim] = (location, value);
            self.victim = (self.victim + 1) % CAPACITY;
        }
    }
}

impl Combiner<'_> {
    pub(super) fn load(&mut self, load: Value) -> Option<Value> {
        self.function.memory_access(load).filter(|access| access.is_plain())?;
        let (function, ty) = (&*self.function, self.function.ty(load));
        let (base, offset) = split_constant_offset(function, function.operand(load, 0));
        let matches = |(known, value): &&(Location, Value)| {
            (known.base, known.offset) == (base, offset) && function.ty(*value) == ty
        };
        match self.memory.contents.iter().find(matches) {
            Some(&(_, value)) => Some(value),
            None if function.opcode(base) == Opcode::Global => self.constant_contents(base, offset, ty),
            None => None,
        }
    }

    /// The integer or float at `offset` in a constant global variable.
    fn constant_contents(&mut self, address: Value, offset: i64, ty: Type) -> Option<Value> {
        let Symbol::Variable(id) = self.function.symbol(address)? else { return None };
        let global = &self.context.module.globals[id];
        let Initializer::Data { bytes, relocations } = &global.initializer else { return None };
        let is_final = global.is_constant && !global.is_externally_initialized && !global.linkage.is_interposable();
        if !is_final || !relocations.is_empty() || !ty.is_scalar() || ty.bits() > 64 {
            return None;
        }
        let bytes = bytes.get(usize::try_from(offset).ok()?..)?.get(..ty.bits().div_ceil(8) as usize)?;
        self.constant_of_bits(ty, bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
    }
}
