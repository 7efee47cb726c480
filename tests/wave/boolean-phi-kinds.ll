; Constant inputs of a divergent `i1` phi contribute EXEC or nothing, never an all-ones mask.
; launch: 64 u32[64] u32[64]=iota i32=5
; launch: 64 u32[64] u32[64]=random i32=3
; launch: 7 u32[64] u32[64]=random i32=1
; lacks: s_mov_b32 s..., -1
; lacks: s_mov_b64 s..., -1

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %c.bit = and i32 %x, 1
  %c = icmp ne i32 %c.bit, 0
  br i1 %c, label %left, label %right
left:
  %old1 = atomicrmw add ptr addrspace(1) %to, i32 1 monotonic
  %d.bit = and i32 %x, 2
  %d = icmp ne i32 %d.bit, 0
  br i1 %d, label %join, label %inner
inner:
  %old2 = atomicrmw add ptr addrspace(1) %to, i32 2 monotonic
  br label %join
right:
  %old4 = atomicrmw add ptr addrspace(1) %to, i32 4 monotonic
  %e.bit = and i32 %x, 4
  %e = icmp ne i32 %e.bit, 0
  br label %join
join:
  %flag = phi i1 [false, %left], [true, %inner], [%e, %right]
  %old8 = atomicrmw add ptr addrspace(1) %to, i32 8 monotonic
  %step = select i1 %flag, i32 %x, i32 %n
  %last = atomicrmw add ptr addrspace(1) %to, i32 %step monotonic
  ret void
}
