//! What one function's body asks of the dispatch, of its callers and of the module.

use wavelane_ir::{
    AddressSpace, Callee, Declaration, Error, Function, FunctionId, GlobalId, Intrinsic, Opcode, Symbol, Type,
    UnusedInputs, Value,
};
use wavelane_isa::Target;

use super::function_error;
use crate::Context;

bitflags::bitflags! {
    /// What a kernel asks the dispatch for, and a callable function its caller.
    #[derive(Clone, Copy, PartialEq, Eq, Default)]
    pub struct Inputs: u16 {
        const DISPATCH_POINTER = 1;
        const QUEUE_POINTER = 1 << 1;
        const KERNARG_POINTER = 1 << 2;
        /// The address of the hidden arguments, which a kernel derives from that of the others.
        const HIDDEN_POINTER = 1 << 3;
        const DISPATCH_ID = 1 << 4;
        const GROUP_X = 1 << 5;
        const GROUP_Y = 1 << 6;
        const GROUP_Z = 1 << 7;
        const WORKITEM_X = 1 << 8;
        const WORKITEM_Y = 1 << 9;
        const WORKITEM_Z = 1 << 10;
        /// Never passed, but LLVM's convention keeps a register for it.
        const LDS_KERNEL_ID = 1 << 11;
        /// Flat pointers may reach scratch.
        const FLAT_SCRATCH = 1 << 12;
        /// Which hidden arguments are read is not known.
        const ANY_HIDDEN_ARGUMENT = 1 << 13;
    }
}

/// Each input's intrinsic, and the attribute that denies it.
const INPUTS: [(Inputs, Intrinsic, UnusedInputs); 11] = [
    (Inputs::DISPATCH_POINTER, Intrinsic::DispatchPtr, UnusedInputs::DISPATCH_PTR),
    (Inputs::QUEUE_POINTER, Intrinsic::QueuePtr, UnusedInputs::QUEUE_PTR),
    (Inputs::HIDDEN_POINTER, Intrinsic::ImplicitArgPtr, UnusedInputs::IMPLICITARG_PTR),
    (Inputs::DISPATCH_ID, Intrinsic::DispatchId, UnusedInputs::DISPATCH_ID),
    (Inputs::GROUP_X, Intrinsic::WorkgroupIdX, UnusedInputs::WORKGROUP_ID_X),
    (Inputs::GROUP_Y, Intrinsic::WorkgroupIdY, UnusedInputs::WORKGROUP_ID_Y),
    (Inputs::GROUP_Z, Intrinsic::WorkgroupIdZ, UnusedInputs::WORKGROUP_ID_Z),
    (Inputs::WORKITEM_X, Intrinsic::WorkitemIdX, UnusedInputs::WORKITEM_ID_X),
    (Inputs::WORKITEM_Y, Intrinsic::WorkitemIdY, UnusedInputs::WORKITEM_ID_Y),
    (Inputs::WORKITEM_Z, Intrinsic::WorkitemIdZ, UnusedInputs::WORKITEM_ID_Z),
    (Inputs::LDS_KERNEL_ID, Intrinsic::LdsKernelId, UnusedInputs::LDS_KERNEL_ID),
];

impl Inputs {
    pub const COUNT: usize = Self::all().bits().count_ones() as usize;
    pub const GROUP_IDS: [Inputs; 3] = [Self::GROUP_X, Self::GROUP_Y, Self::GROUP_Z];
    pub const WORKITEM_IDS: [Inputs; 3] = [Self::WORKITEM_X, Self::WORKITEM_Y, Self::WORKITEM_Z];
    pub const ANY_WORKITEM_ID: Inputs = Self::WORKITEM_X.union(Self::WORKITEM_Y).union(Self::WORKITEM_Z);

    /// The position of a single input's bit.
    pub fn number(self) -> usize {
        self.bits().trailing_zeros() as usize
    }

    pub fn read_by(intrinsic: Intrinsic) -> Inputs {
        INPUTS.iter().find(|row| row.1 == intrinsic).map_or(Inputs::empty(), |row| row.0)
    }

    /// What code that we cannot see may need, unless the `unused` attributes say otherwise.
    pub(super) fn allowed_by(unused: UnusedInputs) -> Inputs {
        let mut inputs: Inputs = INPUTS.iter().filter(|row| !unused.contains(row.2)).map(|row| row.0).collect();
        inputs.set(Inputs::FLAT_SCRATCH, !unused.contains(UnusedInputs::FLAT_SCRATCH_INIT));
        inputs.set(Inputs::ANY_HIDDEN_ARGUMENT, inputs.contains(Inputs::HIDDEN_POINTER));
        inputs
    }
}

