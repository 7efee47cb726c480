; Runs, bit masks, a fall-through, a direct edge to the join and an unreachable case, divergent and uniform.
; launch: @divergent 32 u32[32] u32[32]=0,2,3,4,9,30,31,36,40,45,46,50,0xffffffff,72
; expect 0: 10 10 50 20 20 20 50 50 30 30 50 30 40 50
; launch: @uniform 14/1 u32[14] u32[14]=0,2,3,4,9,30,31,36,40,45,46,50,0xffffffff,72
; expect 0: 10 10 50 20 20 20 50 50 30 30 50 30 40 50

define amdgpu_kernel void @divergent(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %source = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %selector = load i32, ptr addrspace(1) %source
  switch i32 %selector, label %other [
    i32 0, label %a  i32 1, label %a  i32 2, label %a  i32 4, label %b  i32 7, label %b  i32 9, label %b
    i32 30, label %b  i32 40, label %c  i32 45, label %c  i32 50, label %c  i32 -1, label %join  i32 12, label %never
  ]
a:
  store volatile i32 1, ptr addrspace(1) %slot
  br label %b
b:
  %from = phi i32 [ 10, %a ], [ 20, %entry ], [ 20, %entry ], [ 20, %entry ], [ 20, %entry ]
  br label %join
c:
  br label %join
never:
  unreachable
other:
  br label %join
join:
  %result = phi i32 [ %from, %b ], [ 30, %c ], [ 40, %entry ], [ 50, %other ]
  store i32 %result, ptr addrspace(1) %slot
  ret void
}

define amdgpu_kernel void @uniform(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in) {
entry:
  %id = call i32 @llvm.amdgcn.workgroup.id.x()
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %source = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %selector = load i32, ptr addrspace(1) %source
  switch i32 %selector, label %other [
    i32 0, label %a  i32 1, label %a  i32 2, label %a  i32 4, label %b  i32 7, label %b  i32 9, label %b
    i32 30, label %b  i32 40, label %c  i32 45, label %c  i32 50, label %c  i32 -1, label %join  i32 12, label %never
  ]
a:
  store volatile i32 1, ptr addrspace(1) %slot
  br label %b
b:
  %from = phi i32 [ 10, %a ], [ 20, %entry ], [ 20, %entry ], [ 20, %entry ], [ 20, %entry ]
  br label %join
c:
  br label %join
never:
  unreachable
other:
  br label %join
join:
  %result = phi i32 [ %from, %b ], [ 30, %c ], [ 40, %entry ], [ 50, %other ]
  store i32 %result, ptr addrspace(1) %slot
  ret void
}
