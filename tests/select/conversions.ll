; Conversions round once and saturate.
; launch: @divergent 64 u64[1024] u32[512]=0,0x3f800000,0x7f800000,0x80000000,1,0x7fc00000,0x7ff00000,0x40490fdb,0xc2f6e979,0x007fffff,0x7f7fffff,0x3c003555,0xbfe00000,0x4b000001,0x00100000,0x3f000000,0xfff00000,0x12345678,0xfc008001
; launch: @uniform 32/1 u64[1024] u32[512]=0,0x3f800000,0x7f800000,0x80000000,1,0x7fc00000,0x7ff00000,0x40490fdb,0xc2f6e979,0x007fffff,0x7f7fffff,0x3c003555,0xbfe00000,0x4b000001,0x00100000,0x3f000000,0xfff00000,0x12345678,0xfc008001

define internal void @cases(ptr addrspace(1) %all, ptr addrspace(1) %inputs, i32 %id) alwaysinline {
  %out = getelementptr [16 x [8 x i8]], ptr addrspace(1) %all, i32 %id
  %in = getelementptr i64, ptr addrspace(1) %inputs, i32 %id
  %a.address = getelementptr i64, ptr addrspace(1) %in, i32 0
  %a = load float, ptr addrspace(1) %a.address, align 8
  %x.address = getelementptr i64, ptr addrspace(1) %in, i32 11
  %x = load double, ptr addrspace(1) %x.address, align 8
  %g.address = getelementptr i64, ptr addrspace(1) %in, i32 22
  %g = load half, ptr addrspace(1) %g.address, align 8
  %long.address = getelementptr i64, ptr addrspace(1) %in, i32 33
  %long = load i64, ptr addrspace(1) %long.address, align 8
  %r0 = fptrunc double %x to half
  call void @put.f16(ptr addrspace(1) %out, i32 0, half %r0)
  %r1 = fptrunc double %x to bfloat
  call void @put.bf16(ptr addrspace(1) %out, i32 1, bfloat %r1)
  %r2 = fptrunc float %a to bfloat
  call void @put.bf16(ptr addrspace(1) %out, i32 2, bfloat %r2)
  %r3 = fpext half %g to double
  call void @put.f64(ptr addrspace(1) %out, i32 3, double %r3)
  %r4 = sitofp i64 %long to float
  call void @put.f32(ptr addrspace(1) %out, i32 4, float %r4)
  %r5 = uitofp i64 %long to float
  call void @put.f32(ptr addrspace(1) %out, i32 5, float %r5)
  %r6 = sitofp i64 %long to double
  call void @put.f64(ptr addrspace(1) %out, i32 6, double %r6)
  %r7 = uitofp i64 %long to bfloat
  call void @put.bf16(ptr addrspace(1) %out, i32 7, bfloat %r7)
  %short = trunc i64 %long to i16
  %r8 = sitofp i16 %short to half
  call void @put.f16(ptr addrspace(1) %out, i32 8, half %r8)
  %brain = bitcast i16 %short to bfloat
  %r9 = fmul bfloat %brain, 3.0
  call void @put.bf16(ptr addrspace(1) %out, i32 9, bfloat %r9)
  %r10 = call i64 @llvm.fptosi.sat.i64.f32(float %a)
  call void @put.i64(ptr addrspace(1) %out, i32 10, i64 %r10)
  %r11 = call i64 @llvm.fptoui.sat.i64.f32(float %a)
  call void @put.i64(ptr addrspace(1) %out, i32 11, i64 %r11)
  %r12 = call i64 @llvm.fptosi.sat.i64.f64(double %x)
  call void @put.i64(ptr addrspace(1) %out, i32 12, i64 %r12)
  %r13 = call i64 @llvm.fptoui.sat.i64.f64(double %x)
  call void @put.i64(ptr addrspace(1) %out, i32 13, i64 %r13)
  %r14 = call i8 @llvm.fptosi.sat.i8.f16(half %g)
  call void @put.i8(ptr addrspace(1) %out, i32 14, i8 %r14)
  %r15 = call i8 @llvm.fptoui.sat.i8.f16(half %g)
  call void @put.i8(ptr addrspace(1) %out, i32 15, i8 %r15)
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

define internal void @put.bf16(ptr addrspace(1) %out, i32 %slot, bfloat %value) alwaysinline {
  %address = getelementptr [8 x i8], ptr addrspace(1) %out, i32 %slot
  store bfloat %value, ptr addrspace(1) %address, align 8
  ret void
}

define internal void @put.f64(ptr addrspace(1) %out, i32 %slot, double %value) alwaysinline {
  %address = getelementptr [8 x i8], ptr addrspace(1) %out, i32 %slot
  store double %value, ptr addrspace(1) %address, align 8
  ret void
}

define internal void @put.f32(ptr addrspace(1) %out, i32 %slot, float %value) alwaysinline {
  %address = getelementptr [8 x i8], ptr addrspace(1) %out, i32 %slot
  store float %value, ptr addrspace(1) %address, align 8
  ret void
}

define internal void @put.i64(ptr addrspace(1) %out, i32 %slot, i64 %value) alwaysinline {
  %address = getelementptr [8 x i8], ptr addrspace(1) %out, i32 %slot
  store i64 %value, ptr addrspace(1) %address, align 8
  ret void
}

define internal void @put.i8(ptr addrspace(1) %out, i32 %slot, i8 %value) alwaysinline {
  %address = getelementptr [8 x i8], ptr addrspace(1) %out, i32 %slot
  store i8 %value, ptr addrspace(1) %address, align 8
  ret void
}
