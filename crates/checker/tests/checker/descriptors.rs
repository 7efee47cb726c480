//! Descriptors that do not suit their code or their processor.

use crate::assemble;
use wavelane_isa::Target;
use wavelane_isa::code_object::{
    CodeObject, Definition, Function, Kernel, KernelDescriptor, KernelMetadata, Program, Relocation, RelocationKind,
    Symbol, UserSgprs,
};

/// A code object whose kernel has 8 VGPRs and 40 SGPRs, runs `body` and calls a function that runs `callee`.
fn object(gpu: &str, body: &str, callee: &str, adjust: impl FnOnce(&mut KernelDescriptor)) -> CodeObject {
    let target = Target::parse(gpu).unwrap();
    let mut descriptor = KernelDescriptor { vgprs: 8, accum_offset: 8, sgprs: 40, ..KernelDescriptor::new(target) };
    descriptor.count_user_sgprs(target);
    adjust(&mut descriptor);
    let mut program = Program::new(target);
    let code = assemble(target, &format!("s_waitcnt 0\n{callee}\ns_setpc_b64 s[30:31]"));
    let symbol = program.add(Symbol::local("callee", Definition::Function(Function { code, ..Function::default() })));
    let call = "s_getpc_b64 s[0:1]\ns_add_u32 s0, s0, 0x100\ns_addc_u32 s1, s1, 0x100\ns_swappc_b64 s[30:31], s[0:1]";
    let relocations = [(8, RelocationKind::Rel32Lo, 4), (16, RelocationKind::Rel32Hi, 12)];
    let function = Function {
        code: assemble(target, &format!("{call}\n{body}\ns_endpgm")),
        relocations: relocations.map(|(offset, kind, addend)| Relocation { offset, kind, symbol, addend }).to_vec(),
        kernel: Some(Box::new(Kernel::new(target, "kernel", descriptor, KernelMetadata::default()))),
        ..Function::default()
    };
    program.add(Symbol::protected("kernel", Definition::Function(function)));
    CodeObject::read(&program.to_hsaco().unwrap()).unwrap()
}

#[track_caller]
fn assert_problems(object: &CodeObject, expected: &[&str]) {
    let problems: Vec<_> = wavelane_checker::check(object).into_iter().map(|finding| finding.problem).collect();
    assert_eq!(problems, expected);
}

#[test]
fn registers_up_to_the_count_are_fine() {
    for gpu in ["gfx802", "gfx900", "gfx942", "gfx1100"] {
        assert_problems(&object(gpu, "v_mov_b32 v7, s33", "", |_| {}), &[]);
    }
}

#[test]
fn registers_beyond_the_count() {
    assert_problems(
        &object("gfx1100", "", "v_mov_b32 v8, 0", |_| {}),
        &["the code needs 9 VGPRs, and the descriptor gives it 8"],
    );
    assert_problems(
        &object("gfx942", "v_accvgpr_write_b32 a0, s34", "", |_| {}),
        &[
            "the code needs 1 AGPRs, and the descriptor gives it 0",
            "the code needs 35 numbered SGPRs, and the descriptor gives it 34",
        ],
    );
}

#[test]
fn a_wide_shift_reads_past_its_count() {
    let shift = "v_lshlrev_b64 v[0:1], v7, v[0:1]";
    assert_problems(&object("gfx90a", shift, "", |_| {}), &["the code needs 9 VGPRs, and the descriptor gives it 8"]);
    assert_problems(&object("gfx942", shift, "", |_| {}), &[]);
}

#[test]
fn initialization_bugs() {
    assert_problems(
        &object("gfx1100", "", "", |descriptor| descriptor.user_sgpr_count = 2),
        &["gfx1100 starts a wave wrongly with only 2 user and system SGPRs"],
    );
    assert_problems(
        &object("gfx802", "", "", |descriptor| descriptor.sgprs = 104),
        &["gfx802 starts a wave wrongly with 104 SGPRs"],
    );
}

#[test]
fn inputs_and_memory() {
    assert_problems(
        &object("gfx942", "", "", |descriptor| {
            (descriptor.user_sgprs, descriptor.lds_bytes, descriptor.scratch_bytes) =
                (UserSgprs::SCRATCH_DESCRIPTOR, 65540, 4);
        }),
        &[
            "4 user SGPRs are enabled and 0 counted",
            "gfx942 sets up scratch itself, yet its descriptor or base is requested",
            "65540 bytes of LDS are above the limit of 65536",
            "the kernel has a stack, but scratch is not enabled",
        ],
    );
}

#[test]
fn a_work_group_must_fit() {
    let object = object("gfx900", "", "", |descriptor| descriptor.vgprs = 68);
    assert_problems(&object, &["a work-group of 1024 does not fit with 68 vector registers"]);
}

#[test]
fn reserved_bits_and_metadata() {
    let mut object = object("gfx942", "", "", |_| {});
    object.kernels[0].descriptor_bytes[12] = 1;
    object.kernels[0].descriptor.lds_bytes = 16;
    assert_problems(
        &object,
        &["byte 12 has the reserved bits 0x01", "the LDS size is 16 in the descriptor and 0 in the metadata"],
    );
}
