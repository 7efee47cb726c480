; Two chained products of matrices of ones.
; gpus: gfx90a gfx942 gfx950
; launch: 64 f32[1024] u16[4]=0x3c00
; expect 0: 16 16 16 16 16 16 16 16 16 16 16 16 16 16 16 16 16

define amdgpu_kernel void @mfma(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %ones = load <4 x half>, ptr addrspace(1) %in
  %once = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x8f16(<4 x half> %ones, <4 x half> %ones, <16 x float> zeroinitializer, i32 0, i32 0, i32 0)
  %twice = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x8f16(<4 x half> %ones, <4 x half> %ones, <16 x float> %once, i32 0, i32 0, i32 0)
  %place = getelementptr <16 x float>, ptr addrspace(1) %out, i32 %id
  store <16 x float> %twice, ptr addrspace(1) %place
  ret void
}
