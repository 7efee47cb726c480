;; a load's result is read | kernel gfx900 gfx90a gfx942 gfx950 gfx1030 gfx1100
global_load_dword v1, v0, s[0:1]
s_waitcnt vmcnt(0) ; needed wait
v_mov_b32 v2, v1

;; younger loads may stay pending | kernel gfx942 gfx1100
global_load_dword v1, v0, s[0:1]
global_load_dword v2, v0, s[0:1]
global_load_dword v3, v0, s[0:1]
s_waitcnt vmcnt(2) ; needed wait, unlike s_waitcnt vmcnt(3)
v_mov_b32 v4, v1

;; a load's destination is overwritten | kernel gfx942 gfx1100
global_load_dwordx2 v[2:3], v0, s[0:1]
s_waitcnt vmcnt(0) ; needed wait
v_mov_b32 v3, 0

;; stores count with loads before RDNA | kernel gfx900 gfx942
global_load_dword v1, v0, s[0:1]
s_nop 0
global_store_dword v0, v2, s[0:1]
s_waitcnt vmcnt(1) ; needed wait
v_mov_b32 v3, v1

;; stores count apart on RDNA | kernel gfx1030 gfx1100
global_load_dword v1, v0, s[0:1]
global_store_dword v0, v2, s[0:1]
s_waitcnt vmcnt(0) ; needed wait, unlike s_waitcnt vmcnt(1)
v_mov_b32 v3, v1

;; scalar loads finish in any order | kernel gfx802 gfx942 gfx1100
s_load_dword s2, s[0:1], 0
s_load_dword s3, s[0:1], 4
s_waitcnt lgkmcnt(0) ; needed wait, unlike s_waitcnt lgkmcnt(1)
s_mov_b32 s4, s2

;; LDS finishes in order | kernel gfx942 gfx1100
ds_read_b32 v1, v0
ds_write_b32 v0, v2
s_waitcnt lgkmcnt(1) ; needed wait, unlike s_waitcnt lgkmcnt(2)
v_mov_b32 v3, v1

;; a pending scalar load upsets the count of LDS | kernel gfx942 gfx1100
ds_read_b32 v1, v0
s_load_dword s2, s[0:1], 0
s_waitcnt lgkmcnt(0) ; needed wait, unlike s_waitcnt lgkmcnt(1)
v_mov_b32 v3, v1

;; a flat load counts twice | kernel gfx942 gfx1100
flat_load_dword v2, v[0:1]
s_waitcnt vmcnt(0) lgkmcnt(0) ; needed wait, unlike s_waitcnt vmcnt(0)
v_mov_b32 v3, v2

;; a flat load forces zero through gfx9 | kernel gfx900 gfx942
global_load_dword v2, v[0:1], off
flat_load_dword v3, v[0:1]
s_waitcnt vmcnt(0) ; needed wait, unlike s_waitcnt vmcnt(1)
v_mov_b32 v4, v2

;; two loads write one register in order | kernel gfx942 gfx1100
global_load_dword v1, v0, s[0:1]
global_load_dword v1, v0, s[2:3]

;; except on gfx12 | kernel gfx1200
global_load_b32 v1, v0, s[0:1]
s_wait_loadcnt 0 ; needed wait
global_load_b32 v1, v0, s[2:3]

;; gfx12 counts scalar loads apart from LDS | kernel gfx1200
s_load_b32 s2, s[0:1], 0
ds_load_b32 v1, v0
ds_load_b32 v2, v0
s_wait_dscnt 1 ; needed wait, unlike s_wait_kmcnt 0
v_mov_b32 v3, v1
s_wait_kmcnt 0 ; needed wait, unlike s_wait_loadcnt_dscnt 0
s_mov_b32 s3, s2

;; the path with the fewest younger loads decides | kernel gfx942 gfx1100
global_load_dword v1, v0, s[0:1]
s_cbranch_scc0 join
global_load_dword v2, v0, s[0:1]
join:
s_waitcnt vmcnt(0) ; needed wait, unlike s_waitcnt vmcnt(1)
v_mov_b32 v3, v1

;; a load reaches its use around a loop | kernel gfx942 gfx1100
loop:
s_waitcnt vmcnt(0) ; needed wait
v_mov_b32 v2, v1
global_load_dword v1, v0, s[0:1]
s_cbranch_scc0 loop

;; a jump through the program counter is a path | kernel gfx942 gfx1100
global_load_dword v1, v0, s[0:1]
s_getpc_b64 s[2:3]
s_add_u32 s2, s2, 16
s_addc_u32 s3, s3, 0
s_setpc_b64 s[2:3]
s_endpgm
s_waitcnt vmcnt(0) ; needed wait
v_mov_b32 v2, v1

;; a load into LDS | kernel gfx942
global_load_lds_dword v[0:1], off
s_waitcnt vmcnt(0) ; needed wait
ds_read_b32 v3, v2

;; one buffer is read while the next is filled | kernel gfx942
global_load_lds_dword v[0:1], off
global_load_lds_dword v[4:5], off
s_waitcnt vmcnt(1) ; needed wait
ds_read_b32 v3, v2

;; a barrier needs idle counters | kernel gfx802 gfx900
ds_write_b32 v0, v1
s_waitcnt lgkmcnt(0) ; needed wait
s_barrier

;; a callee waits on entry and before it returns | function gfx942 gfx1100
s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0) ; needed wait
ds_read_b32 v0, v0
s_waitcnt lgkmcnt(0) ; needed wait
s_setpc_b64 s[30:31]

;; so a caller need not | kernel gfx942 gfx1100
global_load_dword v0, v0, s[0:1]
s_load_dwordx2 s[4:5], s[0:1], 0
s_waitcnt lgkmcnt(0) ; needed wait
s_swappc_b64 s[30:31], s[4:5]
v_mov_b32 v1, v0

;; releasing the VGPRs | kernel gfx1100
scratch_store_b32 off, v0, off
s_waitcnt_vscnt null, 0 ; needed wait
s_nop 0 ; needed hazard
s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)
