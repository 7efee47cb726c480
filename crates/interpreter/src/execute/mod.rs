//! Running one instruction in the active lanes.

mod access;
mod buffer;
mod convert;
mod cross_lane;
mod float;
mod hardware_float;
mod hardware_integer;
mod integer;
mod intrinsic;
mod matrix;
mod shape;

use std::fmt::Display;
use std::ops::Range;

use wavelane_ir::{EntityRef, Flags, Function, Opcode, Type, Value};

pub use convert::cast_address;

use crate::bits::{Bits, Cell, Wide, Word, lanes};
use crate::dispatch::{Dispatch, State};
use crate::plan::{CONSTANT, Plan, Row, member_row, row_count};
use crate::real::Format;
use crate::wave::Lanes;
use crate::{Fault, FaultKind, Result};

/// An instruction, the lanes that run it, and everything that it can read or change.
pub struct Step<'a, 'm> {
    pub dispatch: &'a Dispatch<'a>,
    pub state: &'a mut State<'m>,
    pub wave: &'a mut Lanes,
    pub function: &'a Function,
    pub plan: &'a Plan,
    /// Where the frame's rows start in the wave's cells.
    pub base: usize,
    /// The number of lanes in a wave.
    pub size: usize,
    pub active: u64,
    pub instruction: Value,
}

/// The rows of a scalar or vector. Every element of a scalar is the scalar itself.
#[derive(Clone, Copy)]
struct Elements {
    first: Row,
    limbs: usize,
    stride: usize,
}

