//! The checker's tests.

mod descriptors;
mod operands;
mod rules;

use wavelane_checker::{Finding, MachineCode, check_code};
use wavelane_isa::Target;

fn check_bytes(target: Target, is_kernel: bool, bytes: &[u8]) -> Vec<Finding> {
    check_code(MachineCode { name: "test", target, is_kernel, address: 0, bytes })
}

fn assemble(target: Target, text: &str) -> Vec<u8> {
    wavelane_isa::assemble(target, text).unwrap_or_else(|error| panic!("{target}: {error} in\n{text}"))
}

fn categories(findings: &[Finding]) -> Vec<&'static str> {
    findings.iter().map(|finding| finding.category.name()).collect()
}
