; A rounding to half, a packing and a clamp join the instruction before them.
; launch: @divergent 64 u64[256] f32[512]=random
; launch: @uniform 32/1 u64[256] f32[512]=random
; contains gfx1100 gfx942: v_fma_mixhi_f16
; contains: clamp

define internal void @cases(ptr addrspace(1) %all, ptr addrspace(1) %inputs, i32 %id) alwaysinline {
  %out = getelementptr [4 x [8 x i8]], ptr addrspace(1) %all, i32 %id
  %in = getelementptr i64, ptr addrspace(1) %inputs, i32 %id
  %a.address = getelementptr i64, ptr addrspace(1) %in, i32 0
  %a = load <2 x float>, ptr addrspace(1) %a.address, align 8
  %b.address = getelementptr i64, ptr addrspace(1) %in, i32 11
  %b = load <2 x float>, ptr addrspace(1) %b.address, align 8
  %x.address = getelementptr i64, ptr addrspace(1) %in, i32 22
  %x = load float, ptr addrspace(1) %x.address, align 8
  %y.address = getelementptr i64, ptr addrspace(1) %in, i32 33
  %y = load float, ptr addrspace(1) %y.address, align 8
  %r0 = fptrunc <2 x float> %a to <2 x half>
  call void @put.v2f16(ptr addrspace(1) %out, i32 0, <2 x half> %r0)
  %first = fmul float %x, %y
  %second = call float @llvm.fma.f32(float %x, float %x, float %y)
  %low = fptrunc float %first to half
  %high = fptrunc float %second to half
  %partial = insertelement <2 x half> poison, half %low, i32 0
  %r1 = insertelement <2 x half> %partial, half %high, i32 1
  call void @put.v2f16(ptr addrspace(1) %out, i32 1, <2 x half> %r1)
  %small = fmul float %x, 0.03125
  %raised = call float @llvm.maxnum.f32(float %small, float 0.0)
  %r2 = call float @llvm.minnum.f32(float %raised, float 1.0)
  call void @put.f32(ptr addrspace(1) %out, i32 2, float %r2)
  %r3 = fptrunc <2 x float> %b to <2 x bfloat>
  call void @put.v2bf16(ptr addrspace(1) %out, i32 3, <2 x bfloat> %r3)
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

define internal void @put.v2f16(ptr addrspace(1) %out, i32 %slot, <2 x half> %value) alwaysinline {
  %address = getelementptr [8 x i8], ptr addrspace(1) %out, i32 %slot
  store <2 x half> %value, ptr addrspace(1) %address, align 8
  ret void
}

define internal void @put.f32(ptr addrspace(1) %out, i32 %slot, float %value) alwaysinline {
  %address = getelementptr [8 x i8], ptr addrspace(1) %out, i32 %slot
  store float %value, ptr addrspace(1) %address, align 8
  ret void
}

define internal void @put.v2bf16(ptr addrspace(1) %out, i32 %slot, <2 x bfloat> %value) alwaysinline {
  %address = getelementptr [8 x i8], ptr addrspace(1) %out, i32 %slot
  store <2 x bfloat> %value, ptr addrspace(1) %address, align 8
  ret void
}
