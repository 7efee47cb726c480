; Two chained products of matrices of ones.
; gpus: gfx1100 gfx1151
; launch: 32 f32[256] u16[16]=0x3c00
; expect 0: 32 32 32 32 32 32 32 32 32

define amdgpu_kernel void @wmma(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %ones = load <16 x half>, ptr addrspace(1) %in
  %once = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16.v8f32.v16f16(<16 x half> %ones, <16 x half> %ones, <8 x float> zeroinitializer)
  %twice = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16.v8f32.v16f16(<16 x half> %ones, <16 x half> %ones, <8 x float> %once)
  %place = getelementptr <8 x float>, ptr addrspace(1) %out, i32 %id
  store <8 x float> %twice, ptr addrspace(1) %place
  ret void
}
