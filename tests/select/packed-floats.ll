; Packed and mixed-precision arithmetic reads halves and signs in place.
; launch: @divergent 64 u64[320] f16[1024]=random
; launch: @uniform 32/1 u64[320] f16[1024]=random
; contains gfx1100 gfx942: v_pk_add_f16
; contains gfx942: v_pk_fma_f32
; contains gfx1100 gfx942: v_fma_mix_f32

define internal void @cases(ptr addrspace(1) %all, ptr addrspace(1) %inputs, i32 %id) alwaysinline {
  %out = getelementptr [5 x [8 x i8]], ptr addrspace(1) %all, i32 %id
  %in = getelementptr i64, ptr addrspace(1) %inputs, i32 %id
  %g.address = getelementptr i64, ptr addrspace(1) %in, i32 0
  %g = load <4 x half>, ptr addrspace(1) %g.address, align 8
  %h.address = getelementptr i64, ptr addrspace(1) %in, i32 11
  %h = load <4 x half>, ptr addrspace(1) %h.address, align 8
  %a.address = getelementptr i64, ptr addrspace(1) %in, i32 22
  %a = load <2 x float>, ptr addrspace(1) %a.address, align 8
  %b.address = getelementptr i64, ptr addrspace(1) %in, i32 33
  %b = load <2 x float>, ptr addrspace(1) %b.address, align 8
  %swapped = shufflevector <4 x half> %h, <4 x half> poison, <4 x i32> <i32 1, i32 0, i32 2, i32 2>
  %r0 = fsub <4 x half> %g, %swapped
  call void @put.v4f16(ptr addrspace(1) %out, i32 0, <4 x half> %r0)
  %r1 = call <4 x half> @llvm.maximumnum.v4f16(<4 x half> %g, <4 x half> %h)
  call void @put.v4f16(ptr addrspace(1) %out, i32 1, <4 x half> %r1)
  %first = shufflevector <2 x float> %b, <2 x float> poison, <2 x i32> zeroinitializer
  %r2 = call <2 x float> @llvm.fma.v2f32(<2 x float> %a, <2 x float> %first, <2 x float> %b)
  call void @put.v2f32(ptr addrspace(1) %out, i32 2, <2 x float> %r2)
  %high = extractelement <4 x half> %g, i32 3
  %low = extractelement <4 x half> %h, i32 0
  %r3 = fmul half %high, %low
  call void @put.f16(ptr addrspace(1) %out, i32 3, half %r3)
  %wide = fpext half %high to float
  %single = extractelement <2 x float> %a, i32 1
  %r4 = fadd float %wide, %single
  call void @put.f32(ptr addrspace(1) %out, i32 4, float %r4)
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

define internal void @put.v4f16(ptr addrspace(1) %out, i32 %slot, <4 x half> %value) alwaysinline {
  %address = getelementptr [8 x i8], ptr addrspace(1) %out, i32 %slot
  store <4 x half> %value, ptr addrspace(1) %address, align 8
  ret void
}

define internal void @put.v2f32(ptr addrspace(1) %out, i32 %slot, <2 x float> %value) alwaysinline {
  %address = getelementptr [8 x i8], ptr addrspace(1) %out, i32 %slot
  store <2 x float> %value, ptr addrspace(1) %address, align 8
  ret void
}

define internal void @put.f16(ptr addrspace(1) %out, i32 %slot, half %value) alwaysinline {
  %address = getelementptr [8 x i8], ptr addrspace(1) %out, i32 %slot
  store half %value, ptr addrspace(1) %address, align 8
  ret void
}

define internal void @put.f32(ptr addrspace(1) %out, i32 %slot, float %value) alwaysinline {
  %address = getelementptr [8 x i8], ptr addrspace(1) %out, i32 %slot
  store float %value, ptr addrspace(1) %address, align 8
  ret void
}
