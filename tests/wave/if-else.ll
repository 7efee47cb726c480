; The `else` arm is the complement of the `then` arm.
; launch: 64 u32[64] u32[64]=iota i32=5
; launch: 64 u32[64] u32[64]=random i32=3
; launch: 7 u32[64] u32[64]=random i32=1
; contains: s_and_saveexec
; lacks: s_xor
; lacks: s_or_

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %c.bit = and i32 %x, 1
  %c = icmp ne i32 %c.bit, 0
  br i1 %c, label %then, label %else
then:
  %old1 = atomicrmw add ptr addrspace(1) %to, i32 1 monotonic
  br label %join
else:
  store volatile i32 7, ptr addrspace(1) %to
  br label %join
join:
  %old10 = atomicrmw add ptr addrspace(1) %to, i32 10 monotonic
  ret void
}
