//! Proves, over every path, that AMD GPU machine code keeps the hardware's rules: wait counts, hazards, clauses,
//! operand limits and the kernel descriptor. It works on any compiler's code.

mod clauses;
mod descriptor;
mod finding;
mod function;
mod hazards;
mod operands;
mod paths;
mod report;
mod scalar_writes;
mod usage;
mod waits;

pub use finding::{Category, Finding, Site};

use function::Function;
use report::Report;
use usage::Usage;
use wavelane_isa::Target;
use wavelane_isa::code_object::CodeObject;

/// One function's machine code.
#[derive(Clone, Copy)]
pub struct MachineCode<'a> {
    pub name: &'a str,
    pub target: Target,
    /// Whether a dispatch enters it, rather than a call.
    pub is_kernel: bool,
    pub address: u64,
    pub bytes: &'a [u8],
}

/// Checks every function and kernel descriptor. No findings means that the rules hold.
pub fn check(object: &CodeObject) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut usages = Vec::new();
    for info in &object.functions {
        let (target, is_kernel) = (info.target, info.kernel.is_some());
        let code = MachineCode { name: &info.name, target, is_kernel, address: info.address, bytes: object.code(info) };
        let function = Function::decode(code);
        findings.extend(check_decoded(&function));
        usages.push(Usage::of(&function));
    }
    usage::add_callees(object, &mut usages);
    for kernel in &object.kernels {
        let function = object.functions.binary_search_by_key(&kernel.entry, |function| function.address);
        descriptor::check(kernel, function.ok().map(|index| &usages[index]), &mut findings);
    }
    findings
}

/// Checks one function on its own, with no descriptor.
pub fn check_code(code: MachineCode) -> Vec<Finding> {
    check_decoded(&Function::decode(code)).collect()
}

fn check_decoded(function: &Function) -> impl Iterator<Item = Finding> + use<> {
    let mut report = Report::new(function);
    function.report_dead_ends(&mut report);
    operands::check(function, &mut report);
    waits::check(function, &mut report);
    hazards::check(function, &mut report);
    scalar_writes::check(function, &mut report);
    clauses::check(function, &mut report);
    report.into_findings()
}
