; A counter that is uniform inside a loop differs between lanes that left in different iterations.
; launch: 64 u32[64] u32[64]=random i32=1
; launch: 8 u32[8] u32[8]=iota i32=2
; expect 0: 4 4 4 10 10 16 16 22

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %limit = and i32 %x, 7
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %old1 = atomicrmw add ptr addrspace(1) %to, i32 1 monotonic
  %next = add i32 %i, %n
  %more = icmp ult i32 %next, %limit
  br i1 %more, label %loop, label %done
done:
  %twice = shl i32 %next, 1
  %sum = add i32 %twice, %i
  store volatile i32 %sum, ptr addrspace(1) %to
  ret void
}
