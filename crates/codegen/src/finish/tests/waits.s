;; each use waits for no more than it needs | kernel gfx942
 global_load_dword v1, v0, s[0:1]
 global_load_dword v2, v0, s[0:1]
+s_waitcnt vmcnt(1)
 v_not_b32 v3, v1
+s_waitcnt vmcnt(0)
 v_not_b32 v4, v2

;; the path with the fewest younger loads decides | kernel gfx942 gfx1100
 global_load_dword v1, v0, s[0:1]
 s_cbranch_scc0 other
 global_load_dword v2, v0, s[2:3]
 global_load_dword v3, v0, s[4:5]
 s_branch join
other:
 global_load_dword v2, v0, s[2:3]
join:
+s_waitcnt vmcnt(1)
 v_not_b32 v4, v1

;; a loop waits for its own loads, and for earlier ones before it starts | kernel gfx942 gfx1100
 s_load_dword s2, s[0:1], 0
+s_waitcnt lgkmcnt(0)
loop:
+s_waitcnt vmcnt(0)
 v_xor_b32 v2, s2, v1
 global_load_dword v1, v0, s[0:1]
 s_cbranch_scc0 loop

;; a wait for a later terminator goes before the first | kernel gfx1100
 s_load_b32 vcc_lo, s[0:1], 0
+s_waitcnt lgkmcnt(0)
 s_or_b32 exec_lo, exec_lo, s2
 s_cbranch_vccz end
end:

;; a fence waits only for what is pending, together with the next wait | kernel gfx1100
 ds_load_b32 v1, v0
-s_waitcnt vmcnt(0) lgkmcnt(0)
-s_waitcnt_vscnt null, 0
+s_waitcnt lgkmcnt(0)
 global_store_b32 v0, v1, s[0:1]
-s_waitcnt vmcnt(0) lgkmcnt(0)
 s_waitcnt_vscnt null, 0
 s_barrier

;; a fence waits for its write-back | kernel gfx942
 buffer_wbl2 sc1
 s_waitcnt vmcnt(0)
 global_store_dword v0, v1, s[0:1] sc1

;; a store waits for a scalar load that it could change | kernel gfx942
 s_load_dword s2, s[0:1], 0
+s_waitcnt lgkmcnt(0)
 global_store_dword v0, v1, s[0:1]

;; LDS waits for the loads that fill it | kernel gfx942
 global_load_lds_dword v[0:1], off
+s_waitcnt vmcnt(0)
 ds_read_b32 v3, v2

;; a barrier drains the counters | kernel gfx900
 global_store_dword v0, v1, s[0:1]
+s_waitcnt vmcnt(0)
 s_barrier

;; a callee waits on entry and before it returns | function gfx1200
+s_wait_loadcnt_dscnt 0
+s_wait_expcnt 0
+s_wait_samplecnt 0
+s_wait_bvhcnt 0
+s_wait_kmcnt 0
 flat_load_b32 v0, v[0:1]
+s_wait_loadcnt_dscnt 0
 s_setpc_b64 s[30:31]
