; Lone instructions, sequences, tied and named registers, immediates and clobbers.
; no-interpreter: it does not read assembly
; launch: 2 u32[2] i32=3
; expect 0: 53 61

define amdgpu_kernel void @assembly(ptr addrspace(1) %out, i32 %amount) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %shifted = call i32 asm "V_LSHLREV_B32 $0, $1, $2;", "=v,s,v"(i32 %amount, i32 %id)
  %tied = call i32 asm sideeffect "v_or_b32 $0, $2, $0", "=v,0,n"(i32 %shifted, i32 1)
  %pair = call { i32, i32 } asm "s_mov_b32 $1, 16\0Av_mov_b32 v1, $2\0Av_or_b32 $0, $1, v1", "=v,=&s,v,~{v1}"(i32 %tied)
  %with.sixteen = extractvalue { i32, i32 } %pair, 0
  %named = call i32 asm "v_or_b32 v0, 36, v7", "={v0},{v7}"(i32 %with.sixteen)
  %opaque = call i32 asm sideeffect "", "=v,0"(i32 %named)
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %opaque, ptr addrspace(1) %place
  ret void
}
