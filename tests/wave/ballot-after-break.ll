; Lanes that break wait for the rest, so the ballot on their way out sees them all.
; launch: 6 u32[6] u32[6]=iota i32=0
; expect 0: 63 63 63 63 63 63

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %from
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %next = add i32 %i, 1
  %old1 = atomicrmw add ptr addrspace(1) %to, i32 1 monotonic
  %more = icmp ult i32 %i, %x
  br i1 %more, label %loop, label %leave
leave:
  %ballot = call i64 @llvm.amdgcn.ballot.i64(i1 true)
  %word = trunc i64 %ballot to i32
  store volatile i32 %word, ptr addrspace(1) %to
  ret void
}
