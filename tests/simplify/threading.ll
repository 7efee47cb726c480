; A clean-up switch disappears, unless that would take a ballot out of its loop.
; launch: @flagged 64 u32[64] u32[64]=random
; launch: @observed 8 u64[8]
; expect 0: 3 3 12 12 48 48 192 192
; lacks: 0x4d2

define amdgpu_kernel void @flagged(ptr addrspace(1) %out, ptr addrspace(1) %in) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %id
  br label %loop
loop:
  %i = phi i32 [ %id, %entry ], [ %next, %latch ]
  %wrapped = and i32 %i, 63
  %source = getelementptr i32, ptr addrspace(1) %in, i32 %wrapped
  %value = load i32, ptr addrspace(1) %source
  %kind = and i32 %value, 3
  switch i32 %kind, label %cleanup [ i32 0, label %found  i32 1, label %skip ]
found:
  store i32 %value, ptr addrspace(1) %slot
  br label %cleanup
skip:
  br label %cleanup
cleanup:
  %action = phi i32 [ 1234, %found ], [ 7, %skip ], [ 0, %loop ]
  %carried = phi i32 [ %value, %found ], [ 2, %skip ], [ 1, %loop ]
  switch i32 %action, label %done [ i32 0, label %latch  i32 7, label %latch ]
latch:
  %next = add i32 %i, %carried
  %more = icmp ult i32 %next, 80
  br i1 %more, label %loop, label %done
done:
  %old = load i32, ptr addrspace(1) %slot
  %new = add i32 %old, %carried
  store i32 %new, ptr addrspace(1) %slot
  ret void
}

define amdgpu_kernel void @observed(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %turn = lshr i32 %id, 1
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %cleanup ]
  %next = add i32 %i, 1
  %is_turn = icmp eq i32 %i, %turn
  br i1 %is_turn, label %leave, label %cleanup
leave:
  %lanes = call i64 @llvm.amdgcn.ballot.i64(i1 true)
  br label %cleanup
cleanup:
  %stops = phi i1 [ true, %leave ], [ false, %loop ]
  %result = phi i64 [ %lanes, %leave ], [ 0, %loop ]
  br i1 %stops, label %done, label %loop
done:
  %slot = getelementptr i64, ptr addrspace(1) %out, i32 %id
  store i64 %result, ptr addrspace(1) %slot
  ret void
}
