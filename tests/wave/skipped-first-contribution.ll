; The first edge that sets `%flag` is in a block that the wave skips, so the mask must be zeroed before.
; launch: 64 u32[64] u32[64]=1 i32=5
; launch: 64 u32[64] u32[64]=random i32=5

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %odd = trunc i32 %x to i1
  br i1 %odd, label %join, label %arm
arm:
  %first = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %x)
  %above = icmp ugt i32 %x, %first
  br label %join
join:
  %flag = phi i1 [false, %entry], [%above, %arm]
  %result = select i1 %flag, i32 %x, i32 %n
  store i32 %result, ptr addrspace(1) %to
  ret void
}
