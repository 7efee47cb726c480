; Division turns denormals on for its own steps where the function flushes them.
; launch: @divergent 64 u64[128] f32[512]=random
; launch: @uniform 32/1 u64[128] f32[512]=random
; contains gfx1100: s_denorm_mode
; contains gfx942: s_setreg_imm32_b32

define internal void @cases(ptr addrspace(1) %all, ptr addrspace(1) %inputs, i32 %id) alwaysinline "denormal-fp-math-f32"="preserve-sign" {
  %out = getelementptr [2 x [8 x i8]], ptr addrspace(1) %all, i32 %id
  %in = getelementptr i64, ptr addrspace(1) %inputs, i32 %id
  %a.address = getelementptr i64, ptr addrspace(1) %in, i32 0
  %a = load float, ptr addrspace(1) %a.address, align 8
  %b.address = getelementptr i64, ptr addrspace(1) %in, i32 11
  %b = load float, ptr addrspace(1) %b.address, align 8
  %r0 = fdiv float %a, %b
  call void @put.f32(ptr addrspace(1) %out, i32 0, float %r0)
  %r1 = call float @llvm.sqrt.f32(float %a)
  call void @put.f32(ptr addrspace(1) %out, i32 1, float %r1)
  ret void
}

define amdgpu_kernel void @divergent(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in) "denormal-fp-math-f32"="preserve-sign" {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  call void @cases(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %id)
  ret void
}

define amdgpu_kernel void @uniform(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in) "denormal-fp-math-f32"="preserve-sign" {
  %id = call i32 @llvm.amdgcn.workgroup.id.x()
  call void @cases(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %id)
  ret void
}

define internal void @put.f32(ptr addrspace(1) %out, i32 %slot, float %value) alwaysinline {
  %address = getelementptr [8 x i8], ptr addrspace(1) %out, i32 %slot
  store float %value, ptr addrspace(1) %address, align 8
  ret void
}
