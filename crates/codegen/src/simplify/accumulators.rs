//! Joins the phis that carry a matrix instruction's result piece by piece into one vector phi.
//!
//! The instruction needs its accumulator in consecutive registers, where a vector phi keeps it without copies.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavelane_ir::{Block, Function, Intrinsic, Opcode, Payload, Type, Value};

use super::combine::{Element, find_element};
use super::graph::{Graph, MAX_SEARCHED_EDGES};

/// A phi can be joined only once the phis that feed it are, and back edges feed it from later blocks.
const ROUNDS: usize = 2;

/// Returns whether any phis were joined.
pub(super) fn join_phis(function: &mut Function, graph: &Graph) -> bool {
    let first_new = function.value_count();
    for &block in (0..ROUNDS).flat_map(|_| graph.dominators.preorder()) {
        if graph.predecessors.of(block).len() > MAX_SEARCHED_EDGES {
            continue;
        }
        let is_accumulator = |vector: Value| match function.opcode(vector) {
            Opcode::Phi => vector.0 as usize >= first_new,
            opcode => opcode == Opcode::Intrinsic(Intrinsic::Matrix),
        };
        let mut groups: FxHashMap<Value, Vec<(u32, Value)>> = FxHashMap::default();
        for &phi in function.phis(block) {
            let mut pieces = function.operands(phi).iter().filter_map(|&input| piece_of(function, input));
            if let Some((vector, first)) = pieces.find(|&(vector, _)| is_accumulator(vector)) {
                groups.entry(vector).or_default().push((first, phi));
            }
        }
        let mut groups: Vec<_> = groups.into_iter().collect();
        groups.sort_unstable();
        let mut joined = Vec::new();
        for (vector, mut pieces) in groups {
            pieces.sort_unstable();
            pieces.dedup_by_key(|&mut (first, _)| first);
            let end = pieces
                .iter()
                .try_fold(0, |next, &(first, phi)| (first == next).then(|| next + function.ty(phi).element_count()));
            if pieces.len() > 1 && end == Some(function.ty(vector).element_count()) {
                joined.push(join(function, graph.predecessors.of(block), vector, &pieces));
            }
        }
        if !joined.is_empty() {
            let mut instructions = std::mem::take(function.instructions_mut(block));
            joined.append(&mut instructions);
            joined.sort_by_key(|&instruction| function.opcode(instruction) != Opcode::Phi);
            *function.instructions_mut(block) = joined;
        }
    }
    function.value_count() > first_new
}

/// The vector of which `value` is one element or a run of them, and where that starts.
fn piece_of(function: &Function, value: Value) -> Option<(Value, u32)> {
    let source_of = |index: u32| {
        let mut element = if function.ty(value).is_vector() {
            find_element(function, value, index.into())
        } else {
            Element::Scalar(value)
        };
        if let Element::Scalar(scalar) = element
            && function.opcode(scalar) == Opcode::ExtractElement
        {
            element =
                find_element(function, function.operand(scalar, 0), function.int_value(function.operand(scalar, 1))?);
        }
        if let Element::Of(vector, position) = element { Some((vector, position as u32)) } else { None }
    };
    let (vector, first) = source_of(0)?;
    (1..function.ty(value).element_count())
        .all(|index| source_of(index) == Some((vector, first + index)))
        .then_some((vector, first))
}

/// Makes the vector phi, which is in no block yet, and turns the `pieces` into extractions from it.
fn join(function: &mut Function, sources: &[Block], like: Value, pieces: &[(u32, Value)]) -> Value {
    let ty = function.ty(like);
    let mut inputs = SmallVec::<[Value; 4]>::new();
    for &source in sources {
        let mut cursor = function.insert_before_terminator(source);
        let mut vector = cursor.function.const_poison(ty);
        for &(first, phi) in pieces {
            let input = cursor.function.phi_value(phi, source).expect("a phi has an entry for each predecessor");
            for index in 0..cursor.function.ty(phi).element_count() {
                let element =
                    if cursor.function.ty(phi).is_vector() { cursor.extract_element(input, index) } else { input };
                vector = cursor.insert_element(vector, element, first + index);
            }
        }
        inputs.push(vector);
    }
    let (payload, origin) = (function.add_targets(sources), function.origin(pieces[0].1));
    let whole = function.create(Opcode::Phi, ty, &inputs, payload, origin);
    for &(first, phi) in pieces {
        if function.ty(phi).is_vector() {
            let mask: SmallVec<[u32; 8]> = (first..first + function.ty(phi).element_count()).collect();
            let payload = function.add_indices(&mask);
            function.rewrite(phi, Opcode::ShuffleVector, &[whole, whole], payload);
        } else {
            let index = function.const_int(Type::I32, first.into());
            function.rewrite(phi, Opcode::ExtractElement, &[whole, index], Payload::None);
        }
    }
    whole
}
