; Correctly rounded operations on zeros, denormals, infinities and NaNs.
; launch: @divergent 64 u64[1152] u32[512]=0,0x3f800000,0x7f800000,0x80000000,1,0x7fc00000,0x7ff00000,0x40490fdb,0xc2f6e979,0x007fffff,0x7f7fffff,0x3c003555,0xbfe00000,0x4b000001,0x00100000,0x3f000000,0xfff00000,0x12345678,0xfc008001
; launch: @uniform 32/1 u64[1152] u32[512]=0,0x3f800000,0x7f800000,0x80000000,1,0x7fc00000,0x7ff00000,0x40490fdb,0xc2f6e979,0x007fffff,0x7f7fffff,0x3c003555,0xbfe00000,0x4b000001,0x00100000,0x3f000000,0xfff00000,0x12345678,0xfc008001

define internal void @cases(ptr addrspace(1) %all, ptr addrspace(1) %inputs, i32 %id) alwaysinline {
  %out = getelementptr [18 x [8 x i8]], ptr addrspace(1) %all, i32 %id
  %in = getelementptr i64, ptr addrspace(1) %inputs, i32 %id
  %a.address = getelementptr i64, ptr addrspace(1) %in, i32 0
  %a = load float, ptr addrspace(1) %a.address, align 8
  %b.address = getelementptr i64, ptr addrspace(1) %in, i32 11
  %b = load float, ptr addrspace(1) %b.address, align 8
  %x.address = getelementptr i64, ptr addrspace(1) %in, i32 22
  %x = load double, ptr addrspace(1) %x.address, align 8
  %y.address = getelementptr i64, ptr addrspace(1) %in, i32 33
  %y = load double, ptr addrspace(1) %y.address, align 8
  %g.address = getelementptr i64, ptr addrspace(1) %in, i32 44
  %g = load half, ptr addrspace(1) %g.address, align 8
  %h.address = getelementptr i64, ptr addrspace(1) %in, i32 55
  %h = load half, ptr addrspace(1) %h.address, align 8
  %r0 = fdiv half %g, %h
  call void @put.f16(ptr addrspace(1) %out, i32 0, half %r0)
  %r1 = call half @llvm.sqrt.f16(half %g)
  call void @put.f16(ptr addrspace(1) %out, i32 1, half %r1)
  %r2 = call half @llvm.round.f16(half %g)
  call void @put.f16(ptr addrspace(1) %out, i32 2, half %r2)
  %r3 = call half @llvm.minimumnum.f16(half %g, half %h)
  call void @put.f16(ptr addrspace(1) %out, i32 3, half %r3)
  %r4 = call half @llvm.maximum.f16(half %g, half %h)
  call void @put.f16(ptr addrspace(1) %out, i32 4, half %r4)
  %negated.half = fneg half %g
  %size.half = call half @llvm.fabs.f16(half %h)
  %r5 = call half @llvm.fma.f16(half %negated.half, half %size.half, half %g)
  call void @put.f16(ptr addrspace(1) %out, i32 5, half %r5)
  %r6 = fdiv float %a, %b
  call void @put.f32(ptr addrspace(1) %out, i32 6, float %r6)
  %r7 = call float @llvm.sqrt.f32(float %a)
  call void @put.f32(ptr addrspace(1) %out, i32 7, float %r7)
  %r8 = call float @llvm.round.f32(float %a)
  call void @put.f32(ptr addrspace(1) %out, i32 8, float %r8)
  %r9 = call float @llvm.minimumnum.f32(float %a, float %b)
  call void @put.f32(ptr addrspace(1) %out, i32 9, float %r9)
  %r10 = call float @llvm.maximum.f32(float %a, float %b)
  call void @put.f32(ptr addrspace(1) %out, i32 10, float %r10)
  %negated.float = fneg float %a
  %size.float = call float @llvm.fabs.f32(float %b)
  %r11 = call float @llvm.fma.f32(float %negated.float, float %size.float, float %a)
  call void @put.f32(ptr addrspace(1) %out, i32 11, float %r11)
  %r12 = fdiv double %x, %y
  call void @put.f64(ptr addrspace(1) %out, i32 12, double %r12)
  %r13 = call double @llvm.sqrt.f64(double %x)
  call void @put.f64(ptr addrspace(1) %out, i32 13, double %r13)
  %r14 = call double @llvm.round.f64(double %x)
  call void @put.f64(ptr addrspace(1) %out, i32 14, double %r14)
  %r15 = call double @llvm.minimumnum.f64(double %x, double %y)
  call void @put.f64(ptr addrspace(1) %out, i32 15, double %r15)
  %r16 = call double @llvm.maximum.f64(double %x, double %y)
  call void @put.f64(ptr addrspace(1) %out, i32 16, double %r16)
  %negated.double = fneg double %x
  %size.double = call double @llvm.fabs.f64(double %y)
  %r17 = call double @llvm.fma.f64(double %negated.double, double %size.double, double %x)
  call void @put.f64(ptr addrspace(1) %out, i32 17, double %r17)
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

define internal void @put.f64(ptr addrspace(1) %out, i32 %slot, double %value) alwaysinline {
  %address = getelementptr [8 x i8], ptr addrspace(1) %out, i32 %slot
  store double %value, ptr addrspace(1) %address, align 8
  ret void
}
