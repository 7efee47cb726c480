;; a lane read gives an address | kernel gfx900 gfx90a gfx942
v_readfirstlane_b32 s0, v0
s_nop 4 ; needed hazard, unlike s_nop 3
global_load_dword v1, v0, s[0:1]

;; a lane read selects a lane | kernel gfx802 gfx942
v_readfirstlane_b32 s0, v0
s_nop 3 ; needed hazard, unlike s_nop 2
v_readlane_b32 s1, v1, s0

;; VCC for a division | kernel gfx802 gfx942
v_cmp_lt_f32 vcc, v0, v1
s_nop 3 ; needed hazard, unlike s_nop 2
v_div_fmas_f32 v0, v1, v2, v3

;; DPP after a write of its source, or of EXEC | kernel gfx802 gfx942
v_mov_b32 v0, 1
s_nop 1 ; needed hazard, unlike s_nop 0
v_mov_b32_dpp v1, v0 row_shr:1 row_mask:0xf bank_mask:0xf
v_cmpx_lt_f32 vcc, v2, v3
s_nop 4 ; needed hazard, unlike s_nop 3
v_mov_b32_dpp v4, v5 row_shr:1 row_mask:0xf bank_mask:0xf

;; a wide store's data | kernel gfx900 gfx90a
global_store_dwordx4 v0, v[4:7], s[0:1]
s_nop 0 ; needed hazard
v_mov_b32 v7, 0

;; a wide store's data, for longer | kernel gfx942
global_store_dwordx4 v0, v[4:7], s[0:1]
s_nop 1 ; needed hazard, unlike s_nop 0
v_mov_b32 v7, 0

;; a buffer store with an offset register is safe | kernel gfx942
buffer_store_dwordx4 v[4:7], off, s[0:3], s4
v_mov_b32 v7, 0

;; one hardware register, and not another | kernel gfx802 gfx942
s_setreg_b32 hwreg(HW_REG_MODE), s0
s_nop 1 ; needed hazard, unlike s_nop 0
s_getreg_b32 s1, hwreg(HW_REG_MODE)
s_setreg_b32 hwreg(HW_REG_MODE), s0
s_getreg_b32 s1, hwreg(HW_REG_STATUS)

;; M0 for a message and as an index | kernel gfx900 gfx942
s_mov_b32 m0, 0
s_nop 0 ; needed hazard
s_sendmsg sendmsg(MSG_INTERRUPT)
s_mov_b32 m0, 1
s_nop 0 ; needed hazard
s_movrels_b32 s0, s4

;; half of VCC | kernel gfx802 gfx942
s_mov_b32 vcc_lo, 0
s_mov_b64 vcc, vcc ; needed hazard, unlike s_nop 7
s_cbranch_vccz end
end:

;; a comparison and its select | kernel gfx942 gfx950
v_cmp_lt_f32 vcc, v0, v1
s_nop 1 ; needed hazard, unlike s_nop 0
v_cndmask_b32 v2, v0, v1, vcc

;; around a loop, where the branch is one wait state | kernel gfx942
loop:
s_nop 0 ; needed hazard
v_cndmask_b32 v2, v0, v1, vcc
v_cmp_lt_f32 vcc, v0, v1
s_cbranch_scc0 loop

;; a transcendental result, except in another | kernel gfx942
v_rcp_f32 v0, v0
v_sqrt_f32 v1, v0
s_nop 0 ; needed hazard
v_add_f32 v2, v1, v1

;; a partial write | kernel gfx942
v_mov_b32_sdwa v0, v1 dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE src0_sel:DWORD
s_nop 0 ; needed hazard
v_mov_b32 v2, v0

;; a lane read after a write of its source, or of EXEC | kernel gfx942
v_mov_b32 v0, 1
s_nop 0 ; needed hazard
v_readfirstlane_b32 s0, v0
v_cmpx_lt_f32 vcc, v2, v3
s_nop 3 ; needed hazard, unlike s_nop 2
v_writelane_b32 v1, 0, 0

;; a lane swap | kernel gfx950
v_mov_b32 v0, 1
s_nop 1 ; needed hazard, unlike s_nop 0
v_permlane16_swap_b32 v1, v0
v_cmpx_lt_f32 vcc, v2, v3
s_nop 3 ; needed hazard, unlike s_nop 2
v_permlane32_swap_b32 v4, v5

;; a chain of dot products | kernel gfx90a gfx942
v_dot4_i32_i8 v0, v1, v2, v0
v_dot4_i32_i8 v0, v3, v4, v0
s_nop 2 ; needed hazard, unlike s_nop 1
v_mov_b32 v5, v0

;; a run overwrites its address | kernel gfx900 gfx942
s_load_dword s2, s[0:1], 0
s_nop 0 ; needed clause
s_load_dwordx2 s[0:1], s[0:1], 8

;; a store follows a load | kernel gfx942
global_load_dword v1, v0, s[0:1]
s_nop 0 ; needed clause
global_store_dword v0, v2, s[0:1]

;; nothing is replayed without xnack | kernel gfx942:xnack- gfx802
s_load_dword s2, s[0:1], 0
s_load_dwordx2 s[0:1], s[0:1], 8
