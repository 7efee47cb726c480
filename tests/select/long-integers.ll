; Arithmetic, shifts and bit counts on 64-bit integers, near their limits.
; launch: @divergent 64 u64[3328] u32[512]=0,1,0xffffffff,0x80000000,0x7fffffff,7,0xffff,0x8000,0,0,0xffffffff,0xffffffff,0x12345678,0xfedcba98,255,0x80000000,3
; launch: @uniform 32/1 u64[3328] u32[512]=0,1,0xffffffff,0x80000000,0x7fffffff,7,0xffff,0x8000,0,0,0xffffffff,0xffffffff,0x12345678,0xfedcba98,255,0x80000000,3

define internal void @cases(ptr addrspace(1) %all, ptr addrspace(1) %inputs, i32 %id) alwaysinline {
  %out = getelementptr [26 x [16 x i8]], ptr addrspace(1) %all, i32 %id
  %in = getelementptr i64, ptr addrspace(1) %inputs, i32 %id
  %a.address = getelementptr i64, ptr addrspace(1) %in, i32 0
  %a = load i64, ptr addrspace(1) %a.address, align 8
  %b.address = getelementptr i64, ptr addrspace(1) %in, i32 11
  %b = load i64, ptr addrspace(1) %b.address, align 8
  %amount = and i64 %b, 63
  %r0 = add i64 %a, %b
  call void @put.i64(ptr addrspace(1) %out, i32 0, i64 %r0)
  %r1 = sub i64 %a, %b
  call void @put.i64(ptr addrspace(1) %out, i32 1, i64 %r1)
  %r2 = mul i64 %a, %b
  call void @put.i64(ptr addrspace(1) %out, i32 2, i64 %r2)
  %r3 = shl i64 %a, %amount
  call void @put.i64(ptr addrspace(1) %out, i32 3, i64 %r3)
  %r4 = shl i64 %a, 59
  call void @put.i64(ptr addrspace(1) %out, i32 4, i64 %r4)
  %r5 = lshr i64 %a, %amount
  call void @put.i64(ptr addrspace(1) %out, i32 5, i64 %r5)
  %r6 = lshr i64 %a, 59
  call void @put.i64(ptr addrspace(1) %out, i32 6, i64 %r6)
  %r7 = ashr i64 %a, %amount
  call void @put.i64(ptr addrspace(1) %out, i32 7, i64 %r7)
  %r8 = ashr i64 %a, 59
  call void @put.i64(ptr addrspace(1) %out, i32 8, i64 %r8)
  %r9 = call i64 @llvm.smin.i64(i64 %a, i64 %b)
  call void @put.i64(ptr addrspace(1) %out, i32 9, i64 %r9)
  %r10 = call i64 @llvm.umax.i64(i64 %a, i64 %b)
  call void @put.i64(ptr addrspace(1) %out, i32 10, i64 %r10)
  %r11 = call i64 @llvm.sadd.sat.i64(i64 %a, i64 %b)
  call void @put.i64(ptr addrspace(1) %out, i32 11, i64 %r11)
  %r12 = call i64 @llvm.usub.sat.i64(i64 %a, i64 %b)
  call void @put.i64(ptr addrspace(1) %out, i32 12, i64 %r12)
  %r13 = call i64 @llvm.sshl.sat.i64(i64 %a, i64 %amount)
  call void @put.i64(ptr addrspace(1) %out, i32 13, i64 %r13)
  %r14 = call i64 @llvm.fshl.i64(i64 %a, i64 %b, i64 %b)
  call void @put.i64(ptr addrspace(1) %out, i32 14, i64 %r14)
  %r15 = call i64 @llvm.fshr.i64(i64 %a, i64 %b, i64 9)
  call void @put.i64(ptr addrspace(1) %out, i32 15, i64 %r15)
  %r16 = call i64 @llvm.abs.i64(i64 %a, i1 false)
  call void @put.i64(ptr addrspace(1) %out, i32 16, i64 %r16)
  %r17 = call i64 @llvm.ctlz.i64(i64 %a, i1 false)
  call void @put.i64(ptr addrspace(1) %out, i32 17, i64 %r17)
  %r18 = call i64 @llvm.cttz.i64(i64 %a, i1 false)
  call void @put.i64(ptr addrspace(1) %out, i32 18, i64 %r18)
  %r19 = call i64 @llvm.ctpop.i64(i64 %a)
  call void @put.i64(ptr addrspace(1) %out, i32 19, i64 %r19)
  %r20 = call i64 @llvm.bitreverse.i64(i64 %a)
  call void @put.i64(ptr addrspace(1) %out, i32 20, i64 %r20)
  %r21 = call i64 @llvm.bswap.i64(i64 %a)
  call void @put.i64(ptr addrspace(1) %out, i32 21, i64 %r21)
  %r22 = call i8 @llvm.scmp.i8.i64(i64 %a, i64 %b)
  call void @put.i8(ptr addrspace(1) %out, i32 22, i8 %r22)
  %uadd = call {i64, i1} @llvm.uadd.with.overflow.i64(i64 %a, i64 %b)
  %r23 = extractvalue {i64, i1} %uadd, 1
  call void @put.i1(ptr addrspace(1) %out, i32 23, i1 %r23)
  %ssub = call {i64, i1} @llvm.ssub.with.overflow.i64(i64 %a, i64 %b)
  %r24 = extractvalue {i64, i1} %ssub, 1
  call void @put.i1(ptr addrspace(1) %out, i32 24, i1 %r24)
  %smul = call {i64, i1} @llvm.smul.with.overflow.i64(i64 %a, i64 %b)
  %r25 = extractvalue {i64, i1} %smul, 1
  call void @put.i1(ptr addrspace(1) %out, i32 25, i1 %r25)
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

define internal void @put.i64(ptr addrspace(1) %out, i32 %slot, i64 %value) alwaysinline {
  %address = getelementptr [16 x i8], ptr addrspace(1) %out, i32 %slot
  store i64 %value, ptr addrspace(1) %address, align 8
  ret void
}

define internal void @put.i8(ptr addrspace(1) %out, i32 %slot, i8 %value) alwaysinline {
  %address = getelementptr [16 x i8], ptr addrspace(1) %out, i32 %slot
  store i8 %value, ptr addrspace(1) %address, align 8
  ret void
}

define internal void @put.i1(ptr addrspace(1) %out, i32 %slot, i1 %value) alwaysinline {
  %address = getelementptr [16 x i8], ptr addrspace(1) %out, i32 %slot
  store i1 %value, ptr addrspace(1) %address, align 8
  ret void
}
