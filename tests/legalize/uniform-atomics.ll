; One atomic operation serves the wave, and each lane gets what it would have in lane order.
; launch: 32 u32[4]=100 u32[96] i32=3
; expect 0: 148 4294967140 100 31
; expect 1: _ _ _ 100 100 100 _ _ _ 103 99 100 _ _ _ 106 96 100

define amdgpu_kernel void @count(ptr addrspace(1) %counters, ptr addrspace(1) %out, i32 %step) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %is_odd = trunc i32 %id to i1
  br i1 %is_odd, label %odd, label %done
odd:
  %sum = atomicrmw add ptr addrspace(1) %counters, i32 %step syncscope("agent") monotonic
  %second = getelementptr i32, ptr addrspace(1) %counters, i32 1
  %difference = atomicrmw sub ptr addrspace(1) %second, i32 %id syncscope("agent") monotonic
  %third = getelementptr i32, ptr addrspace(1) %counters, i32 2
  %largest = atomicrmw umax ptr addrspace(1) %third, i32 %step syncscope("agent") monotonic
  %fourth = getelementptr i32, ptr addrspace(1) %counters, i32 3
  %raised = or i32 %id, 30
  %1 = atomicrmw umin ptr addrspace(1) %fourth, i32 %raised monotonic
  %slot = getelementptr [3 x i32], ptr addrspace(1) %out, i32 %id
  %slot1 = getelementptr i32, ptr addrspace(1) %slot, i32 1
  %slot2 = getelementptr i32, ptr addrspace(1) %slot, i32 2
  store i32 %sum, ptr addrspace(1) %slot
  store i32 %difference, ptr addrspace(1) %slot1
  store i32 %largest, ptr addrspace(1) %slot2
  br label %done
done:
  ret void
}
