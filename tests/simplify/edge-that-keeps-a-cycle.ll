; No lane takes the edge to `again`, but it puts the ballot inside the outer cycle, where lanes run it one iteration apart.
; launch: 4 u32[4]
; expect 0: 1 2 4 8

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %outer
outer:
  %i = phi i32 [0, %entry], [%next, %outer], [%next, %again]
  %next = add i32 %i, 1
  %mine = icmp eq i32 %i, %id
  br i1 %mine, label %vote, label %outer
vote:
  %ballot = call i64 @llvm.amdgcn.ballot.i64(i1 true)
  br label %inner
inner:
  br i1 false, label %again, label %latch
latch:
  br i1 false, label %inner, label %done
again:
  br label %outer
done:
  %word = trunc i64 %ballot to i32
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %word, ptr addrspace(1) %to
  ret void
}
