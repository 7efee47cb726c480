; Each frame fits, but not both.
; gpus: gfx1100
; error: needs 400000 bytes of scratch per lane, but gfx1100 has 262136

define internal void @callee() noinline {
  %array = alloca [50000 x i32], addrspace(5)
  store volatile i32 0, ptr addrspace(5) %array
  ret void
}

define amdgpu_kernel void @greedy() {
  %array = alloca [50000 x i32], addrspace(5)
  store volatile i32 0, ptr addrspace(5) %array
  call void @callee()
  ret void
}
