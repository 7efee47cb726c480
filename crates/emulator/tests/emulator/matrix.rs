//! Matrix instructions against the layouts in AMD's programming guides.
//!
//! Each test multiplies A[i][k] = i + 1 (for one k) by B[k][j] = j + 1 and adds a constant, so a result shows its own
//! row and column.

use crate::harness::registers_after;

/// `row` gives the row of D in a register and lane; its column is the lane modulo `size`.
fn check(gpu: &str, size: u32, input_dwords: u32, result_dwords: u32, product: &str, row: fn(u32, u32) -> u32) {
    let zeros: String = (0..input_dwords).map(|dword| format!("v_mov_b32 v{}, 0; ", 8 + dword)).collect();
    // Only the first group of lanes gets values, as f16 in element 0.
    let fill = format!(
        "v_add3_u32 v1, v0, 1, 0; v_cvt_f32_u32 v1, v1; v_cmp_gt_u32 MASK, {size}, v0; v_cndmask_b32_e64 v1, 0, v1, MASK"
    );
    let pack = if gpu.starts_with("gfx9") { "v_cvt_pkrtz_f16_f32" } else { "v_cvt_pk_rtz_f16_f32" };
    let mask = if gpu.starts_with("gfx9") || gpu.ends_with("64") { "vcc" } else { "vcc_lo" };
    let names: Vec<String> = (0..result_dwords).map(|dword| format!("v{}", 16 + dword)).collect();
    let body = format!("{zeros}{}; {pack} v8, v1, 0; {product}", fill.replace("MASK", mask));
    let results = registers_after(gpu, &body, &names.iter().map(String::as_str).collect::<Vec<_>>()).unwrap();
    for (lanes, register) in results.iter().zip(0..) {
        for (&bits, lane) in lanes.iter().zip(0..) {
            let expected = ((row(register, lane) + 1) * (lane % size + 1)) as f32 + 0.5;
            assert_eq!(f32::from_bits(bits), expected, "{product}: register {register}, lane {lane}");
        }
    }
}

#[test]
fn mfma_results_come_in_bands_of_four_rows() {
    check("gfx942", 16, 2, 4, "v_mfma_f32_16x16x16_f16 v[16:19], v[8:9], v[8:9], 0.5", |register, lane| {
        lane / 16 * 4 + register
    });
    check("gfx942", 32, 2, 16, "v_mfma_f32_32x32x8_f16 v[16:31], v[8:9], v[8:9], 0.5", |register, lane| {
        register / 4 * 8 + lane / 32 * 4 + register % 4
    });
}

#[test]
fn wmma_results_interleave_on_gfx11_and_split_on_gfx12() {
    check("gfx1100", 16, 8, 8, "v_wmma_f32_16x16x16_f16 v[16:23], v[8:15], v[8:15], 0.5", |register, lane| {
        2 * register + lane / 16
    });
    check("gfx1200", 16, 4, 8, "v_wmma_f32_16x16x16_f16 v[16:23], v[8:11], v[8:11], 0.5", |register, lane| {
        lane / 16 * 8 + register
    });
}
