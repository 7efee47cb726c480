//! Inline assembly, which becomes ordinary machine instructions on virtual registers.
//!
//! A lone instruction is scheduled and allocated like any other. Anything more is kept together, with its operands in
//! registers throughout. Either way the last stage adds the waits and hazard fixes that it needs.

mod constraints;
mod template;

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavelane_ir::{Callee, Error, Type, Value};
use wavelane_isa::{Reg, RegRange};

use self::constraints::{Constraint, Constraints};
use self::template::{Shape, Shapes, TemplateInst};
use crate::mir::{DwordFlags, File, Inst, Marks, Opcode, Operand, Run};
use crate::select::{Dwords, Parts, Selector};

/// With at most 32 dwords each, the stand-ins of this many operands can still be numbered.
const MAX_OPERANDS: usize = 256;

/// The same text tends to come many times.
#[derive(Default)]
pub(super) struct Templates(FxHashMap<(String, Shapes), Rc<[TemplateInst]>>);

/// One call, taken apart.
struct Statement {
    constraints: Constraints,
    shapes: Shapes,
    /// Of every operand.
    types: SmallVec<[Type; 6]>,
    insts: Rc<[TemplateInst]>,
    is_ordered: bool,
}

impl Statement {
    /// The registers that it names or clobbers and that the allocator would otherwise hand out.
    fn named_registers(&self, target: wavelane_isa::Target) -> Vec<Reg> {
        let fixed =
            self.shapes.iter().filter_map(|&shape| if let Shape::Fixed(range) = shape { Some(range) } else { None });
        let mut ranges: Vec<RegRange> = fixed.chain(self.constraints.clobbers.iter().copied()).collect();
        for TemplateInst { inst, operands } in self.insts.iter() {
            let own = inst.defs.iter().chain(&inst.srcs).zip(operands).filter(|(_, number)| number.is_none());
            ranges.extend(own.filter_map(|(operand, _)| operand.as_reg()));
            if (inst.info().reads | inst.info().writes).contains(wavelane_isa::Implicit::VCC) {
                ranges.push(target.vcc());
            }
        }
        let mut registers: Vec<Reg> = ranges.into_iter().flat_map(RegRange::iter).collect();
        registers.sort_unstable();
        registers.dedup();
        registers
    }
}

fn is_allocatable(register: Reg) -> bool {
    register <= Reg::VCC_HI || register.is_vector()
}

