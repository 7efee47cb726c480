//! Finds the loads from global memory that nothing in their kernel can have written before them.
//!
//! Such loads may use the scalar cache, and equal ones may be merged. Barriers and the fences around them count for
//! nothing: what another work-item of the kernel writes, this one's code writes too.

use smallvec::SmallVec;
use wavelane_ir::{
    AddressSpace, Function, FunctionFlags, Intrinsic, MemoryFlags, Opcode, ParameterFlags, Payload, Scope, Type, Value,
};

use super::graph::Graph;
use crate::Context;
use crate::analysis::aliasing::{Object, spaces_overlap};

/// More written objects than this count as all memory.
const MAX_OBJECTS: usize = 16;

/// The objects that some code may write, each with the place of the first write.
#[derive(Default)]
struct Writes {
    objects: SmallVec<[(Object, AddressSpace, usize); MAX_OBJECTS]>,
}

impl Writes {
    /// Takes note of an instruction. Places must not decrease from call to call.
    #[inline]
    fn add(&mut self, context: &Context, function: &Function, instruction: Value, place: usize) {
        use Intrinsic::*;
        let pointer = match (function.opcode(instruction), function.payload(instruction)) {
            (Opcode::Load, Payload::Memory(access)) if access.is_plain() => return,
            // Others may have written anything by now.
            (_, Payload::Memory(access)) if access.ordering.acquires() && access.scope > Scope::Workgroup => None,
            (Opcode::Load | Opcode::Store | Opcode::AtomicRmw(_) | Opcode::CmpXchg, _) => {
                function.pointer_operand(instruction)
            }
            (Opcode::Intrinsic(Memcpy | Memmove | Memset), _) => Some(function.operand(instruction, 0)),
            (Opcode::Intrinsic(SBarrier | SBarrierSignal | SBarrierWait), _) => return,
            (Opcode::Intrinsic(intrinsic), _) if intrinsic.writes_memory() => None,
            (Opcode::Call, Payload::Function(callee))
                if context.module.declarations[callee].attributes.flags.contains(FunctionFlags::NO_WRITES) =>
            {
                return;
            }
            (Opcode::Call | Opcode::CallIndirect | Opcode::InlineAsm, _) => None,
            _ => return,
        };
        let (object, space) = pointer
            .filter(|_| self.objects.len() < MAX_OBJECTS)
            .and_then(|pointer| Some((Object::of(context, function, pointer), function.ty(pointer).address_space()?)))
            .unwrap_or((Object::Unknown, AddressSpace::FLAT));
        if !self.objects.iter().any(|known| (known.0, known.1) == (object, space)) {
            self.objects.push((object, space, place));
        }
    }

    /// The place of the first write that may reach `object` in global memory.
    fn first_to(&self, context: &Context, function: &Function, object: Object) -> Option<usize> {
        if let Object::Distinct(base) = object
            && function.opcode(base) == Opcode::Argument
            && context.declaration.signature.parameters[base.0 as usize].flags.contains(ParameterFlags::READ_ONLY)
        {
            return None;
        }
        let reaches = |&&(written, space, _): &&(Object, _, _)| {
            spaces_overlap(space, AddressSpace::GLOBAL) && object.may_overlap(written, function)
        };
        self.objects.iter().find(reaches).map(|&(.., place)| place)
    }
}

pub(super) fn mark_unclobbered_loads(context: &Context, function: &mut Function, graph: &Graph) {
    if !context.declaration.is_kernel() {
        return;
    }
    // All instructions of a stretch of blocks that back edges span share one place.
    let (mut writes, mut loads) = (Writes::default(), Vec::new());
    let (mut place, mut open_edges) = (0, 0);
    for &block in graph.dominators.preorder() {
        place += usize::from(open_edges == 0);
        open_edges +=
            graph.predecessors.of(block).iter().filter(|&&source| graph.dominators.leads_back(source, block)).count();
        for &instruction in function.instructions(block) {
            place += usize::from(open_edges == 0);
            writes.add(context, function, instruction, place);
            if let (Opcode::Load, Some(access)) = (function.opcode(instruction), function.memory_access(instruction))
                && access.is_plain()
                && function.ty(function.operand(instruction, 0)) == Type::GLOBAL_POINTER
            {
                loads.push((instruction, place));
            }
        }
        let mut headers: SmallVec<[_; 2]> =
            function.successors(block).iter().filter(|&&target| graph.dominators.leads_back(block, target)).collect();
        headers.sort_unstable();
        headers.dedup();
        open_edges -= headers.len();
    }
    for (load, place) in loads {
        let flags = match writes.first_to(context, function, Object::of(context, function, function.operand(load, 0))) {
            None => MemoryFlags::NO_CLOBBER | MemoryFlags::INVARIANT,
            Some(first) if first > place => MemoryFlags::NO_CLOBBER,
            Some(_) => continue,
        };
        if let Payload::Memory(access) = &mut function[load].payload {
            access.flags |= flags;
        }
    }
}
