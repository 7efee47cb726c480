; The reciprocal of a square root is one operation where both may be contracted.
; launch: @divergent 64 f32[384]~2 f32[512]=random
; launch: @uniform 32/1 f32[384]~2 f32[512]=random
; contains gfx1100 gfx942: v_rsq_f32
; lacks: v_div_scale

define internal void @cases(ptr addrspace(1) %all, ptr addrspace(1) %inputs, i32 %id) alwaysinline {
  %out = getelementptr [3 x [8 x i8]], ptr addrspace(1) %all, i32 %id
  %in = getelementptr i64, ptr addrspace(1) %inputs, i32 %id
  %a.address = getelementptr i64, ptr addrspace(1) %in, i32 0
  %a = load float, ptr addrspace(1) %a.address, align 8
  %size = call float @llvm.fabs.f32(float %a)
  %root = call fast float @llvm.sqrt.f32(float %size)
  %r0 = fdiv fast float -1.0, %root
  call void @put.f32(ptr addrspace(1) %out, i32 0, float %r0)
  %wide = fpext float %size to double
  %wide.root = call contract double @llvm.sqrt.f64(double %wide)
  %inverse = fdiv contract double 1.0, %wide.root
  %r1 = fptrunc double %inverse to float
  call void @put.f32(ptr addrspace(1) %out, i32 1, float %r1)
  %zero = fsub double %wide, %wide
  %zero.root = call contract double @llvm.sqrt.f64(double %zero)
  %infinite = fdiv contract double 1.0, %zero.root
  %r2 = fptrunc double %infinite to float
  call void @put.f32(ptr addrspace(1) %out, i32 2, float %r2)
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
