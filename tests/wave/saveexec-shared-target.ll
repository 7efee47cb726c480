; Lanes wait at `shared` before the second branch saves EXEC.
; launch: 64 u32[64] u32[64]=random i32=0
; launch: 4 u32[4] u32[4]=iota i32=0
; expect 0: 101 110 111 110

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %c.bit = and i32 %x, 1
  %c = icmp ne i32 %c.bit, 0
  br i1 %c, label %shared, label %second
second:
  %old1 = atomicrmw add ptr addrspace(1) %to, i32 1 monotonic
  %d.bit = and i32 %x, 2
  %d = icmp ne i32 %d.bit, 0
  br i1 %d, label %shared, label %join
shared:
  %old10 = atomicrmw add ptr addrspace(1) %to, i32 10 monotonic
  br label %join
join:
  %old100 = atomicrmw add ptr addrspace(1) %to, i32 100 monotonic
  ret void
}
