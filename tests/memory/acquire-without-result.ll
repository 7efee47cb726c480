; An atomic that returns nothing counts as a store, which before RDNA shares the counter of loads.
; launch: 1 u32[1]=4
; expect 0: 5
; contains gfx942: s_waitcnt vmcnt(0)
; contains gfx1100: s_waitcnt_vscnt

define amdgpu_kernel void @acquire(ptr addrspace(1) %counter) {
  %unused = atomicrmw add ptr addrspace(1) %counter, i32 1 syncscope("agent") acquire
  ret void
}
