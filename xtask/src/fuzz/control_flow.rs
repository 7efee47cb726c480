//! Generating the graph: nested ifs, loops and switches as front ends write them, and jumps that break the nesting.
//!
//! Every program ends. An edge to an earlier block counts how often it is taken, up to a small limit, and only a block
//! before its target resets the count.

use super::generator::{Feature, Generator, Spread};
use super::program::{BOOL, Label, Operand, Statement, Terminator, Variable, WORD};

/// Where a block may go, apart from the next one.
#[derive(Clone, Copy)]
enum Exit {
    /// Only to the next block.
    None,
    Return,
    Jump(Label),
    Branch(Label),
    /// To any of the blocks after it, up to this one.
    Switch(Label),
}

/// The `continue` and `break` targets of the innermost loop.
type Enclosing = Option<[Label; 2]>;

impl Generator {
    pub fn control_flow(&mut self) {
        let largest = if self.one_in(16) { 40 } else { 12 };
        let count = self.random.usize(2..=largest);
        let mut exits = vec![Exit::None; count];
        self.nest(&mut exits, 0, count - 1, None);
        if self.has(Feature::Gotos) {
            for _ in 0..self.random.usize(1..=count) {
                exits[self.random.usize(..count - 1)] = Exit::Branch(self.random.usize(1..count));
            }
        }
        exits[count - 1] = Exit::Return;

        let density = self.random.usize(1..6);
        for (label, &exit) in exits.iter().enumerate() {
            if label > 0 {
                self.start_block();
            }
            for _ in 0..self.random.usize(..=density) {
                self.statement();
            }
            if !self.one_in(3) {
                // The first variable records the lane's path.
                let template = format!("$t = mul i32 $0, 3\n$r = add i32 $t, {label}");
                self.emit(self.data[0].0, template, &[Operand::Variable(self.data[0].0)]);
            }
            self.program.blocks[label].terminator = self.terminator(label, exit, count);
        }
        self.add_unreachable_defaults();
        let is_shuffled = self.one_in(2);
        for block in self.program.blocks.iter_mut().filter(|_| is_shuffled) {
            block.position = self.random.u32(..);
        }
    }

    /// Chooses the exits of the blocks from `first` up to `end`, where control arrives afterwards.
    fn nest(&mut self, exits: &mut [Exit], first: Label, end: Label, enclosing: Enclosing) {
        if first >= end {
            return;
        }
        let join = self.random.usize(first + 1..=end);
        let size = join - first;
        match (self.random.u8(..10), enclosing) {
            (0..=1, _) if size >= 2 => {
                exits[first] = Exit::Branch(join);
                self.nest(exits, first + 1, join, enclosing);
            }
            (2..=3, _) if size >= 3 => {
                let otherwise = self.random.usize(first + 2..join);
                exits[first] = Exit::Branch(otherwise);
                self.nest(exits, first + 1, otherwise - 1, enclosing);
                exits[otherwise - 1] = match (self.random.u8(..8), enclosing) {
                    (0, _) => Exit::Return,
                    (1..=3, Some(targets)) => Exit::Jump(self.pick(&targets)),
                    _ => Exit::Jump(join),
                };
                self.nest(exits, otherwise, join, enclosing);
            }
            (4..=6, _) if first > 0 => {
                self.nest(exits, first, join - 1, Some([join - 1, join]));
                exits[join - 1] = Exit::Branch(first);
            }
            (7, _) if size >= 3 && self.has(Feature::Switches) => {
                exits[first] = Exit::Switch(join);
                exits[first + 1..join].fill_with(|| self.pick(&[Exit::None, Exit::Jump(join), Exit::Jump(join)]));
            }
            (8..=9, Some(targets)) => {
                exits[first] = Exit::Branch(self.pick(&targets));
                self.nest(exits, first + 1, join, enclosing);
            }
            _ if self.one_in(8) => self.nest(exits, first + 1, join, enclosing),
            _ => return self.nest(exits, first, end, enclosing),
        }
        self.nest(exits, join, end, enclosing);
    }

