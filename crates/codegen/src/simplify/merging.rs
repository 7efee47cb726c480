//! Merges loads, and stores, of adjacent bytes within a block into vector accesses.
//!
//! A merged load stands where the first of its loads was, and a merged store where the last of its stores was.

use smallvec::SmallVec;
use wavelane_ir::{AddressSpace, Align, Cursor, EntityRef, Flags, Function, MemoryAccess, Opcode, Symbol, Type, Value};

use super::rebuild::{assemble, expand_each, take_apart};
use crate::Context;
use crate::analysis::aliasing::{Effect, Location, accessed_type, reads_unchanged_memory, split_constant_offset};
use crate::analysis::{Bounds, DivergenceEstimate};

/// The bytes in the widest vector and scalar accesses.
const MAX_BYTES: i64 = 16;
const MAX_SCALAR_BYTES: i64 = 64;
/// Each access is compared with this many groups, each of at most this many accesses.
const MAX_GROUPS: usize = 12;
const MAX_MEMBERS: usize = 128;
/// How many pointer additions are followed back to a variable.
const MAX_STEPS: usize = 4;

#[derive(Clone, Copy)]
struct Member {
    instruction: Value,
    /// Counts the function's accesses in order.
    position: u32,
    offset: i64,
    size: u32,
    access: MemoryAccess,
}

/// Accesses of one kind from one base, which may all be brought together.
struct Group {
    is_store: bool,
    is_unchanging: bool,
    /// That of the first member.
    location: Location,
    members: SmallVec<[Member; 4]>,
}

/// Adjacent accesses, in the order of their addresses.
struct Run {
    /// The member in whose place the merged access goes.
    leader: Member,
    members: SmallVec<[Member; 4]>,
    unit: Type,
    access: MemoryAccess,
}

/// Returns whether any accesses were merged.
pub(super) fn merge_accesses(context: &Context, function: &mut Function, estimate: &DivergenceEstimate) -> bool {
    let mut finder = Finder {
        context,
        function,
        estimate,
        bounds: Bounds::new(context, function),
        groups: Vec::new(),
        runs: Vec::new(),
    };
    let mut position = 0;
    for block in function.blocks() {
        for &instruction in function.instructions(block) {
            position += 1;
            match Effect::of(context, function, instruction) {
                Effect::None => {}
                Effect::Reads(location) => finder.add(instruction, position, location, false),
                Effect::Writes(location) => finder.add(instruction, position, location, true),
                Effect::Unknown => finder.close(|_| true),
            }
        }
        finder.close(|_| true);
    }
    let runs = finder.runs;
    if runs.is_empty() {
        return false;
    }
    let mut run_of = vec![None; function.value_count()];
    for (number, run) in (0u32..).zip(&runs) {
        run.members.iter().for_each(|member| run_of[member.instruction.index()] = Some(number));
    }
    let mut loaded = vec![None; runs.len()];
    expand_each(function, |cursor, instruction| {
        let number = run_of[instruction.index()]? as usize;
        Some(runs[number].replace(cursor, instruction, &mut loaded[number]))
    });
    true
}

struct Finder<'a> {
    context: &'a Context<'a>,
    function: &'a Function,
    estimate: &'a DivergenceEstimate,
    bounds: Bounds<'a>,
    groups: Vec<Group>,
    runs: Vec<Run>,
}

