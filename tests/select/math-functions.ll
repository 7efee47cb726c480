; Approximate functions stay within a few ulp, also where a source or result is denormal.
; launch: @divergent 64 f32[1408]~3 f32[512]=random
; launch: @uniform 32/1 f32[1408]~3 f32[512]=random

define internal void @cases(ptr addrspace(1) %all, ptr addrspace(1) %inputs, i32 %id) alwaysinline {
  %out = getelementptr [11 x [8 x i8]], ptr addrspace(1) %all, i32 %id
  %in = getelementptr i64, ptr addrspace(1) %inputs, i32 %id
  %a.address = getelementptr i64, ptr addrspace(1) %in, i32 0
  %a = load float, ptr addrspace(1) %a.address, align 8
  %b.address = getelementptr i64, ptr addrspace(1) %in, i32 11
  %b = load float, ptr addrspace(1) %b.address, align 8
  %size = call float @llvm.fabs.f32(float %a)
  %tiny = fmul float %size, 0x3800000000000000
  %third = fmul float %a, 0.375
  %low = fsub float %third, 100.0
  %r0 = call float @llvm.exp.f32(float %a)
  call void @put.f32(ptr addrspace(1) %out, i32 0, float %r0)
  %r1 = call float @llvm.exp2.f32(float %low)
  call void @put.f32(ptr addrspace(1) %out, i32 1, float %r1)
  %r2 = call float @llvm.exp10.f32(float %third)
  call void @put.f32(ptr addrspace(1) %out, i32 2, float %r2)
  %r3 = call float @llvm.log.f32(float %size)
  call void @put.f32(ptr addrspace(1) %out, i32 3, float %r3)
  %r4 = call float @llvm.log2.f32(float %tiny)
  call void @put.f32(ptr addrspace(1) %out, i32 4, float %r4)
  %r5 = call float @llvm.log10.f32(float %tiny)
  call void @put.f32(ptr addrspace(1) %out, i32 5, float %r5)
  %r6 = fdiv float %a, %b, !fpmath !0
  call void @put.f32(ptr addrspace(1) %out, i32 6, float %r6)
  %r7 = fdiv float 1.0, %b, !fpmath !0
  call void @put.f32(ptr addrspace(1) %out, i32 7, float %r7)
  %r8 = fdiv afn float %a, %b
  call void @put.f32(ptr addrspace(1) %out, i32 8, float %r8)
  %r9 = call float @llvm.sqrt.f32(float %tiny), !fpmath !0
  call void @put.f32(ptr addrspace(1) %out, i32 9, float %r9)
  %r10 = call float @llvm.powi.f32.i32(float %a, i32 -3)
  call void @put.f32(ptr addrspace(1) %out, i32 10, float %r10)
  ret void
}

define amdgpu_kernel void @divergent(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  call void @cases(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %id)
  ret void
}

define amdgpu_kernel void @uniform(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in) {
  %id = call i32 @llvm.amdgcn.workgroup.id.x()
  call void @cases(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %id)
  ret void
}

define internal void @put.f32(ptr addrspace(1) %out, i32 %slot, float %value) alwaysinline {
  %address = getelementptr [8 x i8], ptr addrspace(1) %out, i32 %slot
  store float %value, ptr addrspace(1) %address, align 8
  ret void
}

!0 = !{float 2.5}
