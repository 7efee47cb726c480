//! Checks the rules about one instruction's operands, which its encoding does not enforce.

use crate::Category;
use crate::function::Function;
use crate::report::Report;
use wavelane_isa::{
    Form, Inst, Op, OpFlags, Operand, RegRange, Target, Unit, constant_bus_uses, validate, validate_dual,
};

pub(crate) fn check(function: &Function, report: &mut Report) {
    let target = function.target;
    for index in function.reachable() {
        let inst = &function.insts[index];
        let (error, (category, remedy)) = match validate(target, inst) {
            Err(_) if clobbers_only_unused_half(function, index) => continue,
            Err(error) => (error, diagnose(inst, target)),
            Ok(()) if inst.form != Form::DualX => continue,
            Ok(()) => match validate_dual(target, inst, &function.insts[index + 1]) {
                Err(error) => (error, (Category::DualIssue, "change one half's operands, or issue the two apart")),
                Ok(()) => continue,
            },
        };
        report.add(category, None, index, error.to_string(), remedy.to_owned());
    }
}

/// How many instructions to follow a 64-bit product, looking for a use of its high half.
const USE_SEARCH_LIMIT: usize = 64;

fn wide_addend(inst: &Inst) -> Option<RegRange> {
    inst.srcs[2].as_reg().filter(|_| matches!(inst.op, Op::v_mad_u64_u32 | Op::v_mad_i64_i32))
}

/// Whether this is a 64-bit multiply-add used as a 32-bit one. Its result may then overlap the addend's high half,
/// which feeds only the high half of the result.
fn clobbers_only_unused_half(function: &Function, index: usize) -> bool {
    let (inst, target) = (&function.insts[index], function.target);
    let (Some(addend), Some(result)) = (wide_addend(inst), inst.defs[0].as_reg()) else { return false };
    let without_addend =
        |inst: &Inst| Inst { srcs: [inst.srcs[0], inst.srcs[1], Operand::imm(0), Operand::None], ..*inst };
    if addend.first.offset(1) != result.first || validate(target, &without_addend(inst)).is_err() {
        return false;
    }
    let high = RegRange::from(result.first.offset(1));
    let following = std::iter::successors(function.next(index), |&index| function.next(index));
    for later in following.take(USE_SEARCH_LIMIT).map(|index| &function.insts[index]) {
        let is_read = match wide_addend(later) {
            Some(addend) => addend.first == high.first || without_addend(later).reads(target, high),
            None => later.reads(target, high),
        };
        if is_read || later.writes(target, high) || later.info().is(OpFlags::BRANCH) {
            return !is_read;
        }
    }
    true
}

/// The kind of rule that an invalid instruction breaks, and the remedy.
fn diagnose(inst: &Inst, target: Target) -> (Category, &'static str) {
    let mut tuples = inst.defs.iter().chain(&inst.srcs).filter_map(|operand| operand.as_reg());
    if tuples.any(|tuple| {
        !tuple.first.is_any_width() && tuple.first.0 % target.register_alignment(tuple.first, tuple.count) != 0
    }) {
        (Category::Alignment, "move the tuple to an aligned register")
    } else if inst.info().unit() == Unit::Valu && constant_bus_uses(inst) > target.constant_bus_limit(inst.op) {
        (Category::ConstantBus, "copy a scalar source to a VGPR")
    } else if target.is_early_clobber(inst.op) {
        (Category::EarlyClobber, "give the result registers of its own")
    } else {
        (Category::Operand, "use only operands and modifiers that the instruction takes")
    }
}
