; An inversion takes the unit of its operand, and joins the logic beside it.
; launch: @divergent 64 u64[896] u32[512]=random
; launch: @uniform 32/1 u64[896] u32[512]=random
; contains: s_not_b32
; contains: s_not_b64
; contains: v_not_b32
; contains: s_nand_b32
; contains: s_nor_b64
; contains: s_xnor_b32
; contains gfx1100 gfx942: v_xnor_b32
; contains gfx1100: s_and_not1_b32
; contains gfx942: s_orn2_b64

define internal void @cases(ptr addrspace(1) %all, ptr addrspace(1) %inputs, i32 %id) alwaysinline {
  %out = getelementptr [7 x [16 x i8]], ptr addrspace(1) %all, i32 %id
  %in = getelementptr i64, ptr addrspace(1) %inputs, i32 %id
  %a.address = getelementptr i64, ptr addrspace(1) %in, i32 0
  %a = load i32, ptr addrspace(1) %a.address, align 8
  %b.address = getelementptr i64, ptr addrspace(1) %in, i32 11
  %b = load i32, ptr addrspace(1) %b.address, align 8
  %x.address = getelementptr i64, ptr addrspace(1) %in, i32 22
  %x = load i64, ptr addrspace(1) %x.address, align 8
  %y.address = getelementptr i64, ptr addrspace(1) %in, i32 33
  %y = load i64, ptr addrspace(1) %y.address, align 8
  %r0 = xor i32 %a, -1
  call void @put.i32(ptr addrspace(1) %out, i32 0, i32 %r0)
  %r1 = xor i64 %x, -1
  call void @put.i64(ptr addrspace(1) %out, i32 1, i64 %r1)
  %and = and i32 %a, %b
  %r2 = xor i32 %and, -1
  call void @put.i32(ptr addrspace(1) %out, i32 2, i32 %r2)
  %or = or i64 %x, %y
  %r3 = xor i64 %or, -1
  call void @put.i64(ptr addrspace(1) %out, i32 3, i64 %r3)
  %xor = xor i32 %a, %b
  %r4 = xor i32 %xor, -1
  call void @put.i32(ptr addrspace(1) %out, i32 4, i32 %r4)
  %not.b = xor i32 %b, -1
  %r5 = and i32 %a, %not.b
  call void @put.i32(ptr addrspace(1) %out, i32 5, i32 %r5)
  %not.y = xor i64 %y, -1
  %r6 = or i64 %x, %not.y
  call void @put.i64(ptr addrspace(1) %out, i32 6, i64 %r6)
  ret void
}

define amdgpu_kernel void @divergent(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  call void @cases(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %id)
  ret void
}

define amdgpu_kernel void @uniform(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in) {
  %id = call i32 @llvm.amdgcn.workgroup.id.x()
  call void @cases(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %id)
  ret void
}

define internal void @put.i32(ptr addrspace(1) %out, i32 %slot, i32 %value) alwaysinline {
  %address = getelementptr [16 x i8], ptr addrspace(1) %out, i32 %slot
  store i32 %value, ptr addrspace(1) %address, align 8
  ret void
}

define internal void @put.i64(ptr addrspace(1) %out, i32 %slot, i64 %value) alwaysinline {
  %address = getelementptr [16 x i8], ptr addrspace(1) %out, i32 %slot
  store i64 %value, ptr addrspace(1) %address, align 8
  ret void
}
