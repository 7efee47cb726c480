; gpus: gfx802
; error: SGPRs, but gfx802 has 96

define amdgpu_kernel void @greedy() {
  call void asm sideeffect "", "~{s101}"()
  ret void
}
