; Four products of bytes in a chain of additions.
; launch: @divergent 64 u64[192] u32[512]=random
; launch: @uniform 32/1 u64[192] u32[512]=random
; contains gfx1100 gfx942: v_dot4_u32_u8
; contains gfx1100: v_dot4_i32_iu8
; contains gfx942: v_dot4_i32_i8

define internal void @cases(ptr addrspace(1) %all, ptr addrspace(1) %inputs, i32 %id) alwaysinline {
  %out = getelementptr [3 x [8 x i8]], ptr addrspace(1) %all, i32 %id
  %in = getelementptr i64, ptr addrspace(1) %inputs, i32 %id
  %a.address = getelementptr i64, ptr addrspace(1) %in, i32 0
  %a = load <4 x i8>, ptr addrspace(1) %a.address, align 8
  %b.address = getelementptr i64, ptr addrspace(1) %in, i32 11
  %b = load <4 x i8>, ptr addrspace(1) %b.address, align 8
  %c.address = getelementptr i64, ptr addrspace(1) %in, i32 22
  %c = load i32, ptr addrspace(1) %c.address, align 8
  %a0 = extractelement <4 x i8> %a, i32 0
  %b0 = extractelement <4 x i8> %b, i32 3
  %u.a0 = zext i8 %a0 to i32
  %u.b0 = zext i8 %b0 to i32
  %u.product0 = mul i32 %u.a0, %u.b0
  %u.sum0 = add i32 %c, %u.product0
  %a1 = extractelement <4 x i8> %a, i32 1
  %b1 = extractelement <4 x i8> %b, i32 2
  %u.a1 = zext i8 %a1 to i32
  %u.b1 = zext i8 %b1 to i32
  %u.product1 = mul i32 %u.a1, %u.b1
  %u.sum1 = add i32 %u.sum0, %u.product1
  %a2 = extractelement <4 x i8> %a, i32 2
  %b2 = extractelement <4 x i8> %b, i32 1
  %u.a2 = zext i8 %a2 to i32
  %u.b2 = zext i8 %b2 to i32
  %u.product2 = mul i32 %u.a2, %u.b2
  %u.sum2 = add i32 %u.sum1, %u.product2
  %a3 = extractelement <4 x i8> %a, i32 3
  %b3 = extractelement <4 x i8> %b, i32 0
  %u.a3 = zext i8 %a3 to i32
  %u.b3 = zext i8 %b3 to i32
  %u.product3 = mul i32 %u.a3, %u.b3
  %r0 = add i32 %u.sum2, %u.product3
  call void @put.i32(ptr addrspace(1) %out, i32 0, i32 %r0)
  %s.a0 = sext i8 %a0 to i32
  %s.b0 = sext i8 %b0 to i32
  %s.product0 = mul i32 %s.a0, %s.b0
  %s.sum0 = add i32 %c, %s.product0
  %s.a1 = sext i8 %a1 to i32
  %s.b1 = sext i8 %b1 to i32
  %s.product1 = mul i32 %s.a1, %s.b1
  %s.sum1 = add i32 %s.sum0, %s.product1
  %s.a2 = sext i8 %a2 to i32
  %s.b2 = sext i8 %b2 to i32
  %s.product2 = mul i32 %s.a2, %s.b2
  %s.sum2 = add i32 %s.sum1, %s.product2
  %s.a3 = sext i8 %a3 to i32
  %s.b3 = sext i8 %b3 to i32
  %s.product3 = mul i32 %s.a3, %s.b3
  %r1 = add i32 %s.sum2, %s.product3
  call void @put.i32(ptr addrspace(1) %out, i32 1, i32 %r1)
  %product0 = mul i8 %a0, %b0
  %product1 = mul i8 %a1, %b1
  %product2 = mul i8 %a2, %b2
  %product3 = mul i8 %a3, %b3
  %two = add i8 %product0, %product1
  %three = add i8 %two, %product2
  %r2 = add i8 %three, %product3
  call void @put.i8(ptr addrspace(1) %out, i32 2, i8 %r2)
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
  %address = getelementptr [8 x i8], ptr addrspace(1) %out, i32 %slot
  store i32 %value, ptr addrspace(1) %address, align 8
  ret void
}

define internal void @put.i8(ptr addrspace(1) %out, i32 %slot, i8 %value) alwaysinline {
  %address = getelementptr [8 x i8], ptr addrspace(1) %out, i32 %slot
  store i8 %value, ptr addrspace(1) %address, align 8
  ret void
}
