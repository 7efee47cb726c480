; Lanes choose between two descriptors, with two scalar offsets, and between two callees.
; launch: 64 u32[64] u32[128]=iota u32[128]=random
; contains: v_readfirstlane_b32

define internal i32 @doubled(i32 %x) {
  %result = shl i32 %x, 1
  ret i32 %result
}

define internal i32 @inverted(i32 %x) {
  %result = xor i32 %x, -1
  ret i32 %result
}

define amdgpu_kernel void @choose(ptr addrspace(1) %out, ptr addrspace(1) %left, ptr addrspace(1) %right) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %is_odd = trunc i32 %id to i1
  %base = select i1 %is_odd, ptr addrspace(1) %left, ptr addrspace(1) %right
  %resource = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %base, i16 0, i64 512, i32 822243328)
  %offset = shl i32 %id, 2
  %extra = and i32 %id, 4
  %value = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %resource, i32 %offset, i32 %extra, i32 0)
  %is_low = icmp ult i32 %id, 20
  %callee = select i1 %is_low, ptr @doubled, ptr @inverted
  %result = call i32 %callee(i32 %value)
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %result, ptr addrspace(1) %slot
  ret void
}
