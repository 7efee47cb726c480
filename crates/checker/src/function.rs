//! A function's instructions, and the ways in which control can pass among them.

use crate::report::Report;
use crate::{Category, MachineCode, Site};
use wavelane_isa::hazards::{Footprint, Kinds};
use wavelane_isa::{Form, Inst, Op, OpFlags, Operand, Reg, Target};

/// The return address of the calling convention.
const RETURN_ADDRESS: Operand = Operand::sgpr(30, 2);

/// The most instructions, waits included, from an `s_getpc_b64` to the jump that uses it.
const ADDRESS_SEQUENCE_LIMIT: usize = 64;

/// Where control goes from one instruction.
#[derive(Clone, Copy, Default)]
struct Node {
    offset: u32,
    jump: Option<u32>,
    falls_through: bool,
    /// Its number among the instructions where paths can meet.
    label: Option<u32>,
    is_reachable: bool,
}

pub(crate) struct Function<'a> {
    pub name: &'a str,
    pub target: Target,
    pub is_kernel: bool,
    address: u64,
    /// The two halves of a dual-issue pair are two instructions at one address.
    pub insts: Vec<Inst>,
    pub footprints: Vec<Footprint>,
    nodes: Vec<Node>,
    label_count: usize,
    /// The instructions that its own `s_call_b64`s enter.
    pub subroutines: Vec<usize>,
    /// The addresses of the functions that it is seen to call.
    pub callees: Vec<u64>,
    /// Instructions from which control cannot be followed, with the reason.
    dead_ends: Vec<(usize, String)>,
}

