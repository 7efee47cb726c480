; An inverted condition costs no mask instruction.
; launch: 64 u32[64] u32[64]=iota i32=5
; launch: 64 u32[64] u32[64]=random i32=3
; launch: 7 u32[64] u32[64]=random i32=1
; contains: saveexec
; lacks: s_xor
; lacks: s_not

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %c.bit = and i32 %x, 1
  %c = icmp ne i32 %c.bit, 0
  %not = xor i1 %c, true
  br i1 %not, label %join, label %then
then:
  %old1 = atomicrmw add ptr addrspace(1) %to, i32 1 monotonic
  br label %join
join:
  %old10 = atomicrmw add ptr addrspace(1) %to, i32 10 monotonic
  ret void
}
