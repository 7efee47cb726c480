;; short encodings | kernel gfx1030
-v_sub_f32 v0, v1, s0
+v_subrev_f32 v0, s0, v1
-v_cmp_lt_i32 vcc_lo, v0, 5
+v_cmp_gt_i32 vcc_lo, 5, v0
-v_fma_f32 v2, v0, s1, v2
+v_fmac_f32 v2, s1, v0
-v_fma_f32 v3, v0, v1, 0x41200000
+v_fmaak_f32 v3, v0, v1, 0x41200000
-v_fma_f32 v3, v0, 0x41200000, v1
+v_fmamk_f32 v3, v0, 0x41200000, v1
 v_fma_f32 v2, -v0, v1, v2
-s_mov_b32 s0, -1000
+s_movk_i32 s0, -1000
-s_mov_b32 s0, 0x80000000
+s_brev_b32 s0, 1
 s_mov_b32 s0, 0x8000
-s_add_i32 s1, 1000, s1
+s_addk_i32 s1, 1000
-s_cmp_lt_u32 0xf000, s1
+s_cmpk_gt_u32 s1, 0xf000
 s_cmp_lt_i32 s1, 0xf000

;; a pair forms across an independent instruction, commuted to suit the banks | kernel gfx1100
-v_add_f32 v0, v4, v5
+v_dual_add_f32 v0, v4, v5 :: v_dual_mul_f32 v1, v6, v8
 s_mov_b32 s0, 0
-v_mul_f32 v1, v8, v6

;; no pair forms across a dependence | kernel gfx1100
 v_add_f32 v0, v4, v5
 v_not_b32 v2, v1
 v_mul_f32 v1, v6, v7

;; one hint serves two dependences | kernel gfx1100 gfx1200
 v_not_b32 v0, v4
 v_not_b32 v1, v4
+s_delay_alu instid0(VALU_DEP_2) | instskip(NEXT) | instid1(VALU_DEP_1)
 v_not_b32 v2, v0
 v_not_b32 v3, v2

;; loads from one base form a clause | kernel gfx1030 gfx1100
+s_clause 1
 global_load_dword v1, v0, s[0:1]
 global_load_dword v2, v0, s[0:1] offset:4
 global_load_dword v3, v0, s[2:3]
