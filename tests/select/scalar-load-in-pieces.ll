; Three dwords at a variable uniform offset take two scalar loads. gfx8 cannot add an immediate to an offset register.
; gpus: gfx802 gfx942 gfx1100
; launch: 1 u32[3] u32[32]=iota i32=5
; expect 0: 5 6 7

define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %n) {
  %index = and i32 %n, 15
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %index
  %three = load <3 x i32>, ptr addrspace(1) %from, align 4
  store <3 x i32> %three, ptr addrspace(1) %out, align 4
  ret void
}