    fn terminator(&mut self, label: Label, exit: Exit, count: usize) -> Terminator {
        let spread = self.spread();
        match exit {
            Exit::None => Terminator::Jump(label + 1),
            Exit::Jump(target) => Terminator::Jump(target),
            Exit::Return => {
                if label == count - 1 || !self.one_in(3) {
                    self.store_results();
                }
                Terminator::Return
            }
            Exit::Branch(target) if target <= label => self.back_edge(target, label + 1, spread),
            Exit::Branch(target) => {
                let targets = if self.one_in(2) { [target, label + 1] } else { [label + 1, target] };
                Terminator::Branch(self.condition(spread), targets)
            }
            Exit::Switch(last) => {
                let (selector, value) = (self.variable(WORD), self.value(WORD, spread));
                let mask = self.pick(&[3, 7]);
                self.emit(selector, format!("$r = and i32 $0, {mask}"), &[value]);
                let targets = (0..self.random.usize(2..=mask + 2)).map(|_| self.random.usize(label + 1..=last));
                Terminator::Switch(selector, targets.collect())
            }
        }
    }

    /// Gives some switches that have a case for every value a default that is `unreachable`.
    fn add_unreachable_defaults(&mut self) {
        for label in 0..self.program.blocks.len() {
            let unreachable = self.program.blocks.len();
            if let Terminator::Switch(_, targets) = &mut self.program.blocks[label].terminator
                && targets.len() > 8
            {
                targets[0] = unreachable;
                self.start_block();
                self.program.blocks[unreachable].terminator = Terminator::Unreachable;
            }
        }
    }

    /// A boolean that is true about half of the time.
    fn condition(&mut self, spread: Spread) -> Variable {
        if let Some((Operand::Variable(variable), _)) =
            self.find(spread, |kind| kind == BOOL).filter(|_| self.one_in(2))
        {
            return variable;
        }
        let condition = self.variable(BOOL);
        if self.has(Feature::CrossLane) && spread == Spread::Uniform && self.one_in(2) {
            self.vote(condition);
        } else if self.one_in(3) {
            self.assign(condition, spread);
        } else {
            let (value, bit) = (self.value(WORD, spread), 1 << self.random.u32(..6));
            let predicate = self.pick(&["eq", "ne"]);
            self.emit(condition, format!("$t = and i32 $0, {bit}\n$r = icmp {predicate} i32 $t, 0"), &[value]);
        }
        condition
    }

    fn back_edge(&mut self, header: Label, next: Label, spread: Spread) -> Terminator {
        let counter = self.variable(WORD);
        if !self.one_in(3) {
            let template = "$r = add i32 0, 0".to_owned();
            let reset = Statement { target: Some(counter), template, operands: Vec::new(), is_convergent: false };
            self.program.blocks[header - 1].statements.push(reset);
        }
        let limit = self.value(WORD, spread);
        let operands = [Operand::Variable(counter), limit];
        let mut goes_back = self.compute(BOOL, "$t = and i32 $1, 3\n$r = icmp ult i32 $0, $t", &operands);
        self.emit(counter, "$r = add i32 $0, 1", &operands[..1]);
        // Reading a counter after its loop is the classic case of temporal divergence.
        self.counters.push(counter);
        if self.one_in(3) {
            let also = Operand::Variable(self.condition(spread));
            let template = self.pick(&["$r = and i1 $0, $1", "$r = select i1 $0, i1 $1, i1 false"]);
            goes_back = self.compute(BOOL, template, &[goes_back, also]);
        }
        let mut targets = [header, next];
        if self.one_in(2) {
            goes_back = self.compute(BOOL, "$r = xor i1 $0, true", &[goes_back]);
            targets.reverse();
        }
        let Operand::Variable(condition) = goes_back else { unreachable!("`compute` gives variables") };
        Terminator::Branch(condition, targets)
    }
}
