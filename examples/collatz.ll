; Each lane counts the Collatz steps from its own number down to 1, so the
; lanes of a wave take different arms and leave the loop at different times.

define amdgpu_kernel void @collatz(ptr addrspace(1) %steps) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %start = add i32 %lane, 1
  br label %loop

loop:
  %n = phi i32 [ %start, %entry ], [ %next, %continue ]
  %count = phi i32 [ 0, %entry ], [ %counted, %continue ]
  %finished = icmp eq i32 %n, 1
  br i1 %finished, label %done, label %step

step:
  %is_odd = trunc i32 %n to i1
  br i1 %is_odd, label %odd, label %even

odd:
  %tripled = mul i32 %n, 3
  %grown = add i32 %tripled, 1
  br label %continue

even:
  %halved = lshr i32 %n, 1
  br label %continue

continue:
  %next = phi i32 [ %grown, %odd ], [ %halved, %even ]
  %counted = add i32 %count, 1
  br label %loop

done:
  %slot = getelementptr i32, ptr addrspace(1) %steps, i32 %lane
  store i32 %count, ptr addrspace(1) %slot
  ret void
}
