; Nested cheap arms become selects.
; launch: 64 u32[64]
; expect 0: 0 4 1 10 2 16 3 7
; lacks: exec
; contains: v_cndmask_b32

define amdgpu_kernel void @step(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %is_odd = trunc i32 %id to i1
  br i1 %is_odd, label %odd, label %even
odd:
  %is_small = icmp ult i32 %id, 7
  br i1 %is_small, label %grow, label %join
grow:
  %tripled = mul i32 %id, 3
  %grown = add i32 %tripled, 1
  br label %join
even:
  %halved = lshr i32 %id, 1
  br label %join
join:
  %result = phi i32 [ %id, %odd ], [ %grown, %grow ], [ %halved, %even ]
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %result, ptr addrspace(1) %slot
  ret void
}