impl Selector<'_> {
    pub(super) fn select_inline_asm(&mut self, call: Value) -> Result<(), Error> {
        let statement = self
            .read_statement(call)
            .map_err(|problem| self.error(call, format_args!("in inline assembly: {problem}")))?;
        let Statement { constraints, shapes, insts, .. } = &statement;
        let named = statement.named_registers(self.target);
        let is_lone = insts.len() <= 1 && named.is_empty() && !constraints.has_early_clobber;
        let mut inputs: SmallVec<[Dwords; 6]> = SmallVec::from_elem(Dwords::new(), shapes.len());
        for (index, &argument) in (constraints.output_count..).zip(self.ir.operands(call)) {
            let place = if let Shape::Same(output) = shapes[index] { output } else { index };
            inputs[place] = self.operand_dwords(argument, shapes[place]);
        }
        let operands: SmallVec<[Operand; 6]> =
            (0..shapes.len()).map(|index| self.place_operand(&statement, index, &inputs[index], is_lone)).collect();
        let mut held: Vec<Operand> =
            named.iter().map(|&register| self.hold_register(register, shapes, &inputs)).collect();
        held.extend(operands.iter().filter(|_| !is_lone || insts.is_empty()));
        held.retain(|operand| operand.as_run().is_some());

        let marks = match is_lone {
            true if statement.is_ordered
                || insts.iter().any(|inst| {
                    inst.inst.info().accesses_memory() || inst.inst.info().reads.contains(wavelane_isa::Implicit::M0)
                }) =>
            {
                Marks::ORDERED
            }
            true => Marks::empty(),
            false => Marks::BARRIER | Marks::GLUED | Marks::ORDERED,
        };
        for template in insts.iter() {
            self.push_instance(template, &operands, marks);
        }
        held.chunks(4).for_each(|tuples| self.push(Inst::new(Opcode::Keep, &[], tuples).marked(marks)));
        if insts.is_empty() && held.is_empty() && statement.is_ordered {
            self.hold(marks);
        }
        self.define_outputs(call, &statement, &operands);
        Ok(())
    }

    fn read_statement(&mut self, call: Value) -> Result<Statement, String> {
        let (module, ty) = (self.context.module, self.ir.ty(call));
        let Some(Callee::InlineAsm(id)) = self.ir.callee(call) else { return Err("there is no text".to_owned()) };
        let assembly = &module.inline_asm[id];
        let constraints = Constraints::parse(self.target, &assembly.constraints)
            .map_err(|item| format!("the constraint `{}` is not supported", item.escape_debug()))?;
        let mut types: SmallVec<[Type; 6]> = match ty {
            Type::VOID => SmallVec::new(),
            _ if ty.is_aggregate() => (0..module.types.member_count(ty).min(MAX_OPERANDS as u64 + 1))
                .map(|index| module.types.member_type(ty, index))
                .collect(),
            _ => SmallVec::from_elem(ty, 1),
        };
        let output_count = types.len();
        types.extend(self.ir.operands(call).iter().map(|&argument| self.ir.ty(argument)));
        if (output_count, types.len()) != (constraints.output_count, constraints.operands.len()) {
            return Err("the constraints do not match the operands".to_owned());
        }
        if types.len() > MAX_OPERANDS {
            return Err(format!("more than {MAX_OPERANDS} operands are not supported"));
        }
        let mut shapes = Shapes::new();
        for (index, (&constraint, &ty)) in constraints.operands.iter().zip(&types).enumerate() {
            let argument = index.checked_sub(output_count).map(|index| self.ir.operand(call, index));
            let shape = self.shape_of(constraint, ty, argument).filter(|&shape| !matches!(shape, Shape::Same(output) if types[output].bits().div_ceil(32) != ty.bits().div_ceil(32)));
            shapes.push(shape.ok_or_else(|| {
                format!("operand {index}, of type `{}`, does not fit its constraint", module.types.display(ty))
            })?);
        }
        let key = (assembly.text.clone(), shapes.clone());
        let insts = match self.system.templates.0.get(&key) {
            Some(known) => known.clone(),
            None => self
                .system
                .templates
                .0
                .entry(key)
                .or_insert(template::parse(self.target, &assembly.text, &shapes)?.into())
                .clone(),
        };
        Ok(Statement {
            is_ordered: assembly.has_side_effects || constraints.clobbers_memory,
            constraints,
            shapes,
            types,
            insts,
        })
    }

    fn shape_of(&self, constraint: Constraint, ty: Type, argument: Option<Value>) -> Option<Shape> {
        let dwords = |file| match ty {
            Type::I1 if file == File::Scalar => Some(self.target.mask_dwords()),
            _ => u8::try_from(ty.bits().div_ceil(32)).ok().filter(|count| (1..=Run::MAX_COUNT).contains(count)),
        };
        Some(match constraint {
            Constraint::File(file) => Shape::Virtual(file, dwords(file)?),
            Constraint::Registers(range) => Shape::Fixed(RegRange::new(
                range.first,
                dwords(File::of(range.first)).filter(|&count| count <= range.count)?,
            )),
            Constraint::Tied(output) => Shape::Same(output),
            Constraint::Immediate => Shape::Number(
                self.ir.signed_int_value(argument?).or(self.ir.constant_bits(argument?).map(u64::cast_signed))?,
            ),
        })
    }

    /// A boolean in scalar registers is a lane mask.
    fn operand_dwords(&mut self, argument: Value, shape: Shape) -> Dwords {
        match scalar_count(shape).filter(|_| self.ir.ty(argument) == Type::I1) {
            Some(count) => {
                let boolean = self.boolean(argument);
                let mask = self.ballot(boolean).0;
                (0..count).map(|index| mask.dword(index)).collect()
            }
            None => self.bits_of(argument),
        }
    }

    /// The virtual registers of an operand, filled with `input`.
    fn place_operand(&mut self, statement: &Statement, index: usize, input: &[Operand], is_lone: bool) -> Operand {
        let Shape::Virtual(file, count) = statement.shapes[index] else { return Operand::None };
        let places = |range: std::ops::Range<usize>| {
            statement.insts.iter().any(|inst| inst.operands[range.clone()].contains(&Some(index)))
        };
        let (is_written, is_read) = (
            places(0..2),
            places(2..6) || statement.insts.iter().any(|inst| inst.inst.merges_into_destination(self.target)),
        );
        if is_lone && !is_written && !input.is_empty() {
            return self.join_in(file, input).into();
        }
        if is_lone && is_written && !is_read && input.is_empty() {
            return self.function.tuple(file, count).into();
        }
        let tuple = self.function.tuple_with(
            file,
            count,
            if is_lone { DwordFlags::VARIABLE } else { DwordFlags::VARIABLE | DwordFlags::PINNED },
        );
        if input.is_empty() {
            self.copy_into(tuple, Operand::Undef);
        }
        self.copy_dwords_into(tuple, input);
        tuple.into()
    }

    /// Takes a named register from the allocator, and fills it if it is an input.
    fn hold_register(&mut self, register: Reg, shapes: &[Shape], inputs: &[Dwords]) -> Operand {
        let input = shapes.iter().zip(inputs).find_map(|(&shape, input)| match shape {
            Shape::Fixed(range) if range.contains(register) => {
                input.get(register.index() - range.first.index()).copied()
            }
            _ => None,
        });
        if !is_allocatable(register) {
            input.into_iter().for_each(|bits| self.write_m0(bits));
            return Operand::None;
        }
        let fixed = self.function.fixed_tuple(register, 1);
        self.copy_into(fixed, input.unwrap_or(Operand::Undef));
        fixed.into()
    }

    fn push_instance(&mut self, template: &TemplateInst, operands: &[Operand], marks: Marks) {
        let mut inst = Inst::from(template.inst).marked(marks);
        for (place, number) in inst.defs.iter_mut().chain(&mut inst.srcs).zip(template.operands) {
            *place = number.map_or(*place, |number| operands[number]);
        }
        // The write may spare some bits or lanes, so the old value must last until here.
        if marks.contains(Marks::GLUED) && inst.defined_runs().next().is_some() {
            self.push(Inst::new(Opcode::Keep, &[], &inst.defs).marked(marks));
        } else if template.inst.merges_into_destination(self.target) && inst.srcs[3] == Operand::None {
            inst.srcs[3] = inst.defs[0];
        }
        self.push(inst);
    }

    fn define_outputs(&mut self, call: Value, statement: &Statement, operands: &[Operand]) {
        let outputs = &statement.shapes[..statement.constraints.output_count];
        let fixed: Vec<RegRange> = outputs
            .iter()
            .filter_map(|&shape| if let Shape::Fixed(range) = shape { Some(range) } else { None })
            .collect();
        let allocatable: Vec<RegRange> = fixed.iter().copied().filter(|range| is_allocatable(range.first)).collect();
        let mut received = self.receive(&allocatable).into_iter();
        let mut parts = Parts::new();
        for ((&shape, &ty), &operand) in outputs.iter().zip(&statement.types).zip(operands) {
            let holder = match shape {
                Shape::Fixed(range) if !is_allocatable(range.first) => {
                    self.move_to(File::Scalar, Operand::Reg(range), range.count).as_run()
                }
                Shape::Fixed(_) => received.next(),
                _ => operand.as_run(),
            };
            let mut result = holder.expect("an output is in registers");
            if self.function.flags(result).contains(DwordFlags::PINNED) || result.file() == File::Accumulator {
                let copy = self
                    .function
                    .tuple(if result.file() == File::Scalar { File::Scalar } else { File::Vector }, result.count());
                self.copy_into(copy, result.into());
                result = copy;
            }
            if ty == Type::I1 && result.file() == File::Scalar {
                let lanes = self.boolean_from_mask(result.into(), false);
                parts.push(self.boolean_part(lanes));
            } else {
                let bits: Dwords = (0..result.count()).map(|index| result.dword(index).into()).collect();
                parts.extend(self.parts_from_bits(ty, &bits));
            }
        }
        self.define_parts(call, parts);
    }
}

fn scalar_count(shape: Shape) -> Option<u8> {
    match shape {
        Shape::Virtual(File::Scalar, count) => Some(count),
        Shape::Fixed(range) => range.first.is_scalar().then_some(range.count),
        _ => None,
    }
}
