; Division and float conversions of 128-bit integers of every length.
; launch: 64 u64[1024] u64[256]=random

define amdgpu_kernel void @wide(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %first = getelementptr [2 x i128], ptr addrspace(1) %in, i32 %id, i32 0
  %second = getelementptr [2 x i128], ptr addrspace(1) %in, i32 %id, i32 1
  %x = load i128, ptr addrspace(1) %first
  %raw = load i128, ptr addrspace(1) %second
  %twice = shl i32 %id, 1
  %shift = zext i32 %twice to i128
  %short = ashr i128 %raw, %shift
  %y = or i128 %short, 1
  %r0 = udiv i128 %x, %y
  %r1 = urem i128 %x, %y
  %r2 = sdiv i128 %x, %y
  %r3 = srem i128 %x, %y
  %float = sitofp i128 %y to float
  %double = uitofp i128 %y to double
  %third = fmul float %float, 0.375
  %r4 = fptosi float %third to i128
  %part = fmul double %double, 0.75
  %r5 = fptoui double %part to i128
  %large = fmul float %float, 1024.0
  %r6 = call i128 @llvm.fptosi.sat.i128.f32(float %large)
  %r7 = call i128 @llvm.fptoui.sat.i128.f32(float %large)
  %slot0 = getelementptr [8 x i128], ptr addrspace(1) %out, i32 %id, i32 0
  store i128 %r0, ptr addrspace(1) %slot0
  %slot1 = getelementptr [8 x i128], ptr addrspace(1) %out, i32 %id, i32 1
  store i128 %r1, ptr addrspace(1) %slot1
  %slot2 = getelementptr [8 x i128], ptr addrspace(1) %out, i32 %id, i32 2
  store i128 %r2, ptr addrspace(1) %slot2
  %slot3 = getelementptr [8 x i128], ptr addrspace(1) %out, i32 %id, i32 3
  store i128 %r3, ptr addrspace(1) %slot3
  %slot4 = getelementptr [8 x i128], ptr addrspace(1) %out, i32 %id, i32 4
  store i128 %r4, ptr addrspace(1) %slot4
  %slot5 = getelementptr [8 x i128], ptr addrspace(1) %out, i32 %id, i32 5
  store i128 %r5, ptr addrspace(1) %slot5
  %slot6 = getelementptr [8 x i128], ptr addrspace(1) %out, i32 %id, i32 6
  store i128 %r6, ptr addrspace(1) %slot6
  %slot7 = getelementptr [8 x i128], ptr addrspace(1) %out, i32 %id, i32 7
  store i128 %r7, ptr addrspace(1) %slot7
  ret void
}
