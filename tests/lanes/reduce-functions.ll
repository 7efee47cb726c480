; The functions of `wavelane_reduce.h`, over three interleaved groups.
; launch: 8 i32[8]=3,-1,4,1,-5,9,2,-6 i32[8] u32[8] f32[8]
; expect 1: 3 -1 9 3 -1 9 3 -1
; expect 2: 1 4294967290 4 1 4294967290 4 1 4294967290
; expect 3: 6 -12 13 6 -12 13 6 -12

declare i32 @__wavelane_reduce_max_i32(i64, i32) convergent
declare i32 @__wavelane_reduce_min_u32(i64, i32) convergent
declare float @__wavelane_reduce_add_f32(i64, float) convergent

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %a, ptr addrspace(1) %b, ptr addrspace(1) %c) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %phase = urem i32 %id, 3
  %shift = zext i32 %phase to i64
  %group = shl i64 u0x9249249249249249, %shift
  %largest = call i32 @__wavelane_reduce_max_i32(i64 %group, i32 %x)
  %smallest = call i32 @__wavelane_reduce_min_u32(i64 %group, i32 %x)
  %real = sitofp i32 %x to float
  %sum = call float @__wavelane_reduce_add_f32(i64 %group, float %real)
  %to.a = getelementptr i32, ptr addrspace(1) %a, i32 %id
  store i32 %largest, ptr addrspace(1) %to.a
  %to.b = getelementptr i32, ptr addrspace(1) %b, i32 %id
  store i32 %smallest, ptr addrspace(1) %to.b
  %to.c = getelementptr float, ptr addrspace(1) %c, i32 %id
  store float %sum, ptr addrspace(1) %to.c
  ret void
}
