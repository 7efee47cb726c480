//! Atomic read-modify-write instructions. Those that no instruction performs have become loops by now.

use wavelane_ir::{Error, IntPredicate, Opcode, Value};
use wavelane_isa::{Accepts, Format, Op};

use super::access::Policy;
use super::address::Address;
use super::memory_model::Direction;
use super::opcodes::{atomic_op, compare_and_swap_op};
use crate::mir::{File, Operand};
use crate::select::{Dwords, Part, Parts, Selector};

impl Selector<'_> {
    pub(super) fn select_atomic(&mut self, atomic: Value) -> Result<(), Error> {
        let (operands, access) = (self.ir.operands(atomic), self.ir.memory_access(atomic).unwrap_or_default());
        let (ty, is_used) = (self.ir.ty(operands[1]), self.use_count(atomic) > 0);
        let address = self.address_of(atomic, operands[0])?;
        self.check_single_instruction(atomic, ty, address, access)?;
        let (op, new, expected) = match self.ir.opcode(atomic) {
            Opcode::AtomicRmw(operation) => {
                (atomic_op(self.target, address.format, operation, ty, is_used), operands[1], None)
            }
            _ => (compare_and_swap_op(address.format, ty, is_used), operands[2], Some(operands[1])),
        };
        let op = op
            .filter(|_| address.space != wavelane_ir::AddressSpace::PRIVATE)
            .ok_or_else(|| self.unsupported(atomic))?;
        let (new, expected) = (self.dwords(new), expected.map(|expected| self.dwords(expected)).unwrap_or_default());
        let direction = Direction::Update { returns: is_used || self.always_returns(op) };
        let policy = self.before_access(access, address.space, direction);
        let old = self.emit_atomic(op, address, [&new, &expected], is_used, policy);
        self.after_access(access, address.space, direction);
        if is_used {
            let mut parts: Parts = old.iter().copied().map(Part::Dword).collect();
            if !expected.is_empty() {
                let succeeded = self.compare_words(IntPredicate::Eq, &old, &expected);
                parts.push(self.boolean_part(succeeded));
            }
            self.define_parts(atomic, parts);
        }
        Ok(())
    }

    fn always_returns(&self, op: Op) -> bool {
        let result = op.info().defs[0];
        let is_saturating =
            matches!(op, Op::global_atomic_csub_u32 | Op::buffer_atomic_csub_u32 | Op::flat_atomic_csub_u32);
        let is_conditional = matches!(
            op,
            Op::global_atomic_cond_sub_u32 | Op::buffer_atomic_cond_sub_u32 | Op::flat_atomic_cond_sub_u32
        );
        is_saturating || is_conditional || (result.exists() && !result.accepts.contains(Accepts::NONE))
    }

    /// Returns the old value if `is_used`. Only a compare-and-swap has an `expected` value.
    pub(super) fn emit_atomic(
        &mut self,
        op: Op,
        address: Address,
        [new, expected]: [&[Operand]; 2],
        is_used: bool,
        policy: Policy,
    ) -> Dwords {
        let (count, returns) = (new.len() as u8, is_used || self.always_returns(op));
        let both: Dwords = new.iter().chain(expected).copied().collect();
        let mut result = None;
        let data = match address.format {
            Format::Ds if !expected.is_empty() => {
                [new, expected].map(|dwords| self.join_in(File::Vector, dwords).into())
            }
            // A buffer atomic returns into its data.
            Format::Buffer if returns => {
                let data = self.function.variable(File::Vector, both.len() as u8);
                self.copy_dwords_into(data, &both);
                result = Some(data.slice(0, count));
                [data.into(), Operand::None]
            }
            _ => [self.join_in(File::Vector, &both).into(), Operand::None],
        };
        let mut inst = self.addressed(op, address, data);
        if returns {
            inst.defs[0] = result.unwrap_or_else(|| self.function.tuple(File::Vector, count)).into();
        }
        let [old, _] = self.emit_inst(policy.apply(inst));
        (0..count).filter(|_| is_used).map(|index| old.dword(index)).collect()
    }
}
