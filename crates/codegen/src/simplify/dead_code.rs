//! Removes the instructions that no side effect depends on, cycles of phis included.

use wavelane_ir::{EntityRef, Function};

pub(crate) fn remove(function: &mut Function) {
    #[derive(Clone, Copy, PartialEq)]
    enum State {
        Unseen,
        /// The backward walk has gone past it without knowing of a use.
        Passed,
        Live,
    }
    let mut states = vec![State::Unseen; function.value_count()];
    let (mut pending, mut dead_count) = (Vec::new(), 0);
    for block in function.blocks().rev() {
        for &instruction in function.instructions(block).iter().rev() {
            if states[instruction.index()] != State::Live && !function.has_side_effects(instruction) {
                states[instruction.index()] = State::Passed;
                dead_count += 1;
                continue;
            }
            states[instruction.index()] = State::Live;
            let mut next = Some(instruction);
            while let Some(user) = next {
                for &operand in function.operands(user) {
                    if std::mem::replace(&mut states[operand.index()], State::Live) == State::Passed {
                        pending.push(operand);
                        dead_count -= 1;
                    }
                }
                next = pending.pop();
            }
        }
    }
    if dead_count > 0 {
        for block in function.blocks() {
            function.instructions_mut(block).retain(|instruction| states[instruction.index()] == State::Live);
        }
    }
}
