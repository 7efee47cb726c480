; A uniform load at a register offset that takes two instructions. gfx8 cannot add an immediate to such an offset.
; launch: 1 u32[5] u32[32]=iota i32=3
; expect 0: 3 4 5 6 7
; lacks: global_load

define amdgpu_kernel void @scalar(ptr addrspace(1) %out, ptr addrspace(4) %in, i32 %index) {
  %small = and i32 %index, 15
  %place = getelementptr i32, ptr addrspace(4) %in, i32 %small
  %values = load <5 x i32>, ptr addrspace(4) %place, align 4
  store <5 x i32> %values, ptr addrspace(1) %out, align 4
  ret void
}
