; The fraction and the conditional scaling that math libraries write.
; launch: @divergent 64 u64[320] u32[512]=0,0x3f800000,0x7f800000,0x80000000,1,0x7fc00000,0x7ff00000,0x40490fdb,0xc2f6e979,0x007fffff,0x7f7fffff,0x3c003555,0xbfe00000,0x4b000001,0x00100000,0x3f000000,0xfff00000,0x12345678,0xfc008001
; launch: @uniform 32/1 u64[320] u32[512]=0,0x3f800000,0x7f800000,0x80000000,1,0x7fc00000,0x7ff00000,0x40490fdb,0xc2f6e979,0x007fffff,0x7f7fffff,0x3c003555,0xbfe00000,0x4b000001,0x00100000,0x3f000000,0xfff00000,0x12345678,0xfc008001
; contains: v_fract_f32
; contains: v_fract_f64
; contains: v_ldexp_f64

define internal void @cases(ptr addrspace(1) %all, ptr addrspace(1) %inputs, i32 %id) alwaysinline {
  %out = getelementptr [5 x [8 x i8]], ptr addrspace(1) %all, i32 %id
  %in = getelementptr i64, ptr addrspace(1) %inputs, i32 %id
  %a.address = getelementptr i64, ptr addrspace(1) %in, i32 0
  %a = load float, ptr addrspace(1) %a.address, align 8
  %x.address = getelementptr i64, ptr addrspace(1) %in, i32 11
  %x = load double, ptr addrspace(1) %x.address, align 8
  %turns.f32 = fmul float %a, 0.75
  %floor.f32 = call float @llvm.floor.f32(float %turns.f32)
  %rest.f32 = fsub float %turns.f32, %floor.f32
  %below.f32 = call float @llvm.minnum.f32(float %rest.f32, float 0x3FEFFFFFE0000000)
  %nan.f32 = fcmp uno float %turns.f32, 0.0
  %fraction.f32 = select i1 %nan.f32, float %turns.f32, float %below.f32
  %size.f32 = call float @llvm.fabs.f32(float %turns.f32)
  %infinite.f32 = fcmp oeq float %size.f32, 0x7FF0000000000000
  %r0 = select i1 %infinite.f32, float 0.0, float %fraction.f32
  call void @put.f32(ptr addrspace(1) %out, i32 0, float %r0)
  %negative.f32 = fcmp olt float %turns.f32, 0.0
  %factor.f32 = select i1 %negative.f32, float 0x41F0000000000000, float 1.0
  %r1 = fmul float %turns.f32, %factor.f32
  call void @put.f32(ptr addrspace(1) %out, i32 1, float %r1)
  %turns.f64 = fmul double %x, 0.75
  %floor.f64 = call double @llvm.floor.f64(double %turns.f64)
  %rest.f64 = fsub double %turns.f64, %floor.f64
  %below.f64 = call double @llvm.minnum.f64(double %rest.f64, double 0x3FEFFFFFFFFFFFFF)
  %nan.f64 = fcmp uno double %turns.f64, 0.0
  %fraction.f64 = select i1 %nan.f64, double %turns.f64, double %below.f64
  %size.f64 = call double @llvm.fabs.f64(double %turns.f64)
  %infinite.f64 = fcmp oeq double %size.f64, 0x7FF0000000000000
  %r2 = select i1 %infinite.f64, double 0.0, double %fraction.f64
  call void @put.f64(ptr addrspace(1) %out, i32 2, double %r2)
  %negative.f64 = fcmp olt double %turns.f64, 0.0
  %factor.f64 = select i1 %negative.f64, double 0x37F0000000000000, double 1.0
  %r3 = fmul double %turns.f64, %factor.f64
  call void @put.f64(ptr addrspace(1) %out, i32 3, double %r3)
  %r4 = call double @llvm.fma.f64(double %x, double 0xBFF921FB54442D18, double 0x3FF921FB54442D18)
  call void @put.f64(ptr addrspace(1) %out, i32 4, double %r4)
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

define internal void @put.f64(ptr addrspace(1) %out, i32 %slot, double %value) alwaysinline {
  %address = getelementptr [8 x i8], ptr addrspace(1) %out, i32 %slot
  store double %value, ptr addrspace(1) %address, align 8
  ret void
}
