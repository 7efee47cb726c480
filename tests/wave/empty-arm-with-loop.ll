; No lane takes the arm. Run without lanes, its uniform loop would read its bound from nowhere.
; launch: 64 u32[64] u32[64]=iota i32=0
; expect 0: 1 1 1
; contains: s_cbranch_execz

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %c = icmp eq i32 %x, -1
  br i1 %c, label %arm, label %done
arm:
  %bound = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %x)
  br label %loop
loop:
  %i = phi i32 [0, %arm], [%next, %loop]
  store volatile i32 %i, ptr addrspace(1) %to
  %next = add i32 %i, -1
  %more = icmp ne i32 %next, %bound
  br i1 %more, label %loop, label %done
done:
  %old1 = atomicrmw add ptr addrspace(1) %to, i32 1 monotonic
  ret void
}
