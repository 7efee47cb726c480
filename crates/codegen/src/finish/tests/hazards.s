;; independent work fills a wait state | kernel gfx942
 v_cmp_lt_f32 vcc, v0, v1
+v_not_b32 v4, v5
+s_nop 0
 v_cndmask_b32 v2, v0, v1, vcc
 v_not_b32 v3, v2
-v_not_b32 v4, v5

;; a hazard around a loop | kernel gfx942
loop:
+s_nop 0
 v_cndmask_b32 v2, v0, v1, vcc
 v_cmp_lt_f32 vcc, v0, v2
 s_cbranch_scc0 loop

;; a wait is a wait state | kernel gfx942
 ds_read_b32 v1, v0
 v_rcp_f32 v2, v0
+s_waitcnt lgkmcnt(0)
 v_add_f32 v3, v1, v2

;; a long distance takes several nops | kernel gfx90a
 v_mfma_f32_16x16x16f16 a[0:3], v[0:1], v[2:3], a[0:3]
+s_nop 7
+s_nop 2
 v_accvgpr_read_b32 v4, a0

;; a run that overwrites its address is broken | kernel gfx942
 global_load_dword v1, v0, s[0:1]
+s_nop 0
 global_load_dword v0, v2, s[0:1]

;; half of VCC | kernel gfx802
 s_mov_b32 vcc_lo, 0
+s_mov_b64 vcc, vcc
 s_cbranch_vccz end
end:

;; an indexed write may be to any register | kernel gfx900
 s_set_gpr_idx_on s0, gpr_idx(DST)
 v_mov_b32 v0, v9
 s_set_gpr_idx_off
+s_nop 0
 v_mov_b32_dpp v8, v5 row_shr:1 row_mask:0xf bank_mask:0xf

;; the count of a wide shift moves out of the last register | kernel gfx90a
+v_swap_b32 v6, v2
+v_swap_b32 v7, v3
-v_lshlrev_b64 v[0:1], v7, v[0:1]
+v_lshlrev_b64 v[0:1], v3, v[0:1]
+v_swap_b32 v6, v2
+v_swap_b32 v7, v3

;; a transcendental result | kernel gfx1100
 v_rcp_f32 v0, v1
+s_waitcnt_depctr depctr_va_vdst(0)
 v_not_b32 v1, v0

;; a lane permutation after a comparison | kernel gfx1100
 v_cmpx_lt_f32 v0, v1
+v_mov_b32 v2, v2
 v_permlane16_b32 v3, v2, 0, 0

;; a scalar write's wait goes before the first terminator | kernel gfx1200
 v_cndmask_b32 v0, v1, v2, vcc_lo
 s_not_b32 vcc_lo, s0
+s_wait_alu 0xff9e
 s_or_b32 exec_lo, exec_lo, s2
 s_cbranch_vccz end
end:

;; a rewritten lane mask | kernel gfx1100:wavefrontsize64+
 v_cndmask_b32 v0, v1, v2, s[2:3]
 s_mov_b64 s[2:3], 0
+s_waitcnt_depctr 0xff9e
 s_mov_b32 s4, s5
