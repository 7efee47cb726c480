; A cycle without an exit and an `unreachable` block need no way out. No lane goes there.
; launch: 64 u32[64] u32[64]=iota i32=0
; expect 0: 3 3 3

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %c = icmp eq i32 %x, -1
  br i1 %c, label %spin, label %check
spin:
  store volatile i32 1, ptr addrspace(1) %to
  br label %spin
check:
  %d = icmp eq i32 %x, -2
  br i1 %d, label %never, label %done
never:
  store volatile i32 2, ptr addrspace(1) %to
  unreachable
done:
  %old3 = atomicrmw add ptr addrspace(1) %to, i32 3 monotonic
  ret void
}
