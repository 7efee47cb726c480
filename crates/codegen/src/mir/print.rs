//! Prints machine IR for `--print-after` and for messages.

use std::fmt::{self, Display, Formatter};

use wavelane_isa::{Form, Modifiers, OpFlags};

use super::{File, Function, Inst, LaneBool, Opcode, Operand, Run};

impl Display for Run {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let file = match self.file() {
            File::Scalar => 's',
            File::Vector => 'v',
            File::Accumulator => 'a',
            File::WholeWave => 'w',
        };
        match self.count() {
            1 => write!(f, "%{file}{}", self.first()),
            _ => write!(f, "%{file}[{}:{}]", self.first(), self.dwords().end - 1),
        }
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Operand::None => f.write_str("off"),
            Operand::Run(run) => run.fmt(f),
            Operand::Const(constant) if (-16..=64).contains(&(constant.bits() as i64)) => {
                (constant.bits() as i64).fmt(f)
            }
            Operand::Const(constant) => write!(f, "{:#x}", constant.bits()),
            Operand::Reg(range) => range.fmt(f),
            Operand::Undef => f.write_str("undef"),
            Operand::Fixup(index) => write!(f, "fixup{index}"),
        }
    }
}

fn write_list(f: &mut Formatter, operands: &[Operand]) -> Result<bool, fmt::Error> {
    let count = operands.iter().rposition(|operand| *operand != Operand::None).map_or(0, |last| last + 1);
    for (index, operand) in operands[..count].iter().enumerate() {
        write!(f, "{} {operand}", if index == 0 { "" } else { "," })?;
    }
    Ok(count > 0)
}

impl Display for Inst {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if write_list(f, &self.defs)? {
            f.write_str(" =")?;
        }
        match self.opcode {
            Opcode::Machine(op) => write!(f, " {}", op.name())?,
            pseudo => write!(f, " {}", format!("{pseudo:?}").to_uppercase())?,
        }
        write_list(f, &self.srcs)?;
        let mods = self.mods;
        if matches!(self.opcode, Opcode::Diverge | Opcode::Contribute) {
            let lanes = LaneBool::of_inst(self);
            write!(f, " ({:?}{})", lanes.kind, if lanes.negated { ", negated" } else { "" })?;
            return if self.opcode == Opcode::Contribute { write!(f, " to block{}", mods.offset) } else { Ok(()) };
        }
        if self.is(OpFlags::BRANCH) {
            return write!(f, " block{}", mods.offset);
        }
        if self.form != Form::Auto {
            write!(f, " {:?}", self.form)?;
        }
        let plain = self.op().map_or(Modifiers::default(), Modifiers::plain);
        let fields = [
            ("offset", mods.offset),
            ("neg", mods.neg.into()),
            ("abs", mods.abs.into()),
            ("op_sel", mods.op_sel.into()),
            ("op_sel_hi_cleared", (mods.op_sel_hi ^ plain.op_sel_hi).into()),
            ("clamp", mods.clamp.into()),
            ("omod", mods.omod as i32),
            ("cache", mods.cache.bits().into()),
            ("flags", mods.flags.bits().into()),
        ];
        fields.iter().filter(|field| field.1 != 0).try_for_each(|(name, value)| write!(f, " {name}:{value}"))
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for (run, first) in &self.fixed {
            writeln!(f, "; {run} is at {}", Operand::from(*first))?;
        }
        for (index, block) in self.blocks.iter().enumerate() {
            write!(f, "block{index}:")?;
            for (name, successors) in [("thread", &block.thread_successors), ("wave", &block.wave_successors)] {
                if !successors.is_empty() {
                    write!(f, "  ; {name} -> {successors:?}")?;
                }
            }
            writeln!(f)?;
            block.insts.iter().try_for_each(|inst| writeln!(f, "   {inst}"))?;
        }
        Ok(())
    }
}
