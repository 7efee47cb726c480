; On CDNA the leading `inreg` arguments arrive in SGPRs, and only the rest are loaded.
; launch: 1 u32[1] i32=5 i16=6 i32=7
; expect 0: 18
; contains gfx942: .amdhsa_user_sgpr_kernarg_preload_length 4

define amdgpu_kernel void @preload(ptr addrspace(1) inreg %out, i32 inreg %a, i16 inreg %b, i32 %c) {
  %wide = zext i16 %b to i32
  %partial = add i32 %a, %wide
  %sum = add i32 %partial, %c
  store i32 %sum, ptr addrspace(1) %out
  ret void
}
