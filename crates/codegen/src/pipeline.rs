//! The stages that one function goes through, in order, and the means to print, verify and time them.

use std::fmt::{self, Write};
use std::time::{Duration, Instant};

use wavelane_ir::Error;

use crate::analysis::{Layout, Uniformity};
use crate::{Context, mir, select, wave};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Stage {
    Simplify,
    Legalize,
    Select,
    Wave,
    Schedule,
    Spill,
    Regalloc,
    Finish,
}

impl Stage {
    pub const ALL: [Stage; 8] = [
        Self::Simplify,
        Self::Legalize,
        Self::Select,
        Self::Wave,
        Self::Schedule,
        Self::Spill,
        Self::Regalloc,
        Self::Finish,
    ];

    pub fn name(self) -> &'static str {
        ["simplify", "legalize", "select", "wave", "schedule", "spill", "regalloc", "finish"][self as usize]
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
    /// From legal IR to machine code.
    pub fn generate(
        &mut self,
        ir: &wavelane_ir::Function,
        layout: &Layout,
        uniformity: &Uniformity,
    ) -> Result<mir::Function, Error> {
        let context = self.context;
        let (mut function, uses) = self.timed(Stage::Select, || {
            let mut function = select::run(&context, ir, layout, uniformity)?;
            let uses = mir::remove_dead_code(&mut function);
            Ok((function, uses))
        })?;
        self.inspect(Stage::Select, &function)?;
        self.timed(Stage::Wave, || {
            wave::run(&mut function, layout, &uniformity.routes, &uses, context.declaration.is_kernel())
        });
        self.inspect(Stage::Wave, &function)?;
        Ok(function)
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
        let declaration = self.context.declaration;
        Error::new(
            declaration.line,
            format!(
                "internal error after {} in function `{}`: {problem}",
                stage.name(),
                declaration.name.escape_debug()
            ),
        )
    }
}
