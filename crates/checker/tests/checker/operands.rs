//! Instructions that are wrong in themselves, and bytes that are no instructions.

use crate::{assemble, categories, check_bytes};
use wavelane_isa::{PROCESSORS, Target};

/// The findings on `text` after `flipped` is XORed into its first eight bytes.
fn corrupted(gpu: &str, text: &str, flipped: u64) -> Vec<&'static str> {
    let target = Target::parse(gpu).unwrap();
    let mut bytes = assemble(target, &format!("{text}\ns_endpgm\ns_endpgm"));
    assert_eq!(check_bytes(target, true, &bytes), []);
    bytes.iter_mut().zip(flipped.to_le_bytes()).for_each(|(byte, flipped)| *byte ^= flipped);
    categories(&check_bytes(target, true, &bytes))
}

#[test]
fn constant_bus() {
    assert_eq!(corrupted("gfx942", "v_fma_f32 v0, s0, s0, v1", 1 << 32), ["constant-bus"]);
    assert_eq!(corrupted("gfx1100", "v_fma_f32 v0, s0, s0, s2", 1 << 32), ["constant-bus"]);
}

#[test]
fn alignment() {
    assert_eq!(corrupted("gfx942", "v_add_f64 v[2:3], v[4:5], v[6:7]", 1), ["alignment"]);
    assert_eq!(corrupted("gfx1100", "s_mov_b64 s[0:1], s[2:3]", 1), ["code"]);
}

#[test]
fn early_clobber() {
    assert_eq!(corrupted("gfx1100", "v_mad_u64_u32 v[4:5], null, v0, v2, 0", 4), ["early-clobber"]);
    assert!(corrupted("gfx1151", "v_mad_u64_u32 v[4:5], null, v0, v2, 0", 4).is_empty());
}

#[test]
fn a_product_may_overlap_an_addend_half_that_does_not_matter() {
    let product = "v_mad_u64_u32 v[5:6], null, v8, v9, v[0:1]";
    assert!(corrupted("gfx1100", &format!("{product}\nv_mov_b32 v7, v1"), 4).is_empty());
    assert_eq!(corrupted("gfx1100", &format!("{product}\nv_mov_b32 v7, v2"), 4), ["early-clobber"]);
}

#[test]
fn dual_issue_banks() {
    assert_eq!(corrupted("gfx1100", "v_dual_mov_b32 v0, v5 :: v_dual_mov_b32 v1, v8", 1), ["dual-issue"]);
}

#[test]
fn only_reachable_bytes_must_be_instructions() {
    assert_eq!(corrupted("gfx1100", "s_nop 0", 0x7f << 16), ["code"]);
    assert!(corrupted("gfx1100", "s_endpgm\ns_nop 0", 0x7f << 48).is_empty());
}

#[test]
fn a_branch_into_an_instruction() {
    assert_eq!(corrupted("gfx942", "s_cbranch_scc0 next\nnext:\ns_mov_b32 s0, 0x12345", 1), ["code"]);
}

#[test]
fn findings_on_random_bytes_lie_within_them() {
    let mut random = fastrand::Rng::with_seed(1);
    for processor in PROCESSORS {
        for _ in 0..200 {
            let bytes: Vec<u8> = std::iter::repeat_with(|| random.u8(..)).take(63).collect();
            for finding in check_bytes(Target::new(processor), random.bool(), &bytes) {
                assert!(finding.second.is_some_and(|site| site.address < 63));
            }
        }
    }
}
