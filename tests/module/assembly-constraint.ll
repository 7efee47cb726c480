; error: the constraint `*m` is not supported

define amdgpu_kernel void @indirect(ptr addrspace(1) %place) {
  call void asm sideeffect "", "*m"(ptr addrspace(1) elementtype(i32) %place)
  ret void
}
