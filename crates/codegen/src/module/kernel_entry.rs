//! How a kernel's waves start: which inputs the descriptor asks for, and in which registers they arrive.

use wavelane_ir::{DenormalHandling, DenormalMode, Error, FunctionFlags, ParameterFlags, Type};
use wavelane_isa::code_object::{EntryState, KernelDescriptor, UserSgprs};
use wavelane_isa::counters::{Counter, Wait};
use wavelane_isa::{Inst, Op, Operand, Reg, RegRange, Target};

use super::kernel_arguments::ArgumentLayout;
use super::usage::{Inputs, Needs};
use crate::Context;

/// Firmware that preloads arguments enters this many bytes late.
const PRELOAD_HEADER_BYTES: usize = 256;

pub(crate) struct KernelEntry {
    pub arguments: ArgumentLayout,
    pub needs: Needs,
    /// Without the resources, which are known only at the end.
    pub descriptor: KernelDescriptor,
    /// As if scratch were enabled, which moves no other input.
    pub state: EntryState,
    has_packed_ids: bool,
}

impl KernelEntry {
    /// Leaves in `needs` the inputs that arrive.
    pub(super) fn new(
        context: &Context,
        version: u8,
        needs: &mut Needs,
        arguments_read: usize,
    ) -> Result<KernelEntry, Error> {
        let (target, declaration) = (context.target, context.declaration);
        let arguments = ArgumentLayout::new(context.module, declaration, version, *needs)?;
        let inputs = &mut needs.inputs;
        if arguments_read > 0 || inputs.contains(Inputs::HIDDEN_POINTER) {
            *inputs |= Inputs::KERNARG_POINTER;
        }
        for (id, extent) in
            Inputs::WORKITEM_IDS.into_iter().zip(declaration.required_work_group_size.unwrap_or_default())
        {
            inputs.set(id, inputs.contains(id) && extent != 1);
        }

        let attributes = &declaration.attributes;
        let mut descriptor = KernelDescriptor::new(target);
        descriptor.kernarg_bytes = arguments.bytes;
        descriptor.float_mode =
            denormal_field(attributes.denormal_mode_of(Type::F32)) << 4 | denormal_field(attributes.denormal_mode) << 6;
        descriptor.ieee_mode &= !attributes.flags.contains(FunctionFlags::NO_IEEE_MODE);
        descriptor.dx10_clamp &= !attributes.flags.contains(FunctionFlags::NO_DX10_CLAMP);
        descriptor.group_ids = Inputs::GROUP_IDS.map(|id| inputs.contains(id));
        descriptor.last_workitem_dimension =
            Inputs::WORKITEM_IDS.iter().rposition(|&id| inputs.contains(id)).unwrap_or(0) as u8;
        let user_sgprs = [
            (UserSgprs::SCRATCH_DESCRIPTOR, !target.has_architected_scratch()),
            (UserSgprs::DISPATCH_PTR, inputs.contains(Inputs::DISPATCH_POINTER)),
            (UserSgprs::QUEUE_PTR, inputs.contains(Inputs::QUEUE_POINTER)),
            (UserSgprs::KERNARG_PTR, inputs.contains(Inputs::KERNARG_POINTER)),
            (UserSgprs::DISPATCH_ID, inputs.contains(Inputs::DISPATCH_ID)),
            (UserSgprs::FLAT_SCRATCH_INIT, inputs.contains(Inputs::FLAT_SCRATCH) && !target.has_architected_scratch()),
        ];
        descriptor.user_sgprs =
            user_sgprs.into_iter().filter(|&(_, is_needed)| is_needed).map(|(input, _)| input).collect();
        if target.has_kernarg_preload() {
            let room = Target::MAX_USER_SGPRS - u32::from(descriptor.user_sgprs.dwords());
            let leading = declaration.signature.parameters[..arguments_read].iter().zip(&arguments.places);
            let marked = leading.take_while(|(parameter, _)| parameter.flags.contains(ParameterFlags::IN_REGISTER));
            descriptor.preload_dwords = marked
                .map(|(_, place)| (place.offset + place.bytes).div_ceil(4))
                .take_while(|&end| end <= room)
                .last()
                .unwrap_or(0) as u8;
        }
        descriptor.count_user_sgprs(target);
        let state = KernelDescriptor { enable_scratch: true, ..descriptor }.entry_state(target);
        Ok(KernelEntry {
            arguments,
            needs: *needs,
            descriptor,
            state,
            has_packed_ids: target.has_packed_workitem_ids(),
        })
    }

    /// The registers of a single input, unless it shares one or needs no allocation.
    pub fn place(&self, input: Inputs) -> Option<RegRange> {
        let dimension = |ids: [Inputs; 3]| ids.iter().position(|&id| id == input);
        match input {
            Inputs::DISPATCH_POINTER => self.state.dispatch_ptr,
            Inputs::QUEUE_POINTER => self.state.queue_ptr,
            Inputs::KERNARG_POINTER => self.state.kernarg_ptr,
            Inputs::DISPATCH_ID => self.state.dispatch_id,
            _ if Inputs::ANY_WORKITEM_ID.contains(input) => dimension(Inputs::WORKITEM_IDS)
                .filter(|_| !self.has_packed_ids)
                .map(|index| Reg::vgpr(index as u16).into()),
            _ => self.state.group_ids[dimension(Inputs::GROUP_IDS)?]
                .filter(|register| register.is_sgpr())
                .map(RegRange::from),
        }
    }

    /// The code before the kernel's own, which loads the preloaded arguments where the firmware has not.
    pub(super) fn preload_header(&self, target: Target) -> Result<Vec<u8>, wavelane_isa::Error> {
        let (Some(preloaded), Some(pointer)) = (self.state.preloaded, self.state.kernarg_ptr) else {
            return Ok(Vec::new());
        };
        let mut insts = Vec::new();
        for done in (0..preloaded.count).step_by(2) {
            let (op, count) = if done + 1 < preloaded.count { (Op::s_load_b64, 2) } else { (Op::s_load_b32, 1) };
            insts.push(
                Inst::new(op, &[Operand::reg(preloaded.first.offset(done.into()), count)], &[pointer.into()])
                    .with_offset(4 * i32::from(done)),
            );
        }
        Wait::zero(target, &[Counter::of_scalar_loads(target)]).for_each_inst(target, |wait| insts.push(wait));
        let mut bytes = Vec::with_capacity(PRELOAD_HEADER_BYTES);
        wavelane_isa::encode_all(target, &insts, &mut bytes)?;
        let padding = (PRELOAD_HEADER_BYTES - bytes.len()) / 4 - 1;
        let mut rest = vec![Inst::with_simm16(Op::s_nop, 0); padding + 1];
        rest[0] = Inst::with_simm16(Op::s_branch, padding as i32);
        wavelane_isa::encode_all(target, &rest, &mut bytes)?;
        Ok(bytes)
    }
}

/// The mode register's low bit keeps denormal operands, and its high bit denormal results.
fn denormal_field(mode: DenormalMode) -> u8 {
    u8::from(mode.input != DenormalHandling::PreserveSign)
        | u8::from(mode.output != DenormalHandling::PreserveSign) << 1
}
