//! What a dispatch hands to each wave: ids and pointers, which arrive in fixed registers.

use wavelane_ir::{Intrinsic, Value};
use wavelane_isa::{Op, Reg, RegRange};

use crate::mir::{File, Inst, Opcode, Operand, Run};
use crate::module::{Inputs, KernelEntry};
use crate::select::alu::IntOp;
use crate::select::{Part, Selector};

/// The width of each id where the three share a register.
const WORKITEM_ID_BITS: u32 = 10;

#[derive(Default)]
pub(super) struct Received {
    /// By the bit number in [`Inputs`].
    operands: [Operand; Inputs::COUNT],
    /// All work-item ids, if they came in one register.
    packed_ids: Operand,
}

impl Selector<'_> {
    /// Starts the live ranges of the registers that hold something on entry, and returns a movable copy of each.
    /// This must come first, and only once.
    pub(super) fn receive(&mut self, ranges: &[RegRange]) -> Vec<Run> {
        let mut runs: Vec<Run> =
            ranges.iter().map(|range| self.function.fixed_tuple(range.first, range.count)).collect();
        for &fixed in &runs {
            self.push(Inst::new(Opcode::Define, &[fixed.into()], &[]));
        }
        for (run, range) in runs.iter_mut().zip(ranges) {
            let copy = self.function.tuple(run.file(), run.count());
            self.function.hints.push((copy, range.first));
            self.copy_into(copy, (*run).into());
            *run = copy;
        }
        runs
    }

    /// Receives the needed inputs from where `place` has them, and returns copies of `others`.
    pub(super) fn receive_inputs(
        &mut self,
        place: impl Fn(Inputs) -> Option<RegRange>,
        packed_ids: Option<Reg>,
        others: &[RegRange],
    ) -> Vec<Run> {
        let needed = self.plan.needs.inputs;
        let placed = || needed.iter().filter_map(|input| Some((input, place(input)?)));
        let packed_ids = packed_ids.filter(|_| needed.intersects(Inputs::ANY_WORKITEM_ID));
        let ranges: Vec<RegRange> = others
            .iter()
            .copied()
            .chain(packed_ids.map(RegRange::from))
            .chain(placed().map(|(_, range)| range))
            .collect();
        let mut runs = self.receive(&ranges);
        let mut copies = runs.drain(others.len()..);
        if packed_ids.is_some() {
            self.system.inputs.packed_ids = copies.next().map(Operand::from).unwrap_or_default();
        }
        for ((input, _), copy) in placed().zip(copies) {
            self.system.inputs.operands[input.number()] = copy.into();
        }
        runs
    }

    /// Returns the preloaded dwords of the arguments.
    pub(super) fn receive_kernel_inputs(&mut self, kernel: &KernelEntry) -> Option<Run> {
        let packed_ids = self.target.has_packed_workitem_ids().then_some(Reg::VGPR0);
        self.receive_inputs(|input| kernel.place(input), packed_ids, kernel.state.preloaded.as_slice()).pop()
    }

    /// One of the inputs that the plan says this function needs. Work-item ids have their own method.
    pub(super) fn input(&self, input: Inputs) -> Operand {
        self.system.inputs.operands[input.number()]
    }

    pub(super) fn hidden_argument_pointer(&mut self) -> Operand {
        match &self.plan.kernel {
            Some(kernel) => {
                self.displace_pair(self.input(Inputs::KERNARG_POINTER), kernel.arguments.hidden_offset.into())
            }
            None => self.input(Inputs::HIDDEN_POINTER),
        }
    }

    fn workitem_id(&mut self, dimension: usize) -> Operand {
        let (needed, packed) = (self.plan.needs.inputs, self.system.inputs.packed_ids);
        // The plan leaves out an id that can only be zero.
        if !needed.contains(Inputs::WORKITEM_IDS[dimension]) {
            return Operand::ZERO;
        }
        let id = match dimension {
            _ if packed == Operand::None => self.input(Inputs::WORKITEM_IDS[dimension]),
            0 if self.plan.kernel.is_some() && needed & Inputs::ANY_WORKITEM_ID == Inputs::WORKITEM_X => packed,
            _ => {
                let shifted = self.int_with(IntOp::LShr, packed, WORKITEM_ID_BITS * dimension as u32);
                self.extend(shifted, WORKITEM_ID_BITS, false)
            }
        };
        let required = self.context.declaration.required_work_group_size.map(|size| size[dimension]);
        self.limit(id, required.unwrap_or(u32::MAX).clamp(1, self.plan.max_group_size) - 1)
    }

    /// The ids in `wanted`, in one register as a callee expects them.
    pub(super) fn packed_workitem_ids(&mut self, wanted: Inputs) -> Operand {
        if self.system.inputs.packed_ids != Operand::None {
            return self.system.inputs.packed_ids;
        }
        (0..3).filter(|&dimension| wanted.contains(Inputs::WORKITEM_IDS[dimension])).fold(
            Operand::ZERO,
            |packed, dimension| {
                let id = self.workitem_id(dimension);
                self.merge_field(packed, id, WORKITEM_ID_BITS * dimension as u32)
            },
        )
    }

    fn group_id(&mut self, dimension: usize) -> Operand {
        if !self.target.has_architected_group_ids() {
            return self.input(Inputs::GROUP_IDS[dimension]);
        }
        let shared = Operand::from(Reg::ttmp(7));
        match dimension {
            0 => self.emit(Op::s_mov_b32, &[Reg::ttmp(9).into()]),
            1 => self.extend(shared, 16, false),
            _ => self.int_with(IntOp::LShr, shared, 16),
        }
    }

    pub(super) fn select_input(&mut self, call: Value, intrinsic: Intrinsic) -> bool {
        let result = match intrinsic {
            Intrinsic::WorkitemIdX => self.workitem_id(0),
            Intrinsic::WorkitemIdY => self.workitem_id(1),
            Intrinsic::WorkitemIdZ => self.workitem_id(2),
            Intrinsic::WorkgroupIdX => self.group_id(0),
            Intrinsic::WorkgroupIdY => self.group_id(1),
            Intrinsic::WorkgroupIdZ => self.group_id(2),
            Intrinsic::DispatchPtr | Intrinsic::DispatchId | Intrinsic::QueuePtr => {
                self.input(Inputs::read_by(intrinsic))
            }
            Intrinsic::ImplicitArgPtr => self.hidden_argument_pointer(),
            Intrinsic::KernargSegmentPtr if self.plan.kernel.is_some() => self.input(Inputs::KERNARG_POINTER),
            Intrinsic::KernargSegmentPtr => self.join_in(File::Scalar, &[Operand::ZERO; 2]).into(),
            Intrinsic::GroupStaticSize => Operand::imm(self.plan.static_lds_bytes()),
            Intrinsic::WavefrontSize => Operand::imm(self.target.wave_size()),
            Intrinsic::WaveId if self.target.has_architected_group_ids() => {
                self.emit(Op::s_bfe_u32, &[Reg::ttmp(8).into(), Operand::imm(5 << 16 | 25)])
            }
            _ => return false,
        };
        self.define(call, result);
        self.apply_range(call, &mut [Part::Dword(result)]);
        true
    }
}
