//! Writing a program as LLVM IR, with a phi only where different definitions of a live variable meet.

use std::fmt::{self, Write};

use super::program::{Label, MAX_LANES, Operand, Program, SLOTS, Terminator, Variable};

/// What templates may call to exercise the calling convention: a divergent loop behind a call that stays one.
const CALLEE: &str = "
define internal i32 @callee(i32 %x, i32 %y) noinline {
entry:
  %limit = and i32 %y, 3
  br label %loop
loop:
  %count = phi i32 [ 0, %entry ], [ %next, %loop ]
  %value = phi i32 [ %x, %entry ], [ %mixed, %loop ]
  %scaled = mul i32 %value, 5
  %mixed = xor i32 %scaled, %y
  %next = add i32 %count, 1
  %again = icmp ult i32 %count, %limit
  br i1 %again, label %loop, label %done
done:
  ret i32 %mixed
}
";

/// Where a variable's value comes from.
#[derive(Clone, Copy, PartialEq)]
enum Definition {
    Initial,
    Statement(Label, usize),
    Phi(Label),
}

struct Printer<'a> {
    program: &'a Program,
    predecessors: Vec<Option<Vec<Label>>>,
    /// By block and variable; `None` where the variable is dead.
    on_entry: Vec<Vec<Option<Definition>>>,
    last_assignments: Vec<Vec<Option<Definition>>>,
}

impl fmt::Display for Program {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let printer = Printer::new(self);
        let mut order: Vec<_> = (0..self.blocks.len()).filter(|&block| printer.predecessors[block].is_some()).collect();
        order[1..].sort_by_key(|&block| self.blocks[block].position);
        let mut body = String::new();
        order.into_iter().try_for_each(|block| printer.block(block, &mut body))?;

        writeln!(out, "{}", self.directives)?;
        if body.contains("@lds") {
            writeln!(out, "@lds = internal addrspace(3) global [{MAX_LANES} x [{SLOTS} x i64]] poison, align 16\n")?;
        }
        let buffers = "ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, ptr addrspace(1) noalias %shared";
        writeln!(out, "define amdgpu_kernel void @fuzz({buffers}, i32 %a, i32 %b, i64 %c) #0 {{\nb0:")?;
        writeln!(out, "  %id = call i32 @llvm.amdgcn.workitem.id.x()")?;
        writeln!(out, "  %global = getelementptr [{SLOTS} x i64], ptr addrspace(1) %out, i32 %id")?;
        if body.contains("%private") {
            writeln!(out, "  %private = alloca [{SLOTS} x i64], align 16, addrspace(5)")?;
            writeln!(out, "  store <{SLOTS} x i64> splat (i64 7), ptr addrspace(5) %private, align 16")?;
        }
        writeln!(out, "{body}}}\n\nattributes #0 = {{ \"amdgpu-flat-work-group-size\"=\"1,{MAX_LANES}\" }}")?;
        out.write_str(if body.contains("@callee") { CALLEE } else { "" })
    }
}

impl<'a> Printer<'a> {
    fn new(program: &'a Program) -> Self {
        let nothing = vec![vec![None; program.variables.len()]; program.blocks.len()];
        let predecessors = program.predecessors();
        let mut printer = Self { program, predecessors, on_entry: nothing.clone(), last_assignments: nothing };
        printer.place_phis_for_live_variables();
        while printer.remove_redundant_phis() {}
        printer
    }

    fn place_phis_for_live_variables(&mut self) {
        let mut live = Vec::new();
        for (label, block) in
            self.program.blocks.iter().enumerate().filter(|(label, _)| self.predecessors[*label].is_some())
        {
            let assignments = &mut self.last_assignments[label];
            for (index, statement) in block.statements.iter().enumerate() {
                live.extend(statement.operands.iter().filter_map(|operand| match *operand {
                    Operand::Variable(variable) if assignments[variable].is_none() => Some((label, variable)),
                    _ => None,
                }));
                if let Some(target) = statement.target {
                    assignments[target] = Some(Definition::Statement(label, index));
                }
            }
            live.extend(
                block.terminator.condition().filter(|&read| assignments[read].is_none()).map(|read| (label, read)),
            );
        }
        while let Some((label, variable)) = live.pop() {
            let definition = if label == 0 { Definition::Initial } else { Definition::Phi(label) };
            if self.on_entry[label][variable].replace(definition).is_none() {
                let predecessors = self.predecessors[label].iter().flatten();
                live.extend(
                    predecessors
                        .filter(|&&from| self.last_assignments[from][variable].is_none())
                        .map(|&from| (from, variable)),
                );
            }
        }
    }

