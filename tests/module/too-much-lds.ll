; error: needs 200004 bytes of LDS, but

@first = addrspace(3) global [50000 x i32] poison
@second = addrspace(3) global i32 poison

define amdgpu_kernel void @greedy() {
  store volatile i32 0, ptr addrspace(3) @first
  store volatile i32 0, ptr addrspace(3) @second
  ret void
}
