; A divergent switch with shared cases, fall-through and several returns.
; launch: 64 u32[64] u32[64]=random i32=0
; launch: 8 u32[8] u32[8]=iota i32=0
; expect 0: 111 110 110 100 100 1000 100 100

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %selector = and i32 %x, 7
  switch i32 %selector, label %other [i32 0, label %zero  i32 1, label %few  i32 2, label %few  i32 5, label %five]
five:
  %old1000 = atomicrmw add ptr addrspace(1) %to, i32 1000 monotonic
  ret void
zero:
  %old1 = atomicrmw add ptr addrspace(1) %to, i32 1 monotonic
  br label %few
other:
  %old100 = atomicrmw add ptr addrspace(1) %to, i32 100 monotonic
  ret void
few:
  %old10 = atomicrmw add ptr addrspace(1) %to, i32 10 monotonic
  br label %other
}
