; Arithmetic, shifts and bit counts on 37-bit integers, near their limits.
; launch: @divergent 64 u64[3200] u32[512]=0,1,0xffffffff,0x80000000,0x7fffffff,7,0xffff,0x8000,0,0,0xffffffff,0xffffffff,0x12345678,0xfedcba98,255,0x80000000,3
; launch: @uniform 32/1 u64[3200] u32[512]=0,1,0xffffffff,0x80000000,0x7fffffff,7,0xffff,0x8000,0,0,0xffffffff,0xffffffff,0x12345678,0xfedcba98,255,0x80000000,3

define internal void @cases(ptr addrspace(1) %all, ptr addrspace(1) %inputs, i32 %id) alwaysinline {
  %out = getelementptr [25 x [16 x i8]], ptr addrspace(1) %all, i32 %id
  %in = getelementptr i64, ptr addrspace(1) %inputs, i32 %id
  %x.address = getelementptr i64, ptr addrspace(1) %in, i32 0
  %x = load i64, ptr addrspace(1) %x.address, align 8
  %y.address = getelementptr i64, ptr addrspace(1) %in, i32 11
  %y = load i64, ptr addrspace(1) %y.address, align 8
  %a = trunc i64 %x to i37
  %b = trunc i64 %y to i37
  %amount = and i37 %b, 35
  %narrow0 = add i37 %a, %b
  %r0 = sext i37 %narrow0 to i64
  call void @put.i64(ptr addrspace(1) %out, i32 0, i64 %r0)
  %narrow1 = sub i37 %a, %b
  %r1 = sext i37 %narrow1 to i64
  call void @put.i64(ptr addrspace(1) %out, i32 1, i64 %r1)
  %narrow2 = mul i37 %a, %b
  %r2 = sext i37 %narrow2 to i64
  call void @put.i64(ptr addrspace(1) %out, i32 2, i64 %r2)
  %narrow3 = shl i37 %a, %amount
  %r3 = sext i37 %narrow3 to i64
  call void @put.i64(ptr addrspace(1) %out, i32 3, i64 %r3)
  %narrow4 = shl i37 %a, 32
  %r4 = sext i37 %narrow4 to i64
  call void @put.i64(ptr addrspace(1) %out, i32 4, i64 %r4)
  %narrow5 = lshr i37 %a, %amount
  %r5 = sext i37 %narrow5 to i64
  call void @put.i64(ptr addrspace(1) %out, i32 5, i64 %r5)
  %narrow6 = lshr i37 %a, 32
  %r6 = sext i37 %narrow6 to i64
  call void @put.i64(ptr addrspace(1) %out, i32 6, i64 %r6)
  %narrow7 = ashr i37 %a, %amount
  %r7 = sext i37 %narrow7 to i64
  call void @put.i64(ptr addrspace(1) %out, i32 7, i64 %r7)
  %narrow8 = ashr i37 %a, 32
  %r8 = sext i37 %narrow8 to i64
  call void @put.i64(ptr addrspace(1) %out, i32 8, i64 %r8)
  %narrow9 = call i37 @llvm.smin.i37(i37 %a, i37 %b)
  %r9 = sext i37 %narrow9 to i64
  call void @put.i64(ptr addrspace(1) %out, i32 9, i64 %r9)
  %narrow10 = call i37 @llvm.umax.i37(i37 %a, i37 %b)
  %r10 = sext i37 %narrow10 to i64
  call void @put.i64(ptr addrspace(1) %out, i32 10, i64 %r10)
  %narrow11 = call i37 @llvm.sadd.sat.i37(i37 %a, i37 %b)
  %r11 = sext i37 %narrow11 to i64
  call void @put.i64(ptr addrspace(1) %out, i32 11, i64 %r11)
  %narrow12 = call i37 @llvm.usub.sat.i37(i37 %a, i37 %b)
  %r12 = sext i37 %narrow12 to i64
  call void @put.i64(ptr addrspace(1) %out, i32 12, i64 %r12)
  %narrow13 = call i37 @llvm.sshl.sat.i37(i37 %a, i37 %amount)
  %r13 = sext i37 %narrow13 to i64
  call void @put.i64(ptr addrspace(1) %out, i32 13, i64 %r13)
  %narrow14 = call i37 @llvm.fshl.i37(i37 %a, i37 %b, i37 %b)
  %r14 = sext i37 %narrow14 to i64
  call void @put.i64(ptr addrspace(1) %out, i32 14, i64 %r14)
  %narrow15 = call i37 @llvm.fshr.i37(i37 %a, i37 %b, i37 9)
  %r15 = sext i37 %narrow15 to i64
  call void @put.i64(ptr addrspace(1) %out, i32 15, i64 %r15)
  %narrow16 = call i37 @llvm.abs.i37(i37 %a, i1 false)
  %r16 = sext i37 %narrow16 to i64
  call void @put.i64(ptr addrspace(1) %out, i32 16, i64 %r16)
  %narrow17 = call i37 @llvm.ctlz.i37(i37 %a, i1 false)
  %r17 = sext i37 %narrow17 to i64
  call void @put.i64(ptr addrspace(1) %out, i32 17, i64 %r17)
  %narrow18 = call i37 @llvm.cttz.i37(i37 %a, i1 false)
  %r18 = sext i37 %narrow18 to i64
  call void @put.i64(ptr addrspace(1) %out, i32 18, i64 %r18)
  %narrow19 = call i37 @llvm.ctpop.i37(i37 %a)
  %r19 = sext i37 %narrow19 to i64
  call void @put.i64(ptr addrspace(1) %out, i32 19, i64 %r19)
  %narrow20 = call i37 @llvm.bitreverse.i37(i37 %a)
  %r20 = sext i37 %narrow20 to i64
  call void @put.i64(ptr addrspace(1) %out, i32 20, i64 %r20)
  %r21 = call i8 @llvm.scmp.i8.i37(i37 %a, i37 %b)
  call void @put.i8(ptr addrspace(1) %out, i32 21, i8 %r21)
  %uadd = call {i37, i1} @llvm.uadd.with.overflow.i37(i37 %a, i37 %b)
  %r22 = extractvalue {i37, i1} %uadd, 1
  call void @put.i1(ptr addrspace(1) %out, i32 22, i1 %r22)
  %ssub = call {i37, i1} @llvm.ssub.with.overflow.i37(i37 %a, i37 %b)
  %r23 = extractvalue {i37, i1} %ssub, 1
  call void @put.i1(ptr addrspace(1) %out, i32 23, i1 %r23)
  %smul = call {i37, i1} @llvm.smul.with.overflow.i37(i37 %a, i37 %b)
  %r24 = extractvalue {i37, i1} %smul, 1
  call void @put.i1(ptr addrspace(1) %out, i32 24, i1 %r24)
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
