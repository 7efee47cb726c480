//! The assembler's syntax and messages.

use crate::target;
use wavelane_isa::{Assembly, assemble};

#[test]
fn spellings_of_the_same_code() {
    let cases = [
        ("gfx1100", "\u{feff}\r\n  S_NOP 1 ; x\r\n// y\r\n/* a\n b */ s_endpgm # z", "s_nop 1\ns_endpgm"),
        ("gfx1100", "n = 3\n.set m, n * 2 + 1\ns_mov_b32 s[n], (1 << m) | 1", "s_mov_b32 s3, 129"),
        ("gfx1100", ".long 0xbf800001\n.byte 0, 0, 0xb0, 0xbf", "s_nop 1\ns_endpgm"),
        (
            "gfx1100",
            "global_load_dwordx2 [v0, v1], v[2:3], off, offset:4*2",
            "global_load_b64 v[0:1], v[2:3], off offset:8",
        ),
        ("gfx1100", "v_add_f16 v0, v1, v2", "v_add_f16_e32 v0.l, v1.l, v2.l"),
        ("gfx942", "v_add_f32 v0, neg(abs(v1)), -.5", "v_add_f32_e64 v0, -|v1|, -0.5"),
        (
            "gfx942",
            "v_cmp_lt_f32 v0, v1\nv_cndmask_b32 v0, v1, v2",
            "v_cmp_lt_f32 vcc, v0, v1\nv_cndmask_b32 v0, v1, v2, vcc",
        ),
        (
            "gfx942",
            "v_mov_b32 v0, v1 row_shr:1 bound_ctrl:0",
            "v_mov_b32_dpp v0, v1 row_shr:1 row_mask:0xf bound_ctrl:1",
        ),
        ("gfx942", "v_accvgpr_read v0, acc1", "v_accvgpr_read_b32 v0, a1"),
        ("gfx942", "s_waitcnt vmcnt(17) & lgkmcnt(0)", "s_waitcnt 0x4071"),
        ("gfx942", "ds_swizzle_b32 v0, v1 offset:swizzle(BROADCAST, 8, 3)", "ds_swizzle_b32 v0, v1 offset:0x78"),
    ];
    for (id, written, plain) in cases {
        assert_eq!(assemble(target(id), written).unwrap(), assemble(target(id), plain).unwrap(), "{written}");
    }
}

#[test]
fn branches_find_their_labels() {
    let text = "1: s_cbranch_scc0 1f\ns_mov_b32 s0, 1000\n1: s_cbranch_scc1 1b\ns_branch end\nend:";
    let assembly = Assembly::parse(target("gfx1100"), text).unwrap();
    assert_eq!(assembly.branches, [(0, 2), (2, 2), (3, 4)]);
    assert_eq!([0, 2, 3].map(|index| assembly.insts[index].mods.offset), [2, -1, 0]);
}

#[test]
fn faults_are_named_with_their_line() {
    let nested = format!("s_nop {}", "(".repeat(10_000));
    let cases = [
        ("gfx942", "v_dual_mov_b32 v0, v1", "dual issue needs two"),
        ("gfx942", "s_delay_alu 0", "gfx942 has no instruction \"s_delay_alu\""),
        ("gfx942", "buffer_load_dword v0, off, s[0:3], 0 offset:4100", "the offset 4100 is outside 0 to 4095"),
        ("gfx942", "v_fma_f32 v0, v1, v2, 100", "takes no literal"),
        ("gfx942", "s_mov_b32 s102, 0", "s102 is misaligned or does not exist"),
        ("gfx1100", "s_mov_b64 s[1:2], 0", "s[1:2] is misaligned"),
        ("gfx1100", "v_add_f64 v[0:1], 0.1, v[2:3]", "0.1 does not fit"),
        ("gfx1100", "v_fma_f32 v0, 100, 101, v1", "two different literals"),
        ("gfx1100", "v_mov_b32 v0, v[1:2]", "not v[1:2]"),
        ("gfx1100", "v_mov_b32 v0", "takes 2 operands here, not 1"),
        ("gfx1100", "v_mov_b32 v0, v1 row_bcast:15", "has no DPP control"),
        ("gfx1100", "v_and_b32 v0, -v1, v2", "cannot take `neg`"),
        ("gfx1100", "s_branch nowhere", "the label nowhere is not defined"),
        ("gfx1100", ".macro m", "the directive .macro is not supported"),
        ("gfx1100", &nested, "nested more than 64 deep"),
    ];
    for (id, line, reason) in cases {
        let error = assemble(target(id), &format!("s_nop 0\n{line}")).unwrap_err();
        assert!(error.line() == Some(2) && error.message().contains(reason), "{error}");
    }
}
