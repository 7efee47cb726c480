; Integer division by registers and by each kind of constant.
; launch: @divergent 64 u64[2240] u32[512]=0,1,0xffffffff,0x80000000,0x7fffffff,7,0xffff,0x8000,0,0,0xffffffff,0xffffffff,0x12345678,0xfedcba98,255,0x80000000,3
; launch: @uniform 32/1 u64[2240] u32[512]=0,1,0xffffffff,0x80000000,0x7fffffff,7,0xffff,0x8000,0,0,0xffffffff,0xffffffff,0x12345678,0xfedcba98,255,0x80000000,3

define internal void @cases(ptr addrspace(1) %all, ptr addrspace(1) %inputs, i32 %id) alwaysinline {
  %out = getelementptr [35 x [8 x i8]], ptr addrspace(1) %all, i32 %id
  %in = getelementptr i64, ptr addrspace(1) %inputs, i32 %id
  %a.address = getelementptr i64, ptr addrspace(1) %in, i32 0
  %a = load i32, ptr addrspace(1) %a.address, align 8
  %b.address = getelementptr i64, ptr addrspace(1) %in, i32 11
  %b = load i32, ptr addrspace(1) %b.address, align 8
  %x.address = getelementptr i64, ptr addrspace(1) %in, i32 22
  %x = load i64, ptr addrspace(1) %x.address, align 8
  %y.address = getelementptr i64, ptr addrspace(1) %in, i32 33
  %y = load i64, ptr addrspace(1) %y.address, align 8
  %positive = lshr i32 %b, 1
  %d = or i32 %positive, 1
  %short = lshr i32 %a, 11
  %few = lshr i32 %b, 24
  %small = add i32 %few, 1
  %amount = and i64 %y, 63
  %scaled = ashr i64 %y, %amount
  %even = and i64 %scaled, -4
  %wide = or i64 %even, 2
  %byte = trunc i32 %a to i8
  %r0 = udiv i32 %a, %d
  call void @put.i32(ptr addrspace(1) %out, i32 0, i32 %r0)
  %r1 = urem i32 %a, %d
  call void @put.i32(ptr addrspace(1) %out, i32 1, i32 %r1)
  %r2 = sdiv i32 %a, %d
  call void @put.i32(ptr addrspace(1) %out, i32 2, i32 %r2)
  %r3 = srem i32 %a, %d
  call void @put.i32(ptr addrspace(1) %out, i32 3, i32 %r3)
  %r4 = udiv i32 %a, 7
  call void @put.i32(ptr addrspace(1) %out, i32 4, i32 %r4)
  %r5 = urem i32 %a, 7
  call void @put.i32(ptr addrspace(1) %out, i32 5, i32 %r5)
  %r6 = sdiv i32 %a, 7
  call void @put.i32(ptr addrspace(1) %out, i32 6, i32 %r6)
  %r7 = srem i32 %a, 7
  call void @put.i32(ptr addrspace(1) %out, i32 7, i32 %r7)
  %r8 = udiv i32 %a, -14
  call void @put.i32(ptr addrspace(1) %out, i32 8, i32 %r8)
  %r9 = srem i32 %a, -14
  call void @put.i32(ptr addrspace(1) %out, i32 9, i32 %r9)
  %r10 = udiv i32 %a, 16
  call void @put.i32(ptr addrspace(1) %out, i32 10, i32 %r10)
  %r11 = srem i32 %a, 16
  call void @put.i32(ptr addrspace(1) %out, i32 11, i32 %r11)
  %r12 = udiv i32 %a, 2147483649
  call void @put.i32(ptr addrspace(1) %out, i32 12, i32 %r12)
  %r13 = srem i32 %a, 2147483649
  call void @put.i32(ptr addrspace(1) %out, i32 13, i32 %r13)
  %r14 = udiv i32 %short, %small
  call void @put.i32(ptr addrspace(1) %out, i32 14, i32 %r14)
  %r15 = urem i32 %short, %small
  call void @put.i32(ptr addrspace(1) %out, i32 15, i32 %r15)
  %r16 = sdiv i32 %short, %small
  call void @put.i32(ptr addrspace(1) %out, i32 16, i32 %r16)
  %r17 = srem i32 %short, %small
  call void @put.i32(ptr addrspace(1) %out, i32 17, i32 %r17)
  %r18 = udiv i32 %short, 10
  call void @put.i32(ptr addrspace(1) %out, i32 18, i32 %r18)
  %r19 = srem i32 %short, 10
  call void @put.i32(ptr addrspace(1) %out, i32 19, i32 %r19)
  %r20 = udiv i64 %x, %wide
  call void @put.i64(ptr addrspace(1) %out, i32 20, i64 %r20)
  %r21 = urem i64 %x, %wide
  call void @put.i64(ptr addrspace(1) %out, i32 21, i64 %r21)
  %r22 = sdiv i64 %x, %wide
  call void @put.i64(ptr addrspace(1) %out, i32 22, i64 %r22)
  %r23 = srem i64 %x, %wide
  call void @put.i64(ptr addrspace(1) %out, i32 23, i64 %r23)
  %r24 = udiv i64 %x, 7
  call void @put.i64(ptr addrspace(1) %out, i32 24, i64 %r24)
  %r25 = urem i64 %x, 7
  call void @put.i64(ptr addrspace(1) %out, i32 25, i64 %r25)
  %r26 = sdiv i64 %x, 7
  call void @put.i64(ptr addrspace(1) %out, i32 26, i64 %r26)
  %r27 = srem i64 %x, 7
  call void @put.i64(ptr addrspace(1) %out, i32 27, i64 %r27)
  %r28 = udiv i64 %x, 1000000007000
  call void @put.i64(ptr addrspace(1) %out, i32 28, i64 %r28)
  %r29 = srem i64 %x, 1000000007000
  call void @put.i64(ptr addrspace(1) %out, i32 29, i64 %r29)
  %r30 = udiv i64 %x, -8
  call void @put.i64(ptr addrspace(1) %out, i32 30, i64 %r30)
  %r31 = srem i64 %x, -8
  call void @put.i64(ptr addrspace(1) %out, i32 31, i64 %r31)
  %r32 = udiv i8 %byte, -3
  call void @put.i8(ptr addrspace(1) %out, i32 32, i8 %r32)
  %r33 = srem i8 %byte, -3
  call void @put.i8(ptr addrspace(1) %out, i32 33, i8 %r33)
  %multiple = mul nsw i32 %short, -12
  %r34 = sdiv exact i32 %multiple, 12
  call void @put.i32(ptr addrspace(1) %out, i32 34, i32 %r34)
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

define internal void @put.i64(ptr addrspace(1) %out, i32 %slot, i64 %value) alwaysinline {
  %address = getelementptr [8 x i8], ptr addrspace(1) %out, i32 %slot
  store i64 %value, ptr addrspace(1) %address, align 8
  ret void
}

define internal void @put.i8(ptr addrspace(1) %out, i32 %slot, i8 %value) alwaysinline {
  %address = getelementptr [8 x i8], ptr addrspace(1) %out, i32 %slot
  store i8 %value, ptr addrspace(1) %address, align 8
  ret void
}
