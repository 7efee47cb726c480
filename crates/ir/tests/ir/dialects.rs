//! Spellings from before and after LLVM 22, and from front ends that write IR themselves.

use wavelane_ir::{DenormalHandling, FunctionFlags, Type};

use crate::{body, module};

#[test]
fn typed_pointers_become_opaque() {
    let module = module(
        "%node = type { %node addrspace(1)*, i32 (i8*, ...)* }
         define i32 @f(%node addrspace(1)* %p) {
           %q = bitcast %node addrspace(1)* %p to i32 addrspace(1)*
           %v = load i32, i32 addrspace(1)* %q
           ret i32 %v
         }",
    );
    assert_eq!(body(&module), ["load i32, ptr addrspace(1) %v0, align 4", "ret i32 %v1"]);
}

#[test]
fn floats_have_many_spellings() {
    let cases = [
        ("float f0x3727C5AC", 0x3727_c5ac),
        ("float -inf", 0xff80_0000),
        ("float 1.000000e-01", 0x3dcc_cccd),
        ("float 0x7FF0000020000000", 0x7f80_0001),
        ("bfloat +nan(0x3F)", 0x7fff),
        ("bfloat 0xR3F80", 0x3f80),
        ("half -qnan", 0xfe00),
        ("half 0x3FF0020000001000", 0x3c01),
        ("double 0x1.8p1", 3f64.to_bits()),
    ];
    for (constant, bits) in cases {
        let ty = constant.split(' ').next().unwrap();
        let module = module(&format!("define {ty} @f() {{ ret {constant} }}"));
        let function = module.functions.values().next().unwrap();
        assert_eq!(function.values().find_map(|value| function.float_bits(value)), Some(bits), "{constant}");
    }
}

#[test]
fn newer_attributes_and_triples_are_understood() {
    let module = module(
        r#"target triple = "amdgpu11.00-amd-amdhsa"
           define void @f(ptr captures(none) unheard_of(3) %p) #0 { ret void }
           attributes #0 = { denormal_fpenv(float: preservesign) "uniform-work-group-size" also_new(1, 2) }"#,
    );
    let attributes = &module.declarations.values().next().unwrap().attributes;
    assert_eq!(attributes.denormal_mode_of(Type::F32).output, DenormalHandling::PreserveSign);
    assert_eq!(attributes.denormal_mode_of(Type::F64).output, DenormalHandling::Ieee);
    assert_eq!(attributes.flags, FunctionFlags::UNIFORM_WORK_GROUP_SIZE);
}

#[test]
fn hints_vanish_and_old_intrinsics_are_upgraded() {
    let module = module(
        r#"define i32 @f(ptr addrspace(3) %p, i32 %x) {
             #dbg_value(i32 %x, !9, !DIExpression(), !9)
             call void @llvm.dbg.value(metadata i32 %x, metadata !9, metadata !DIExpression())
             %t = call token @llvm.experimental.convergence.entry()
             %e = call i32 @llvm.expect.i32(i32 %x, i32 0)
             %a = call i32 @llvm.amdgcn.atomic.inc.i32.p3i32(ptr addrspace(3) %p, i32 %e, i32 2, i32 0, i1 false)
             %r = call i32 @__wavelane_reduce_max_u32(i64 15, i32 %a) [ "convergencectrl"(token %t) ]
             ret i32 %r
           }"#,
    );
    let instructions = body(&module);
    assert_eq!(instructions.len(), 3);
    assert!(instructions[0].starts_with("atomicrmw uinc_wrap ptr addrspace(3) %v0, i32 %v1 syncscope(\"agent\") mono"));
    assert_eq!(instructions[1], "call i32 @llvm.amdgcn.wave.reduce.umax(i32 %v6, i64 15, i32 0)");
}

#[test]
fn braces_in_comments_and_strings_do_not_end_a_body() {
    let module = module("define void @f() { ; }\n call void asm \"} ; {\", \"\"() ; \"\n ret void }");
    assert_eq!(body(&module), ["call void asm \"} ; {\", \"\"()", "ret void"]);
}

#[test]
fn value_numbers_may_skip() {
    let module = module("define i32 @f(i32 %5) { %2000000000 = add i32 %5, 1\n ret i32 %2000000000 }");
    assert_eq!(body(&module), ["add i32 %v0, 1", "ret i32 %v2"]);
}