bitflags::bitflags! {
    /// What a body contains.
    #[derive(Clone, Copy, PartialEq, Eq, Default)]
    pub struct Traits: u8 {
        const CALLS = 1;
        const CALLS_INDIRECTLY = 1 << 1;
        const ALLOCAS = 1 << 2;
        const MOVES_STACK_POINTER = 1 << 3;
        const WHOLE_WAVE = 1 << 4;
        const LOADS_TO_LDS = 1 << 5;
    }
}

/// What must be there for a function to run.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub(crate) struct Needs {
    pub inputs: Inputs,
    /// A bit for each dword of the hidden arguments that is read.
    pub hidden_dwords: u64,
}

impl Needs {
    pub(super) fn and(self, other: Needs) -> Needs {
        Needs { inputs: self.inputs | other.inputs, hidden_dwords: self.hidden_dwords | other.hidden_dwords }
    }

    fn read_hidden(&mut self, offset: u64, bytes: u64) {
        self.inputs |= Inputs::HIDDEN_POINTER;
        match offset.saturating_add(bytes).div_ceil(4) {
            end @ ..=64 => (offset / 4..end).for_each(|dword| self.hidden_dwords |= 1 << dword),
            _ => self.inputs |= Inputs::ANY_HIDDEN_ARGUMENT,
        }
    }
}

/// Where a GPU without aperture registers finds the high dword of flat pointers into `space`.
pub(crate) fn aperture_place(code_object_version: u8, space: AddressSpace) -> (Inputs, u32) {
    match (code_object_version, space) {
        (..=4, AddressSpace::LOCAL) => (Inputs::QUEUE_POINTER, 64),
        (..=4, _) => (Inputs::QUEUE_POINTER, 68),
        (_, AddressSpace::LOCAL) => (Inputs::HIDDEN_POINTER, 196),
        _ => (Inputs::HIDDEN_POINTER, 192),
    }
}

pub(super) struct Usage {
    pub id: FunctionId,
    pub needs: Needs,
    pub traits: Traits,
    pub callees: Vec<FunctionId>,
    /// Functions whose address is used other than to call them.
    pub addressed: Vec<FunctionId>,
    pub lds: Vec<GlobalId>,
    /// One more than the number of the last argument that is read.
    pub arguments_read: usize,
}

struct Scanner<'a> {
    context: &'a Context<'a>,
    ir: &'a Function,
    version: u8,
    usage: Usage,
}

impl Usage {
    pub fn of(context: &Context, ir: &Function, version: u8) -> Result<Usage, Error> {
        let (needs, traits, callees, addressed, lds) = Default::default();
        let mut scanner = Scanner {
            context,
            ir,
            version,
            usage: Usage { id: ir.id, needs, traits, callees, addressed, lds, arguments_read: 0 },
        };
        for &value in ir.blocks().flat_map(|block| ir.instructions(block)) {
            scanner.scan_instruction(value);
            ir.operands(value).iter().try_for_each(|&operand| scanner.scan_operand(value, operand))?;
        }
        let mut usage = scanner.usage;
        usage.lds.sort_unstable();
        usage.lds.dedup();
        usage.callees.sort_unstable();
        usage.callees.dedup();
        Ok(usage)
    }
}

