; Pairs of integer operations that are one instruction.
; launch: @divergent 64 u64[1536] u32[512]=random
; launch: @uniform 32/1 u64[1536] u32[512]=random
; contains gfx1100 gfx942: v_add3_u32
; contains gfx1100 gfx942: v_lshl_add_u32
; contains gfx1100 gfx942: v_and_or_b32
; contains gfx1100 gfx942: v_bfe_u32
; contains gfx1100 gfx942: v_bfe_i32
; contains gfx1100 gfx942: v_mad_u32_u24
; contains gfx1100 gfx942: v_bfi_b32
; contains gfx1100 gfx942: v_med3_i32
; contains gfx1100 gfx942: v_perm_b32
; contains gfx1100 gfx942: v_mad_i64_i32
; contains gfx1100 gfx942: v_alignbit_b32
; contains gfx1100 gfx942: s_lshl3_add_u32

define internal void @cases(ptr addrspace(1) %all, ptr addrspace(1) %inputs, i32 %id) alwaysinline {
  %out = getelementptr [12 x [16 x i8]], ptr addrspace(1) %all, i32 %id
  %in = getelementptr i64, ptr addrspace(1) %inputs, i32 %id
  %a.address = getelementptr i64, ptr addrspace(1) %in, i32 0
  %a = load i32, ptr addrspace(1) %a.address, align 8
  %b.address = getelementptr i64, ptr addrspace(1) %in, i32 11
  %b = load i32, ptr addrspace(1) %b.address, align 8
  %c.address = getelementptr i64, ptr addrspace(1) %in, i32 22
  %c = load i32, ptr addrspace(1) %c.address, align 8
  %x.address = getelementptr i64, ptr addrspace(1) %in, i32 33
  %x = load i64, ptr addrspace(1) %x.address, align 8
  %sum = add i32 %a, %b
  %r0 = add i32 %sum, %c
  call void @put.i32(ptr addrspace(1) %out, i32 0, i32 %r0)
  %shifted = shl i32 %a, 3
  %r1 = add i32 %shifted, %b
  call void @put.i32(ptr addrspace(1) %out, i32 1, i32 %r1)
  %masked = and i32 %b, %c
  %r2 = or i32 %masked, %a
  call void @put.i32(ptr addrspace(1) %out, i32 2, i32 %r2)
  %high = lshr i32 %a, 5
  %r3 = and i32 %high, 127
  call void @put.i32(ptr addrspace(1) %out, i32 3, i32 %r3)
  %up = shl i32 %b, 7
  %r4 = ashr i32 %up, 20
  call void @put.i32(ptr addrspace(1) %out, i32 4, i32 %r4)
  %small = lshr i32 %c, 12
  %product = mul i32 %small, 37
  %r5 = add i32 %product, %a
  call void @put.i32(ptr addrspace(1) %out, i32 5, i32 %r5)
  %differ = xor i32 %b, %c
  %chosen = and i32 %differ, %a
  %r6 = xor i32 %chosen, %c
  call void @put.i32(ptr addrspace(1) %out, i32 6, i32 %r6)
  %raised = call i32 @llvm.smax.i32(i32 %a, i32 -9)
  %r7 = call i32 @llvm.smin.i32(i32 %raised, i32 60)
  call void @put.i32(ptr addrspace(1) %out, i32 7, i32 %r7)
  %byte = and i32 %a, 65280
  %top = shl i32 %b, 24
  %r8 = or i32 %byte, %top
  call void @put.i32(ptr addrspace(1) %out, i32 8, i32 %r8)
  %index = sext i32 %c to i64
  %offset = shl i64 %index, 3
  %r9 = add i64 %x, %offset
  call void @put.i64(ptr addrspace(1) %out, i32 9, i64 %r9)
  %less = icmp ult i32 %a, %b
  %flag = zext i1 %less to i32
  %r10 = sub i32 %c, %flag
  call void @put.i32(ptr addrspace(1) %out, i32 10, i32 %r10)
  %r11 = call i32 @llvm.fshl.i32(i32 %a, i32 %a, i32 7)
  call void @put.i32(ptr addrspace(1) %out, i32 11, i32 %r11)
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
