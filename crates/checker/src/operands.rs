//! Checks the rules about one instruction's operands, which its encoding does not enforce.

use crate::Category;
use crate::function::Function;
use crate::report::Report;
use wavelane_isa::{Form, Inst, Target, constant_bus_uses, validate, validate_dual};

pub(crate) fn check(function: &Function, report: &mut Report) {
    let target = function.target;
    for index in function.reachable() {
        let inst = &function.insts[index];
        let (error, (category, remedy)) = match validate(target, inst) {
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

/// The kind of rule that an invalid instruction breaks, and the remedy.
fn diagnose(inst: &Inst, target: Target) -> (Category, &'static str) {
    let mut tuples = inst.defs.iter().chain(&inst.srcs).filter_map(|operand| operand.as_reg());
    if tuples.any(|tuple| {
        !tuple.first.is_any_width() && tuple.first.0 % target.register_alignment(tuple.first, tuple.count) != 0
    }) {
        (Category::Alignment, "move the tuple to an aligned register")
    } else if inst.info().unit() == wavelane_isa::Unit::Valu
        && constant_bus_uses(inst) > target.constant_bus_limit(inst.op)
    {
        (Category::ConstantBus, "copy a scalar source to a VGPR")
    } else if target.is_early_clobber(inst.op) {
        (Category::EarlyClobber, "give the result registers of its own")
    } else {
        (Category::Operand, "use only operands and modifiers that the instruction takes")
    }
}