impl Finder<'_> {
    fn add(&mut self, instruction: Value, position: u32, location: Location, is_store: bool) {
        let function = self.function;
        let is_unchanging = reads_unchanged_memory(function, instruction);
        self.close(|group| match (group.is_store, is_store) {
            _ if group.members.len() == MAX_MEMBERS => true,
            (false, false) => false,
            // A later load may be at any offset.
            (false, true) => {
                !group.is_unchanging
                    && (group.location.base == location.base || group.location.may_overlap(&location, function))
            }
            (true, _) if group.location.base == location.base => group.members.iter().any(|member| {
                member.offset < location.end() && location.offset < member.offset + i64::from(member.size)
            }),
            (true, _) => !is_unchanging && group.location.may_overlap(&location, function),
        });
        let ty = accessed_type(function, instruction);
        let fills_bytes =
            matches!(ty.element_bits(), 8 | 16 | 32 | 64) && matches!(location.size, 1 | 2 | 4 | 8 | 12 | 16 | 32);
        let Some(access) =
            function.memory_access(instruction).filter(|_| fills_bytes && location.space <= AddressSpace::PRIVATE)
        else {
            return;
        };
        let member = Member { instruction, position, offset: location.offset, size: location.size, access };
        let key = (location.base, is_store, is_unchanging);
        match self.groups.iter_mut().find(|group| (group.location.base, group.is_store, group.is_unchanging) == key) {
            Some(group) => group.members.push(member),
            None => {
                if self.groups.len() == MAX_GROUPS {
                    let oldest = self.groups.remove(0);
                    self.find_runs(oldest);
                }
                self.groups.push(Group { is_store, is_unchanging, location, members: SmallVec::from_slice(&[member]) });
            }
        }
    }

    fn close(&mut self, must_close: impl Fn(&Group) -> bool) {
        while let Some(index) = self.groups.iter().position(&must_close) {
            let group = self.groups.remove(index);
            self.find_runs(group);
        }
    }

    /// The alignment of a variable's address plus 32-bit offsets. LDS has faster instructions for aligned accesses.
    fn alignment_of(&mut self, mut pointer: Value) -> Align {
        let mut offset_bits = 0;
        for _ in 0..MAX_STEPS {
            if let (Opcode::PtrAdd, &[base, offset]) = (self.function.opcode(pointer), self.function.operands(pointer))
            {
                offset_bits |= self.bounds.of(self.function, offset).bits;
                pointer = base;
            }
        }
        match self.function.symbol(pointer) {
            Some(Symbol::Variable(id)) => self.context.module.globals[id].align.at_offset(offset_bits.into()),
            _ => Align::ONE,
        }
    }

    fn find_runs(&mut self, mut group: Group) {
        if group.members.len() < 2 {
            return;
        }
        let is_scalar = group.is_unchanging && !self.estimate.is_divergent(group.location.base);
        let limit = if is_scalar { MAX_SCALAR_BYTES } else { MAX_BYTES };
        let may_be_unaligned =
            !is_scalar && group.location.space == AddressSpace::GLOBAL && self.context.target.has_global_instructions();
        let base_align = self.alignment_of(group.location.base);
        group.members.sort_unstable_by_key(|member| (member.offset, member.position));
        let mut rest = &group.members[..];
        while let [first, _, ..] = rest {
            let follows = |pair: &[Member]| {
                pair[0].offset + i64::from(pair[0].size) == pair[1].offset && pair[0].size.min(4) == pair[1].size.min(4)
            };
            let bytes_of = |count: usize| rest[count - 1].offset + i64::from(rest[count - 1].size) - first.offset;
            let adjacent = 1 + rest.windows(2).take(limit as usize).take_while(|pair| follows(pair)).count();
            let is_whole =
                |bytes: i64| bytes <= limit && (bytes == 12 && !is_scalar || bytes >= 4 && bytes.count_ones() == 1);
            let count = (2..=adjacent).rev().find(|&count| is_whole(bytes_of(count))).unwrap_or(1);
            let members = &rest[..count];
            let known =
                members.iter().map(|member| member.access.align.at_offset((member.offset - first.offset) as u64));
            let align = known.fold(base_align.at_offset(first.offset as u64), Align::max);
            if count == 1 || (align.bytes() < 4 && !may_be_unaligned) {
                rest = &rest[1..];
                continue;
            }
            let by_position = members
                .iter()
                .copied()
                .max_by_key(|member| if group.is_store { member.position } else { !member.position });
            let flags = members.iter().fold(first.access.flags, |flags, member| flags & member.access.flags);
            self.runs.push(Run {
                leader: by_position.unwrap_or(*first),
                members: members.into(),
                unit: unit_type(self.function, members),
                access: MemoryAccess { flags, ..MemoryAccess::plain(align) },
            });
            rest = &rest[count..];
        }
    }
}

/// The element type that the members share, or else an integer that divides them all.
fn unit_type(function: &Function, members: &[Member]) -> Type {
    let element_of = |member: &Member| accessed_type(function, member.instruction).element();
    let first = element_of(&members[0]);
    if members.iter().all(|member| element_of(member) == first) { first } else { Type::int(8 * members[0].size.min(4)) }
}

impl Run {
    fn units(&self, bytes: i64) -> u32 {
        8 * bytes as u32 / self.unit.bits()
    }

    /// Emits what stands for one member. `loaded` keeps the merged load for the later ones.
    fn replace(&self, cursor: &mut Cursor, instruction: Value, loaded: &mut Option<Value>) -> Option<Value> {
        let start = self.members[0].offset;
        let ty = Type::vector(self.unit, self.units(self.members.iter().map(|member| i64::from(member.size)).sum()));
        if instruction == self.leader.instruction {
            let pointer = self.start_pointer(cursor)?;
            if cursor.function.opcode(instruction) == Opcode::Store {
                let mut vector = cursor.function.const_poison(ty);
                for member in &self.members {
                    let (value, first) =
                        (cursor.function.operand(member.instruction, 0), self.units(member.offset - start));
                    take_apart(cursor, value, self.unit, self.units(member.size.into()), |cursor, index, part| {
                        vector = cursor.insert_element(vector, part, first + index);
                    });
                }
                cursor.store(vector, pointer, self.access);
            } else {
                *loaded = Some(cursor.load(ty, pointer, self.access));
            }
        }
        let (vector, member) = ((*loaded)?, self.members.iter().find(|member| member.instruction == instruction)?);
        let (first, count) = (self.units(member.offset - start), self.units(member.size.into()));
        Some(assemble(cursor, cursor.function.ty(instruction), self.unit, count, |cursor, index| {
            cursor.extract_element(vector, first + index)
        }))
    }

    /// The first member's address, from what is at hand where the leader stands.
    fn start_pointer(&self, cursor: &mut Cursor) -> Option<Value> {
        let first = self.members[0];
        let pointer = cursor.function.pointer_operand(first.instruction)?;
        if first.position <= self.leader.position {
            return Some(pointer);
        }
        let (base, offset) = split_constant_offset(cursor.function, pointer);
        let is_direct = cursor.function.operands(pointer).first() == Some(&base);
        let flags = if is_direct { cursor.function.flags(pointer) } else { Flags::empty() };
        Some(cursor.ptr_add_immediate(base, offset, flags))
    }
}
