;; an MFMA's inputs and EXEC | kernel gfx90a gfx942
v_mov_b32 v0, 0
s_nop 1 ; needed hazard, unlike s_nop 0
v_mfma_f32_16x16x16f16 a[0:3], v[0:1], v[2:3], a[0:3]
v_cmpx_lt_f32 vcc, v2, v3
s_nop 3 ; needed hazard, unlike s_nop 2
v_mfma_f32_16x16x16f16 a[0:3], v[0:1], v[2:3], a[0:3]

;; a result, after eight passes | kernel gfx90a
v_mfma_f32_16x16x16f16 a[0:3], v[0:1], v[2:3], a[0:3]
s_nop 10 ; needed hazard, unlike s_nop 9
v_accvgpr_read_b32 v4, a0

;; a result, after four passes | kernel gfx942
v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], a[0:3]
s_nop 6 ; needed hazard, unlike s_nop 5
v_accvgpr_read_b32 v4, a0

;; a result, one later | kernel gfx950
v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], a[0:3]
s_nop 7 ; needed hazard, unlike s_nop 6
v_accvgpr_read_b32 v4, a0

;; a single-precision result in a store | kernel gfx942
v_mfma_f32_16x16x4_f32 v[4:7], v0, v1, 0
s_nop 9 ; needed hazard, unlike s_nop 8
global_store_dword v0, v4, s[0:1]

;; the same accumulator chains, and an overlapping one waits | kernel gfx942
v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], a[0:3]
v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], a[0:3]
s_nop 4 ; needed hazard, unlike s_nop 3
v_mfma_f32_16x16x16_f16 a[8:11], v[0:1], v[2:3], a[2:5]

;; a result as a factor | kernel gfx942
v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], 0
s_nop 6 ; needed hazard, unlike s_nop 5
v_mfma_f32_16x16x16_f16 a[0:3], v[4:5], v[2:3], 0

;; an accumulator is overwritten | kernel gfx942
v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], v[8:11]
s_nop 2 ; needed hazard, unlike s_nop 1
v_mov_b32 v8, 0

;; double precision | kernel gfx90a gfx942
v_mfma_f64_4x4x4f64 v[4:5], v[0:1], v[2:3], 0
s_nop 1 ; needed hazard, unlike s_nop 0
v_fma_f64 v[6:7], v[0:1], v[2:3], v[2:3]
v_mfma_f64_4x4x4f64 v[8:9], v[0:1], v[2:3], 0
s_nop 8 ; needed hazard, unlike s_nop 7
global_store_dwordx2 v0, v[8:9], s[0:1]

;; a 64-bit MFMA hides a write from a store | kernel gfx90a
v_mov_b32 v8, 0
v_mfma_f64_4x4x4f64 v[4:5], v[0:1], v[2:3], 0
s_nop 0 ; needed hazard
global_store_dword v0, v8, s[0:1]

;; a WMMA's result as a factor | kernel gfx1100
v_wmma_f16_16x16x16_f16 v[16:23], v[0:7], v[8:15], v[16:23]
v_nop ; needed hazard, unlike s_nop 7
v_wmma_f16_16x16x16_f16 v[24:31], v[16:23], v[8:15], v[24:31]

;; a WMMA's result as an index | kernel gfx1200
v_wmma_f32_16x16x16_f16 v[16:23], v[0:3], v[8:11], v[16:23]
v_nop ; needed hazard
v_swmmac_f32_16x16x32_f16 v[24:31], v[0:3], v[8:15], v16