    fn remove_redundant_phis(&mut self) -> bool {
        let mut has_removed = false;
        for label in 1..self.on_entry.len() {
            let phi = Some(Definition::Phi(label));
            for variable in 0..self.program.variables.len() {
                if self.on_entry[label][variable] != phi {
                    continue;
                }
                let incoming = self.predecessors[label].iter().flatten().map(|&from| self.on_exit(from, variable));
                let mut incoming = incoming.filter(|&definition| definition != phi);
                let only = incoming.next().flatten();
                if incoming.all(|other| other == only) {
                    let users = self.on_entry.iter_mut().map(|definitions| &mut definitions[variable]);
                    users.filter(|definition| **definition == phi).for_each(|definition| *definition = only);
                    has_removed = true;
                }
            }
        }
        has_removed
    }

    fn on_exit(&self, label: Label, variable: Variable) -> Option<Definition> {
        self.last_assignments[label][variable].or(self.on_entry[label][variable])
    }

    fn value(&self, variable: Variable, definition: Option<Definition>) -> impl fmt::Display {
        let kind = self.program.variables[variable];
        fmt::from_fn(move |out| match definition.expect("a variable that is read is live") {
            Definition::Initial => out.write_str(&kind.constant(0)),
            Definition::Statement(label, index) => write!(out, "%r{label}.{index}"),
            Definition::Phi(label) => write!(out, "%phi{label}.{variable}"),
        })
    }

    fn block(&self, label: Label, out: &mut String) -> fmt::Result {
        if label != 0 {
            writeln!(out, "b{label}:")?;
        }
        let mut current = self.on_entry[label].clone();
        for (variable, kind) in self.program.variables.iter().enumerate() {
            if current[variable] == Some(Definition::Phi(label)) {
                write!(out, "  {} = phi {kind}", self.value(variable, current[variable]))?;
                for (index, &from) in self.predecessors[label].iter().flatten().enumerate() {
                    let separator = if index == 0 { "" } else { "," };
                    write!(out, "{separator} [ {}, %b{from} ]", self.value(variable, self.on_exit(from, variable)))?;
                }
                out.push('\n');
            }
        }
        let block = &self.program.blocks[label];
        for (index, statement) in block.statements.iter().enumerate() {
            for line in statement.template.lines() {
                let mut pieces = line.trim_start().split('$');
                write!(out, "  {}", pieces.next().unwrap_or_default())?;
                for (name, rest) in pieces.map(|piece| piece.split_at(1)) {
                    match name.parse().map(|number: usize| &statement.operands[number]) {
                        Ok(&Operand::Variable(variable)) => {
                            write!(out, "{}{rest}", self.value(variable, current[variable]))?
                        }
                        Ok(Operand::Fixed(text)) => write!(out, "{text}{rest}")?,
                        Err(_) => write!(out, "%{name}{label}.{index}{rest}")?,
                    }
                }
                out.push('\n');
            }
            if let Some(target) = statement.target {
                current[target] = Some(Definition::Statement(label, index));
            }
        }
        match block.terminator {
            Terminator::Return => writeln!(out, "  ret void"),
            Terminator::Unreachable => writeln!(out, "  unreachable"),
            Terminator::Jump(target) => writeln!(out, "  br label %b{target}"),
            Terminator::Branch(condition, [taken, other]) => {
                writeln!(out, "  br i1 {}, label %b{taken}, label %b{other}", self.value(condition, current[condition]))
            }
            Terminator::Switch(selector, ref targets) => {
                write!(out, "  switch i32 {}, label %b{} [", self.value(selector, current[selector]), targets[0])?;
                for (case, target) in targets[1..].iter().enumerate() {
                    write!(out, " i32 {case}, label %b{target}")?;
                }
                writeln!(out, " ]")
            }
        }
    }
}
