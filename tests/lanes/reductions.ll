; Every reduction by DPP, with some lanes inactive, of divergent and of uniform values.
; launch: 29 u64[64] u64[64]=random i64=0x1234567890
; launch: 61 u64[64] u64[64]=random i64=-7

define amdgpu_kernel void @reduce(ptr addrspace(1) %out, ptr addrspace(1) %in, i64 %uniform) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %place = getelementptr i64, ptr addrspace(1) %in, i32 %id
  %i64 = load i64, ptr addrspace(1) %place
  %i32 = trunc i64 %i64 to i32
  %byte = trunc i64 %i64 to i8
  %f32 = sitofp i8 %byte to float
  %f64 = sitofp i8 %byte to double
  %takes.part = trunc i64 %i64 to i1
  br i1 %takes.part, label %reduce, label %done
reduce:
  %first = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %id)
  %half = and i32 %first, 32
  %results = getelementptr i64, ptr addrspace(1) %out, i32 %half
  %add.i32 = call i32 @llvm.amdgcn.wave.reduce.add.i32(i32 %i32, i32 2)
  %to.add.i32 = getelementptr i64, ptr addrspace(1) %results, i32 0
  store i32 %add.i32, ptr addrspace(1) %to.add.i32
  %sub.i32 = call i32 @llvm.amdgcn.wave.reduce.sub.i32(i32 %i32, i32 2)
  %to.sub.i32 = getelementptr i64, ptr addrspace(1) %results, i32 1
  store i32 %sub.i32, ptr addrspace(1) %to.sub.i32
  %min.i32 = call i32 @llvm.amdgcn.wave.reduce.min.i32(i32 %i32, i32 2)
  %to.min.i32 = getelementptr i64, ptr addrspace(1) %results, i32 2
  store i32 %min.i32, ptr addrspace(1) %to.min.i32
  %umin.i32 = call i32 @llvm.amdgcn.wave.reduce.umin.i32(i32 %i32, i32 2)
  %to.umin.i32 = getelementptr i64, ptr addrspace(1) %results, i32 3
  store i32 %umin.i32, ptr addrspace(1) %to.umin.i32
  %max.i32 = call i32 @llvm.amdgcn.wave.reduce.max.i32(i32 %i32, i32 2)
  %to.max.i32 = getelementptr i64, ptr addrspace(1) %results, i32 4
  store i32 %max.i32, ptr addrspace(1) %to.max.i32
  %umax.i32 = call i32 @llvm.amdgcn.wave.reduce.umax.i32(i32 %i32, i32 2)
  %to.umax.i32 = getelementptr i64, ptr addrspace(1) %results, i32 5
  store i32 %umax.i32, ptr addrspace(1) %to.umax.i32
  %and.i32 = call i32 @llvm.amdgcn.wave.reduce.and.i32(i32 %i32, i32 2)
  %to.and.i32 = getelementptr i64, ptr addrspace(1) %results, i32 6
  store i32 %and.i32, ptr addrspace(1) %to.and.i32
  %or.i32 = call i32 @llvm.amdgcn.wave.reduce.or.i32(i32 %i32, i32 2)
  %to.or.i32 = getelementptr i64, ptr addrspace(1) %results, i32 7
  store i32 %or.i32, ptr addrspace(1) %to.or.i32
  %xor.i32 = call i32 @llvm.amdgcn.wave.reduce.xor.i32(i32 %i32, i32 2)
  %to.xor.i32 = getelementptr i64, ptr addrspace(1) %results, i32 8
  store i32 %xor.i32, ptr addrspace(1) %to.xor.i32
  %add.i64 = call i64 @llvm.amdgcn.wave.reduce.add.i64(i64 %i64, i32 2)
  %to.add.i64 = getelementptr i64, ptr addrspace(1) %results, i32 9
  store i64 %add.i64, ptr addrspace(1) %to.add.i64
  %sub.i64 = call i64 @llvm.amdgcn.wave.reduce.sub.i64(i64 %i64, i32 2)
  %to.sub.i64 = getelementptr i64, ptr addrspace(1) %results, i32 10
  store i64 %sub.i64, ptr addrspace(1) %to.sub.i64
  %min.i64 = call i64 @llvm.amdgcn.wave.reduce.min.i64(i64 %i64, i32 2)
  %to.min.i64 = getelementptr i64, ptr addrspace(1) %results, i32 11
  store i64 %min.i64, ptr addrspace(1) %to.min.i64
  %umax.i64 = call i64 @llvm.amdgcn.wave.reduce.umax.i64(i64 %i64, i32 2)
  %to.umax.i64 = getelementptr i64, ptr addrspace(1) %results, i32 12
  store i64 %umax.i64, ptr addrspace(1) %to.umax.i64
  %xor.i64 = call i64 @llvm.amdgcn.wave.reduce.xor.i64(i64 %i64, i32 2)
  %to.xor.i64 = getelementptr i64, ptr addrspace(1) %results, i32 13
  store i64 %xor.i64, ptr addrspace(1) %to.xor.i64
  %fadd.f32 = call float @llvm.amdgcn.wave.reduce.fadd.f32(float %f32, i32 2)
  %to.fadd.f32 = getelementptr i64, ptr addrspace(1) %results, i32 14
  store float %fadd.f32, ptr addrspace(1) %to.fadd.f32
  %fsub.f32 = call float @llvm.amdgcn.wave.reduce.fsub.f32(float %f32, i32 2)
  %to.fsub.f32 = getelementptr i64, ptr addrspace(1) %results, i32 15
  store float %fsub.f32, ptr addrspace(1) %to.fsub.f32
  %fmin.f32 = call float @llvm.amdgcn.wave.reduce.fmin.f32(float %f32, i32 2)
  %to.fmin.f32 = getelementptr i64, ptr addrspace(1) %results, i32 16
  store float %fmin.f32, ptr addrspace(1) %to.fmin.f32
  %fadd.f64 = call double @llvm.amdgcn.wave.reduce.fadd.f64(double %f64, i32 2)
  %to.fadd.f64 = getelementptr i64, ptr addrspace(1) %results, i32 17
  store double %fadd.f64, ptr addrspace(1) %to.fadd.f64
  %fmax.f64 = call double @llvm.amdgcn.wave.reduce.fmax.f64(double %f64, i32 2)
  %to.fmax.f64 = getelementptr i64, ptr addrspace(1) %results, i32 18
  store double %fmax.f64, ptr addrspace(1) %to.fmax.f64
  %add.uniform = call i64 @llvm.amdgcn.wave.reduce.add.i64(i64 %uniform, i32 2)
  %to.add.uniform = getelementptr i64, ptr addrspace(1) %results, i32 19
  store i64 %add.uniform, ptr addrspace(1) %to.add.uniform
  %sub.uniform = call i64 @llvm.amdgcn.wave.reduce.sub.i64(i64 %uniform, i32 2)
  %to.sub.uniform = getelementptr i64, ptr addrspace(1) %results, i32 20
  store i64 %sub.uniform, ptr addrspace(1) %to.sub.uniform
  %xor.uniform = call i64 @llvm.amdgcn.wave.reduce.xor.i64(i64 %uniform, i32 2)
  %to.xor.uniform = getelementptr i64, ptr addrspace(1) %results, i32 21
  store i64 %xor.uniform, ptr addrspace(1) %to.xor.uniform
  br label %done
done:
  ret void
}
