; A condition from before the branch has bits of lanes that are no longer active. They never count.
; launch: 64 u32[64] u32[64]=random i32=0
; launch: 8 u32[8] u32[8]=iota i32=0
; expect 0: 0 0xaa2288 0 0xaa2288

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %c.bit = and i32 %x, 1
  %c = icmp ne i32 %c.bit, 0
  %d.bit = and i32 %x, 2
  %d = icmp ne i32 %d.bit, 0
  %e = xor i1 %d, true
  br i1 %c, label %then, label %done
then:
  %set = call i64 @llvm.amdgcn.ballot.i64(i1 %d)
  %clear = call i64 @llvm.amdgcn.ballot.i64(i1 %e)
  %all = call i64 @llvm.amdgcn.ballot.i64(i1 true)
  %a = shl i64 %clear, 8
  %b = shl i64 %all, 16
  %ab = or i64 %a, %b
  %sum = or i64 %ab, %set
  %word = trunc i64 %sum to i32
  store volatile i32 %word, ptr addrspace(1) %to
  br label %done
done:
  ret void
}
