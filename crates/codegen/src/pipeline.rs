//! The stages that one function goes through, in order, and the means to print, verify and time them.

use std::fmt::{self, Write};
use std::time::{Duration, Instant};

use wavelane_ir::{Error, Value};

use crate::analysis::{Layout, Uniformity};
use crate::finish::Code;
use crate::frame::Frame;
use crate::regalloc::Allocation;
use crate::{Context, lower, mir, regalloc, schedule, select, wave};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Stage {
    Simplify,
    Legalize,
    Select,
    Wave,
    Schedule,
    Regalloc,
    Finish,
}

impl Stage {
    pub const ALL: [Stage; 7] =
        [Self::Simplify, Self::Legalize, Self::Select, Self::Wave, Self::Schedule, Self::Regalloc, Self::Finish];

    pub fn name(self) -> &'static str {
        ["simplify", "legalize", "select", "wave", "schedule", "regalloc", "finish"][self as usize]
    }
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Checks the code after each stage, and reports a broken invariant as an error.
    pub verify: bool,
    pub print_after: Vec<Stage>,
    pub time_passes: bool,
    /// Register limits below the GPU's, which force spills.
    pub max_vgprs: Option<u32>,
    pub max_sgprs: Option<u32>,
}

/// What the stages printed and how long they took.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    pub dumps: String,
    /// Parallel to [`Stage::ALL`].
    pub timings: [Duration; Stage::ALL.len()],
}

impl Trace {
    pub(crate) fn append(&mut self, other: &Trace) {
        self.dumps.push_str(&other.dumps);
        self.timings.iter_mut().zip(other.timings).for_each(|(total, time)| *total += time);
    }
}

/// One function's trip through the stages.
pub(crate) struct Pipeline<'a> {
    pub context: Context<'a>,
    pub options: &'a Options,
    pub trace: &'a mut Trace,
}

impl Pipeline<'_> {
    /// From legal IR to instructions on real registers, which are appended to `code`.
    pub fn generate(
        &mut self,
        ir: &wavelane_ir::Function,
        layout: &Layout,
        uniformity: &Uniformity,
        code: &mut Code,
    ) -> Result<(mir::Function, Allocation), Error> {
        let context = self.context;
        let (mut function, uses) = self.timed(Stage::Select, || {
            let mut function = select::run(&context, ir, layout, uniformity)?;
            let uses = mir::remove_dead_code(&mut function);
            Ok((function, uses))
        })?;
        self.inspect(Stage::Select, &function)?;

        let is_kernel = context.declaration.is_kernel();
        self.timed(Stage::Wave, || wave::run(&mut function, layout, &uniformity.routes, &uses, is_kernel));
        self.inspect(Stage::Wave, &function)?;

        let limits = regalloc::Limits::new(&context, self.options, function.reserved_sgprs);
        let graph = self.timed(Stage::Regalloc, || regalloc::Graph::new(&function));
        self.timed(Stage::Schedule, || schedule::run(&mut function, &graph, &limits));
        self.inspect(Stage::Schedule, &function)?;

        let allocation = self
            .timed(Stage::Regalloc, || regalloc::run(&mut function, &graph, &limits))
            .map_err(|shortage| self.error(shortage))?;
        self.print(Stage::Regalloc, allocation.display(&function));
        if self.options.verify {
            regalloc::check(&function, &allocation).map_err(|problem| self.internal_error(Stage::Regalloc, problem))?;
        }

        let locate = |origin| if origin == mir::Inst::NO_ORIGIN { 0 } else { ir.origin(Value(origin)).location.0 };
        self.timed(Stage::Finish, || {
            lower::run(&function, &allocation, &Frame::new(&function, &allocation), locate, code)
        });
        Ok((function, allocation))
    }

    pub fn timed<T>(&mut self, stage: Stage, run: impl FnOnce() -> T) -> T {
        let start = self.options.time_passes.then(Instant::now);
        let result = run();
        self.trace.timings[stage as usize] += start.map_or(Duration::ZERO, |start| start.elapsed());
        result
    }

    pub fn print(&mut self, stage: Stage, code: impl fmt::Display) {
        if self.options.print_after.contains(&stage) {
            let name = self.context.declaration.name.escape_debug();
            writeln!(self.trace.dumps, "; {name} after {}\n{code}", stage.name()).expect("writing to a string");
        }
    }

    fn inspect(&mut self, stage: Stage, function: &mir::Function) -> Result<(), Error> {
        self.print(stage, function);
        if self.options.verify {
            mir::verify(function).map_err(|problem| self.internal_error(stage, problem))
        } else {
            Ok(())
        }
    }

    pub fn internal_error(&self, stage: Stage, problem: impl fmt::Display) -> Error {
        self.error(format_args!("internal error after {}: {problem}", stage.name()))
    }

    fn error(&self, message: impl fmt::Display) -> Error {
        let declaration = self.context.declaration;
        Error::new(declaration.line, format!("in function `{}`: {message}", declaration.name.escape_debug()))
    }
}
