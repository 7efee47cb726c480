; A DPP move with one reader becomes that reader's operand. One with two readers, or that is subtracted, stays.
; launch: 64 u32[64]=random
; contains gfx1100 gfx942: v_xor_b32_dpp
; lacks: v_subrev..._dpp
; contains: v_mov_b32_dpp

define amdgpu_kernel void @fusion(ptr addrspace(1) %data) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %place = getelementptr i32, ptr addrspace(1) %data, i32 %id
  %value = load i32, ptr addrspace(1) %place
  %left = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %value, i32 273, i32 15, i32 15, i1 false)
  %mixed = xor i32 %left, %value
  %mirrored = call i32 @llvm.amdgcn.update.dpp.i32(i32 poison, i32 %mixed, i32 320, i32 15, i32 15, i1 true)
  %difference = sub i32 %mixed, %mirrored
  %twice = call i32 @llvm.amdgcn.update.dpp.i32(i32 poison, i32 %difference, i32 27, i32 15, i32 15, i1 true)
  %larger = call i32 @llvm.umax.i32(i32 %twice, i32 %difference)
  %result = mul i32 %larger, %twice
  store i32 %result, ptr addrspace(1) %place
  ret void
}