impl Scanner<'_> {
    #[inline]
    fn scan_instruction(&mut self, value: Value) {
        match self.ir.opcode(value) {
            Opcode::Alloca => self.usage.traits |= Traits::ALLOCAS,
            Opcode::Call | Opcode::CallIndirect => {
                self.usage.traits |= Traits::CALLS;
                match self.ir.callee(value) {
                    Some(Callee::Function(callee)) => self.usage.callees.push(callee),
                    _ => self.usage.traits |= Traits::CALLS_INDIRECTLY,
                }
            }
            Opcode::AddrSpaceCast if self.ir.ty(value).address_space() == Some(AddressSpace::FLAT) => {
                match self.ir.ty(self.ir.operand(value, 0)).address_space() {
                    Some(AddressSpace::LOCAL) => self.read_aperture(AddressSpace::LOCAL),
                    Some(AddressSpace::PRIVATE) => {
                        self.usage.needs.inputs |= Inputs::FLAT_SCRATCH;
                        self.read_aperture(AddressSpace::PRIVATE);
                    }
                    _ => {}
                }
            }
            Opcode::Intrinsic(intrinsic) => {
                self.scan_intrinsic(intrinsic, self.context.declaration, self.context.target)
            }
            _ => {}
        }
    }

    fn scan_intrinsic(&mut self, intrinsic: Intrinsic, declaration: &Declaration, target: Target) {
        let Usage { needs, traits, .. } = &mut self.usage;
        match intrinsic {
            Intrinsic::IsShared => self.read_aperture(AddressSpace::LOCAL),
            Intrinsic::IsPrivate => self.read_aperture(AddressSpace::PRIVATE),
            Intrinsic::Trap if target.trap_needs_queue_pointer() => needs.inputs |= Inputs::QUEUE_POINTER,
            Intrinsic::KernargSegmentPtr if declaration.is_kernel() => {
                let hidden = Inputs::HIDDEN_POINTER | Inputs::ANY_HIDDEN_ARGUMENT;
                needs.inputs |=
                    Inputs::KERNARG_POINTER | (hidden & Inputs::allowed_by(declaration.attributes.unused_inputs));
            }
            Intrinsic::StackSave | Intrinsic::StackRestore => *traits |= Traits::MOVES_STACK_POINTER,
            Intrinsic::SetInactive | Intrinsic::StrictWwm => *traits |= Traits::WHOLE_WAVE,
            Intrinsic::GlobalLoadLds | Intrinsic::LoadToLds | Intrinsic::BufferLoadLds => {
                *traits |= Traits::LOADS_TO_LDS
            }
            _ => needs.inputs |= Inputs::read_by(intrinsic),
        }
    }

    fn read_aperture(&mut self, space: AddressSpace) {
        match aperture_place(self.version, space) {
            _ if self.context.target.has_aperture_registers() => {}
            (Inputs::HIDDEN_POINTER, offset) => self.usage.needs.read_hidden(offset.into(), 4),
            (input, _) => self.usage.needs.inputs |= input,
        }
    }

    #[inline]
    fn scan_operand(&mut self, user: Value, operand: Value) -> Result<(), Error> {
        match self.ir.opcode(operand) {
            Opcode::Argument => self.usage.arguments_read = self.usage.arguments_read.max(operand.0 as usize + 1),
            Opcode::Global | Opcode::Aggregate => self.scan_constant(operand)?,
            Opcode::Intrinsic(Intrinsic::ImplicitArgPtr) | Opcode::PtrAdd
                if self.ir.ty(operand) == Type::CONSTANT_POINTER =>
            {
                match self.hidden_offset(operand) {
                    Some(offset) if self.ir.opcode(user) == Opcode::Load => {
                        self.usage.needs.read_hidden(offset, self.context.module.types.store_size(self.ir.ty(user)))
                    }
                    Some(_) if self.hidden_offset(user).is_none() => {
                        self.usage.needs.inputs |= Inputs::ANY_HIDDEN_ARGUMENT
                    }
                    _ => {}
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// How far into the hidden arguments `pointer` is known to point.
    fn hidden_offset(&self, pointer: Value) -> Option<u64> {
        match (self.ir.opcode(pointer), self.ir.operands(pointer)) {
            (Opcode::Intrinsic(Intrinsic::ImplicitArgPtr), _) => Some(0),
            (Opcode::PtrAdd, &[base, offset]) if self.ir.intrinsic(base) == Some(Intrinsic::ImplicitArgPtr) => {
                self.ir.int_value(offset)
            }
            _ => None,
        }
    }

    fn scan_constant(&mut self, constant: Value) -> Result<(), Error> {
        match self.ir.symbol(constant) {
            Some(Symbol::Function(function)) => self.usage.addressed.push(function),
            Some(Symbol::Variable(id)) => {
                let variable = &self.context.module.globals[id];
                match variable.address_space {
                    AddressSpace::LOCAL if self.usage.lds.last() == Some(&id) => {}
                    AddressSpace::LOCAL => self.usage.lds.push(id),
                    space if space.pointer_bits() == 64 || space == AddressSpace::CONSTANT_32BIT => {}
                    space => {
                        let name = variable.name.escape_debug();
                        return Err(function_error(
                            self.context.declaration,
                            format_args!(
                                "`@{name}` is in address space {}, where variables are not supported",
                                space.0
                            ),
                        ));
                    }
                }
            }
            None => self.ir.operands(constant).iter().try_for_each(|&member| self.scan_constant(member))?,
        }
        Ok(())
    }
}