impl<'a> Step<'a, '_> {
    pub fn execute(&mut self) -> Result<()> {
        match self.function.opcode(self.instruction) {
            Opcode::Load => self.load(),
            Opcode::Store => self.store(),
            Opcode::AtomicRmw(operation) => self.atomic_update(operation),
            Opcode::CmpXchg => self.compare_exchange(),
            Opcode::Alloca => self.alloca(),
            Opcode::Intrinsic(intrinsic) => self.intrinsic(intrinsic),
            Opcode::InlineAsm => self.inline_assembly(),
            opcode => {
                if self.rearrange(opcode) {
                    return Ok(());
                }
                if self.is_narrow()? { self.compute::<u64>(opcode) } else { self.compute::<Wide>(opcode) }
            }
        }
    }

    /// Whether every scalar of the instruction fits `u64`, rather than needing [`Wide`].
    fn is_narrow(&self) -> Result<bool> {
        let values = self.operands().iter().chain([&self.instruction]);
        match values.map(|&value| self.function.ty(value).element_bits()).max() {
            Some(513..) => self.unsupported("arithmetic on more than 512 bits"),
            widest => Ok(widest <= Some(64)),
        }
    }

    fn compute<W: Word>(&mut self, opcode: Opcode) -> Result<()> {
        let (width, flags) = (self.operand_type(0).element_bits(), self.flags());
        match opcode {
            Opcode::ICmp(predicate) => self.map(|[a, b]| integer::compare::<W>(predicate, flags, width, a, b)),
            Opcode::PtrAdd if width <= 64 => {
                self.map(|[a, b]| integer::binary::<W>(Opcode::Add, Flags::empty(), width, a, b))
            }
            _ if opcode.is_int_binary() => {
                if matches!(opcode, Opcode::UDiv | Opcode::SDiv | Opcode::URem | Opcode::SRem) {
                    self.check_divisor();
                }
                self.map(|[a, b]| integer::binary::<W>(opcode, flags, width, a, b));
            }
            _ if opcode.is_cast() => return self.convert::<W>(opcode),
            Opcode::PtrAdd => return self.unsupported("a buffer fat pointer"),
            _ => self.float_instruction(opcode),
        }
        Ok(())
    }

    fn check_divisor(&mut self) {
        let divisor = self.elements(self.operands()[1]);
        let is_zero = |lane, element| self.read::<Wide>(divisor, element, lane).value == Wide::ZERO;
        let count = self.ty().element_count() as usize;
        let offenders = self.lanes_where(|lane| (0..count).any(|element| is_zero(lane, element)));
        if let Some(lane) = lanes(offenders).next() {
            self.note_undefined(lane, "an integer is divided by zero");
        }
    }

    /// Empty assembly is an optimization barrier, which passes tied operands through.
    fn inline_assembly(&mut self) -> Result<()> {
        let Some(wavelane_ir::Callee::InlineAsm(id)) = self.function.callee(self.instruction) else { return Ok(()) };
        let asm = &self.dispatch.module.inline_asm[id];
        let is_empty = asm.text.lines().all(|line| line.trim().is_empty() || line.trim().starts_with(';'));
        match self.operands() {
            _ if is_empty && self.ty() == Type::VOID => {}
            &[input]
                if is_empty && asm.constraints.split(',').nth(1) == Some("0") && self.operand_type(0) == self.ty() =>
            {
                self.copy(input);
            }
            _ => return self.unsupported("inline assembly"),
        }
        Ok(())
    }

    pub fn operands(&self) -> &'a [Value] {
        self.function.operands(self.instruction)
    }

    fn ty(&self) -> Type {
        self.function.ty(self.instruction)
    }

    fn operand_type(&self, index: usize) -> Type {
        self.function.ty(self.operands()[index])
    }

    fn flags(&self) -> Flags {
        self.function.flags(self.instruction)
    }

    /// An operand that the verifier has shown to be a constant integer.
    fn immediate(&self, index: usize) -> u64 {
        self.function.int_value(self.operands()[index]).unwrap_or_default()
    }

    fn format(&self, ty: Type) -> Format {
        Format::new(ty, self.dispatch.module.declarations[self.function.id].attributes.denormal_mode_of(ty))
    }

    #[inline]
    pub fn row(&self, value: Value) -> Row {
        self.plan.rows[value.index()]
    }

    fn operand_row(&self, index: usize) -> Row {
        self.row(self.operands()[index])
    }

    fn result_row(&self) -> Row {
        self.row(self.instruction)
    }

    pub fn rows(&self, value: Value) -> Range<Row> {
        self.row(value)..self.row(value) + row_count(&self.dispatch.module.types, self.function.ty(value))
    }

    #[inline]
    pub fn get(&self, row: Row, lane: usize) -> Cell {
        match row & CONSTANT {
            0 => self.wave.cells[self.base + row * self.size + lane],
            _ => self.plan.constants[row & !CONSTANT],
        }
    }

    #[inline]
    pub fn set(&mut self, row: Row, lane: usize, cell: Cell) {
        self.wave.cells[self.base + row * self.size + lane] = cell;
    }

    /// Sets a row of each active lane.
    #[inline]
    fn set_each(&mut self, row: Row, cell: impl Fn(&Self, usize) -> Cell) {
        for lane in lanes(self.active) {
            self.set(row, lane, cell(self, lane));
        }
    }

    pub fn fill(&mut self, row: Row, cell: Cell) {
        self.set_each(row, |_, _| cell);
    }

    /// Sets each row of the result, which `cell` is given the index of, in each active lane.
    fn set_result(&mut self, cell: impl Fn(&Self, usize, usize) -> Cell) {
        for (index, row) in self.rows(self.instruction).enumerate() {
            self.set_each(row, |step, lane| cell(step, index, lane));
        }
    }

    fn copy(&mut self, source: Value) {
        let source = self.row(source);
        self.set_result(|step, index, lane| step.get(source + index, lane));
    }

    fn elements(&self, value: Value) -> Elements {
        Elements::new(self.row(value), self.function.ty(value))
    }

    #[inline]
    fn read<W: Word>(&self, elements: Elements, index: usize, lane: usize) -> Bits<W> {
        let first = elements.first + index * elements.stride;
        let cell = |limb| if limb < elements.limbs { self.get(first + limb, lane) } else { Cell::default() };
        Bits { value: W::from_limbs(|limb| cell(limb).value), undefined: W::from_limbs(|limb| cell(limb).undefined) }
    }

    #[inline]
    fn write<W: Word>(&mut self, elements: Elements, index: usize, lane: usize, bits: Bits<W>) {
        for limb in 0..elements.limbs {
            let cell = Cell { value: bits.value.limb(limb), undefined: bits.undefined.limb(limb) };
            self.set(elements.first + index * elements.stride + limb, lane, cell);
        }
    }

    /// Computes each element of the result from the same element of the first `COUNT` operands, and truncates it.
    #[inline]
    fn map<W: Word, const COUNT: usize>(&mut self, operation: impl Fn([Bits<W>; COUNT]) -> Bits<W>) {
        self.map_into(self.result_row(), self.ty(), operation);
    }

    /// Like [`Self::map`], for one field of a struct result.
    fn map_field<W: Word, const COUNT: usize>(&mut self, field: u64, operation: impl Fn([Bits<W>; COUNT]) -> Bits<W>) {
        let types = &self.dispatch.module.types;
        let row = self.result_row() + member_row(types, self.ty(), field);
        self.map_into(row, types.member_type(self.ty(), field), operation);
    }

    #[inline]
    fn map_into<W: Word, const COUNT: usize>(
        &mut self,
        row: Row,
        ty: Type,
        operation: impl Fn([Bits<W>; COUNT]) -> Bits<W>,
    ) {
        let operands: [Elements; COUNT] = std::array::from_fn(|index| self.elements(self.operands()[index]));
        let (result, width) = (Elements::new(row, ty), ty.element_bits());
        for element in 0..ty.element_count() as usize {
            for lane in lanes(self.active) {
                let bits = operation(std::array::from_fn(|index| self.read(operands[index], element, lane)));
                self.write(result, element, lane, bits.truncated(width));
            }
        }
    }

    pub fn first_lane(&self) -> usize {
        self.active.trailing_zeros() as usize
    }

    /// The active lanes for which `holds`.
    pub fn lanes_where(&self, holds: impl Fn(usize) -> bool) -> u64 {
        lanes(self.active).filter(|&lane| holds(lane)).fold(0, |mask, lane| mask | 1 << lane)
    }

    /// The work-item of `lane`, within its work-group.
    fn workitem_id(&self, lane: usize) -> [u32; 3] {
        let [width, height, _] = self.dispatch.launch.group_size(self.wave.group);
        let index = self.wave.index * self.size as u32 + lane as u32;
        [index % width, index / width % height, index / width / height]
    }

    #[cold]
    pub fn fault(&self, kind: FaultKind, lane: usize, problem: impl Display) -> Box<Fault> {
        let name = &self.dispatch.module.declarations[self.function.id].name;
        let (group, item) = (self.wave.group, self.workitem_id(lane));
        let message = format!("{problem} (function {name:?}, work-group {group:?}, work-item {item:?})");
        Box::new(Fault { kind, line: self.function.line(self.instruction), message })
    }

    fn unsupported<T>(&self, what: impl Display) -> Result<T> {
        Err(self.fault(FaultKind::Unsupported, self.first_lane(), format!("the interpreter cannot run {what}")))
    }

    #[cold]
    pub fn note_undefined(&mut self, lane: usize, problem: impl Display) {
        if self.state.undefined_behavior.is_none() {
            self.state.undefined_behavior = Some(*self.fault(FaultKind::UndefinedBehavior, lane, problem));
        }
    }

    /// A scalar that the program may not leave undefined, in the role of `what`.
    #[inline]
    pub fn defined_value(&mut self, value: Value, lane: usize, what: &str) -> u64 {
        let cell = self.get(self.row(value), lane);
        if !cell.is_defined() {
            self.note_undefined(lane, format_args!("{what} is undefined"));
        }
        cell.value
    }
}

impl Elements {
    fn new(first: Row, ty: Type) -> Self {
        let limbs = ty.element_bits().div_ceil(64) as usize;
        Self { first, limbs, stride: if ty.is_vector() { limbs } else { 0 } }
    }
}
