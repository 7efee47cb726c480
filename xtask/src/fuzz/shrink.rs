//! Making a failing program small while it keeps failing in the same way.

use super::program::{Label, Operand, Program, Terminator};

/// Applies every simplification after which `still_fails` holds, until none is left.
pub fn shrink(program: Program, still_fails: impl Fn(&Program) -> bool) -> Program {
    let mut shrinker = Shrinker { program, still_fails, has_progressed: true };
    while std::mem::take(&mut shrinker.has_progressed) {
        for label in 0..shrinker.program.blocks.len() {
            if shrinker.program.predecessors()[label].is_some() {
                shrinker.simplify_terminator(label);
            }
        }
        for label in (0..shrinker.program.blocks.len()).rev() {
            if shrinker.program.predecessors()[label].is_some() {
                shrinker.simplify_statements(label);
            }
        }
    }
    shrinker.program
}

struct Shrinker<F> {
    program: Program,
    still_fails: F,
    has_progressed: bool,
}

impl<F: Fn(&Program) -> bool> Shrinker<F> {
    fn attempt(&mut self, change: impl FnOnce(&mut Program)) -> bool {
        let mut candidate = self.program.clone();
        change(&mut candidate);
        candidate.remove_unspecified();
        let is_kept = (self.still_fails)(&candidate);
        if is_kept {
            self.program = candidate;
            self.has_progressed = true;
        }
        is_kept
    }

    fn simplify_terminator(&mut self, label: Label) {
        let block = self.program.blocks[label].clone();
        match block.terminator {
            Terminator::Jump(target) if label > 0 && block.statements.is_empty() => {
                self.attempt(|program| {
                    let edges = program.blocks.iter_mut().flat_map(|block| block.terminator.successors_mut());
                    edges.filter(|successor| **successor == label).for_each(|successor| *successor = target);
                });
            }
            Terminator::Branch(..) | Terminator::Switch(..) => {
                let mut forward = block.terminator.successors().iter().filter(|&&target| target > label);
                forward
                    .any(|&target| self.attempt(|program| program.blocks[label].terminator = Terminator::Jump(target)));
            }
            _ => {}
        }
    }

    fn simplify_statements(&mut self, label: Label) {
        for index in (0..self.program.blocks[label].statements.len()).rev() {
            // An accepted change may have removed convergent statements too.
            let Some(statement) = self.program.blocks[label].statements.get(index).cloned() else { continue };
            if self.attempt(|program| drop(program.blocks[label].statements.remove(index))) {
                continue;
            }
            for (position, operand) in statement.operands.iter().enumerate() {
                if let &Operand::Variable(variable) = operand {
                    let constant = Operand::Fixed(self.program.variables[variable].constant(1));
                    self.attempt(|program| program.blocks[label].statements[index].operands[position] = constant);
                }
            }
        }
    }
}
