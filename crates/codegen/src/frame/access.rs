//! Moves vector registers to and from the frame.

use wavelane_isa::{Format, Inst, Op, Operand, Reg, RegRange, Target};

use super::{Frame, SCRATCH_DESCRIPTOR, stack_scale_log2};
use crate::finish::{Code, Note};
use crate::select::{Piece, load_op, store_op};

/// How an access reaches the frame.
#[derive(Clone, Copy)]
pub(super) struct Route {
    /// `None` in a kernel, whose frame starts at zero.
    pub base: Option<Reg>,
    /// A free SGPR, for distant slots.
    pub spare: Reg,
    pub is_store: bool,
    pub note: Note,
}

fn format(target: Target) -> Format {
    if target.has_architected_scratch() { Format::Scratch } else { Format::Buffer }
}

pub(super) fn max_offset(target: Target) -> u32 {
    *target.usable_offset_range(format(target)).end() as u32
}

impl Frame<'_> {
    /// Stores vector registers at byte `offset` of the frame, or loads them.
    pub fn transfer(
        &self,
        range: RegRange,
        offset: u32,
        is_store: bool,
        is_scc_live: impl Fn() -> bool,
        note: Note,
        code: &mut Code,
    ) {
        self.transfer_by(
            Route { base: self.function.frame_base, spare: self.offset_register, is_store, note },
            range,
            offset,
            is_scc_live,
            code,
        );
    }

    pub(super) fn transfer_by(
        &self,
        route: Route,
        range: RegRange,
        offset: u32,
        is_scc_live: impl Fn() -> bool,
        code: &mut Code,
    ) {
        let (target, format) = (self.target, format(self.target));
        let (mut done, mut base, mut reached) = (0, route.base, 0);
        while done < range.count {
            let (first, offset) = (range.first.offset(done.into()), offset.saturating_add(4 * u32::from(done)));
            if offset - reached > max_offset(target) {
                (base, reached) = (Some(route.spare), offset);
                self.point_spare_at(route, offset, &is_scc_live, code);
            }
            let is_aligned = first.0.is_multiple_of(target.register_alignment(first, 2));
            let count = if format == Format::Scratch && is_aligned { (range.count - done).min(4) } else { 1 };
            let (piece, data) = (Piece::Bytes(4 * u32::from(count)), Operand::reg(first, count));
            let mut inst = match route.is_store {
                true => Inst::new(store_op(format, piece), &[], &[Operand::None, data]),
                false => Inst::new(load_op(format, piece), &[data], &[]),
            };
            match format {
                Format::Scratch => inst.srcs[2] = base.map_or(Operand::None, Operand::from),
                _ => {
                    (inst.srcs[2], inst.srcs[3]) =
                        (SCRATCH_DESCRIPTOR.into(), base.map_or(Operand::imm(0), Operand::from))
                }
            }
            code.push(inst.with_offset((offset - reached) as i32), route.note);
            done += count;
        }
    }

    fn point_spare_at(&self, route: Route, offset: u32, is_scc_live: impl Fn() -> bool, code: &mut Code) {
        let (spare, distance) = (Operand::from(route.spare), Operand::imm(offset << stack_scale_log2(self.target)));
        let mut emit = |op, defs: &[Operand], sources: &[Operand]| code.push(Inst::new(op, defs, sources), route.note);
        match route.base {
            None => emit(Op::s_mov_b32, &[spare], &[distance]),
            // The sum is even, so its lowest bit can carry SCC through the addition.
            Some(base) if is_scc_live() => {
                emit(Op::s_addc_u32, &[spare], &[base.into(), distance]);
                emit(Op::s_bitcmp1_b32, &[], &[spare, Operand::imm(0)]);
                emit(Op::s_bitset0_b32, &[spare], &[Operand::imm(0), spare]);
            }
            Some(base) => emit(Op::s_add_i32, &[spare], &[base.into(), distance]),
        }
    }
}
