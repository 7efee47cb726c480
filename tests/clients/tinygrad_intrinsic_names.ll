; tinygrad names an intrinsic's overload by its type, and declares nothing.
; launch: 1 f32[1] f32=16.0
; expect 0: 4.0

define amdgpu_kernel void @root(float* noalias align 32 %out, float %value) {
  %root = call float @llvm.sqrt.float(float %value)
  store float %root, float* %out
  ret void
}
