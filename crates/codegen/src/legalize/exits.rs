//! The ways out of a function: none that only say `unreachable`, and one return where a caller waits.

use wavelane_ir::{Block, Function, Opcode, Value};

use crate::simplify::{remove_stale_edges, set_jump};

pub(super) fn is_dead_end(function: &Function, block: Block) -> bool {
    function.opcode(function.terminator(block)) == Opcode::Unreachable
        && function.instructions(block).len() == function.phis(block).len() + 1
}

/// Deletes the conditional edges into blocks that hold only `unreachable`. Returns whether there were any.
pub(crate) fn remove_dead_ends(function: &mut Function) -> bool {
    let mut changed = false;
    for block in function.blocks() {
        if let (Opcode::CondBr, &[if_true, if_false]) =
            (function.opcode(function.terminator(block)), function.successors(block))
        {
            let live = if is_dead_end(function, if_true) { if_false } else { if_true };
            if live == if_false || is_dead_end(function, if_false) {
                set_jump(function, block, live);
                changed = true;
            }
        }
    }
    if changed {
        remove_stale_edges(function);
    }
    changed
}

pub(super) fn merge_returns(function: &mut Function) {
    let returning: Vec<Block> =
        function.blocks().filter(|&block| function.opcode(function.terminator(block)) == Opcode::Ret).collect();
    let [.., _, last] = returning[..] else { return };
    let result_of = |&block: &Block| Some((block, *function.operands(function.terminator(block)).first()?));
    let results: Vec<(Block, Value)> = returning.iter().filter_map(result_of).collect();
    let exit = function.add_block();
    let mut cursor = function.append_to(exit, function.origin(function.terminator(last)));
    let result = results.first().map(|&(_, value)| cursor.phi(cursor.function.ty(value), &results));
    cursor.ret(result);
    returning.into_iter().for_each(|block| set_jump(function, block, exit));
}