impl<'a> Function<'a> {
    pub fn decode(code: MachineCode<'a>) -> Function<'a> {
        let MachineCode { name, target, is_kernel, address, bytes } = code;
        let (mut insts, mut nodes, mut dead_ends) = (Vec::new(), Vec::new(), Vec::new());
        let mut offset = 0;
        while offset < bytes.len() {
            let mut push = |inst: Inst| {
                let falls_through = !inst.info().is(OpFlags::NO_FALLTHROUGH);
                nodes.push(Node { offset: offset as u32, falls_through, ..Node::default() });
                insts.push(inst);
                insts.len() - 1
            };
            match wavelane_isa::decode(target, &bytes[offset..]) {
                Ok(decoded) => {
                    push(decoded.inst);
                    decoded.dual.map(push);
                    offset += decoded.size;
                }
                // Data may lie among the code, so this is a fault only if control gets here.
                Err(error) => {
                    dead_ends.push((push(Inst::with_simm16(Op::s_endpgm, 0)), error.to_string()));
                    offset += 4;
                }
            }
        }
        let footprints = insts.iter().map(|inst| Footprint::of(inst, target)).collect();
        let (subroutines, callees) = (Vec::new(), Vec::new());
        let mut function = Function {
            name,
            target,
            is_kernel,
            address,
            insts,
            footprints,
            nodes,
            label_count: 0,
            subroutines,
            callees,
            dead_ends,
        };
        function.connect(bytes.len() as u64);
        function.mark_reachable();
        function
    }

    fn connect(&mut self, size: u64) {
        for index in 0..self.insts.len() {
            let (inst, here) = (self.insts[index], self.address_of(index));
            let through_register =
                || self.footprints[index].is(Kinds::TRANSFER).then(|| self.computed_address(index)).flatten();
            let Some(destination) = inst.branch_target(here).or_else(through_register) else { continue };
            let (offset, is_call) = (destination.wrapping_sub(self.address), inst.info().is(OpFlags::CALL));
            let is_jump = inst.op == Op::s_setpc_b64;
            if ((is_call || is_jump) && (offset == 0 || offset >= size))
                || (is_jump && self.is_unlinked(index, destination))
            {
                self.callees.push(destination);
                continue;
            }
            let next = self.nodes.partition_point(|node| u64::from(node.offset) < offset);
            match self.nodes.get(next).filter(|node| u64::from(node.offset) == offset) {
                Some(_) if is_call && inst.op != Op::s_call_b64 => {}
                Some(_) if is_call => self.subroutines.push(next),
                Some(_) => {
                    self.nodes[index].jump = Some(next as u32);
                    self.footprints[index].kinds -= Kinds::TRANSFER;
                }
                // Compilers leave nothing where the source says that control never gets.
                None if offset == size || is_call => {}
                None => {
                    self.dead_ends.push((index, format!("{destination:#x} is not an instruction of this function")))
                }
            }
        }
        let targets: Vec<usize> = self.nodes.iter().filter_map(|node| Some(node.jump? as usize)).collect();
        for index in self.entries().collect::<Vec<_>>().into_iter().chain(targets) {
            if self.nodes[index].label.is_none() {
                self.nodes[index].label = Some(self.label_count as u32);
                self.label_count += 1;
            }
        }
    }

    /// The address in the register that the instruction at `index` jumps through, if the code just before it adds
    /// constants to the program counter.
    fn computed_address(&self, index: usize) -> Option<u64> {
        let pair = self.insts[index].srcs[0].as_reg()?;
        let (mut low, mut high) = (0, 0);
        for earlier in (0..index).rev().take(ADDRESS_SEQUENCE_LIMIT) {
            let inst = &self.insts[earlier];
            if !inst.writes(self.target, pair) {
                continue;
            }
            let adds_to = |half: Reg| {
                inst.srcs[1].as_const().filter(|_| inst.defs[0] == half.into() && inst.srcs[0] == half.into())
            };
            match inst.op {
                Op::s_getpc_b64 => return Some((self.address_of(earlier) + 4).wrapping_add(high << 32 | low)),
                Op::s_add_u32 => low = u64::from(adds_to(pair.first)? as u32),
                Op::s_addc_u32 => high = adds_to(pair.first.offset(1))?,
                Op::s_sext_i32_i16 => {}
                _ => return None,
            }
        }
        None
    }

    /// Whether a jump's literals are still zero, so that it seems to lead into its own address computation.
    fn is_unlinked(&self, jump: usize, destination: u64) -> bool {
        let is_its_getpc =
            |index: usize| self.insts[index].op == Op::s_getpc_b64 && self.address_of(index) + 4 == destination;
        (0..jump).rev().take(ADDRESS_SEQUENCE_LIMIT).any(is_its_getpc)
    }

    fn mark_reachable(&mut self) {
        let mut waiting: Vec<usize> = self.entries().collect();
        while let Some(index) = waiting.pop() {
            if !std::mem::replace(&mut self.nodes[index].is_reachable, true) {
                waiting.extend(self.successors(index));
            }
        }
    }

    /// The first instruction, and then the subroutines.
    pub fn entries(&self) -> impl Iterator<Item = usize> {
        (0..self.insts.len().min(1)).chain(self.subroutines.iter().copied())
    }

    pub fn reachable(&self) -> impl Iterator<Item = usize> {
        (0..self.nodes.len()).filter(|&index| self.nodes[index].is_reachable)
    }

    pub fn next(&self, index: usize) -> Option<usize> {
        (self.nodes[index].falls_through && index + 1 < self.nodes.len()).then_some(index + 1)
    }

    pub fn jump(&self, index: usize) -> Option<usize> {
        self.nodes[index].jump.map(|target| target as usize)
    }

    pub fn successors(&self, index: usize) -> impl Iterator<Item = usize> + use<> {
        self.jump(index).into_iter().chain(self.next(index))
    }

    pub fn label(&self, index: usize) -> Option<usize> {
        self.nodes[index].label.map(|label| label as usize)
    }

    pub fn label_count(&self) -> usize {
        self.label_count
    }

    /// Whether this is a call, a tail call or a return.
    pub fn changes_function(&self, index: usize) -> bool {
        self.footprints[index].is(Kinds::TRANSFER)
    }

    pub fn is_return(&self, index: usize) -> bool {
        self.changes_function(index)
            && self.insts[index].op == Op::s_setpc_b64
            && self.insts[index].srcs[0] == RETURN_ADDRESS
    }

    fn address_of(&self, index: usize) -> u64 {
        self.address + u64::from(self.nodes[index].offset)
    }

    pub fn site(&self, index: usize) -> Site {
        let print = |index: usize| wavelane_isa::print(self.target, &self.insts[index]).to_string();
        let text = match self.insts[index].form {
            Form::DualX => format!("{} :: {}", print(index), print(index + 1)),
            Form::DualY => format!("{} :: {}", print(index - 1), print(index)),
            _ if self.insts[index].op == Op::s_endpgm && self.dead_ends.iter().any(|(end, _)| *end == index) => {
                "?".to_owned()
            }
            _ => print(index),
        };
        Site { address: self.address_of(index), text }
    }

    pub fn report_dead_ends(&self, report: &mut Report) {
        for (index, reason) in self.dead_ends.iter().filter(|(index, _)| self.nodes[*index].is_reachable) {
            let remedy = format!("keep control among instructions of {}", self.target.name());
            report.add(Category::Code, None, *index, format!("the code cannot be followed: {reason}"), remedy);
        }
    }
}
