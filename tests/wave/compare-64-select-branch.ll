; A uniform 64-bit comparison feeds a select and a branch, with an add between them that clobbers SCC.
; launch: 64 u32[64] u32[64] i32=4
; launch: 2 u32[2] u32[2] i32=5
; expect 0: 12 12

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %wide = sext i32 %n to i64
  %big = mul i64 %wide, 4294967297
  %c = icmp eq i64 %big, 21474836485
  %chosen = select i1 %c, i64 %big, i64 -3
  %sum = add i64 %chosen, 4294967295
  %high = lshr i64 %sum, 31
  %word = trunc i64 %high to i32
  br i1 %c, label %then, label %else
then:
  store volatile i32 %word, ptr addrspace(1) %to
  ret void
else:
  %old = atomicrmw sub ptr addrspace(1) %to, i32 %word monotonic
  ret void
}
