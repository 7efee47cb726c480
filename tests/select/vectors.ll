; Packed elements, dynamic indices, vectors of booleans and aggregates.
; launch: @divergent 64 u64[2048] u32[512]=random
; launch: @uniform 32/1 u64[2048] u32[512]=random
; contains gfx1100 gfx942: v_pk_add_u16...op_sel

define internal void @cases(ptr addrspace(1) %all, ptr addrspace(1) %inputs, i32 %id) alwaysinline {
  %out = getelementptr [16 x [16 x i8]], ptr addrspace(1) %all, i32 %id
  %in = getelementptr i64, ptr addrspace(1) %inputs, i32 %id
  %h.address = getelementptr i64, ptr addrspace(1) %in, i32 0
  %h = load <4 x i16>, ptr addrspace(1) %h.address, align 8
  %k.address = getelementptr i64, ptr addrspace(1) %in, i32 11
  %k = load <4 x i16>, ptr addrspace(1) %k.address, align 8
  %b.address = getelementptr i64, ptr addrspace(1) %in, i32 22
  %b = load <7 x i8>, ptr addrspace(1) %b.address, align 8
  %v.address = getelementptr i64, ptr addrspace(1) %in, i32 33
  %v = load <3 x i32>, ptr addrspace(1) %v.address, align 8
  %n.address = getelementptr i64, ptr addrspace(1) %in, i32 44
  %n = load i32, ptr addrspace(1) %n.address, align 8
  %index = and i32 %n, 3
  %third = urem i32 %n, 3
  %half = trunc i32 %n to i16
  %byte = trunc i32 %n to i8
  %swapped = shufflevector <4 x i16> %k, <4 x i16> poison, <4 x i32> <i32 1, i32 0, i32 3, i32 3>
  %r0 = add <4 x i16> %h, %swapped
  call void @put.v4i16(ptr addrspace(1) %out, i32 0, <4 x i16> %r0)
  %r1 = mul <4 x i16> %h, splat (i16 -3)
  call void @put.v4i16(ptr addrspace(1) %out, i32 1, <4 x i16> %r1)
  %r2 = ashr <4 x i16> %h, <i16 1, i16 15, i16 0, i16 7>
  call void @put.v4i16(ptr addrspace(1) %out, i32 2, <4 x i16> %r2)
  %r3 = insertelement <4 x i16> %h, i16 %half, i32 %index
  call void @put.v4i16(ptr addrspace(1) %out, i32 3, <4 x i16> %r3)
  %r4 = add <7 x i8> %b, <i8 1, i8 2, i8 3, i8 4, i8 5, i8 6, i8 -1>
  call void @put.v7i8(ptr addrspace(1) %out, i32 4, <7 x i8> %r4)
  %r5 = insertelement <7 x i8> %b, i8 %byte, i32 5
  call void @put.v7i8(ptr addrspace(1) %out, i32 5, <7 x i8> %r5)
  %r6 = shufflevector <7 x i8> %b, <7 x i8> splat (i8 9), <7 x i32> <i32 6, i32 0, i32 8, i32 3, i32 3, i32 2, i32 4>
  call void @put.v7i8(ptr addrspace(1) %out, i32 6, <7 x i8> %r6)
  %r7 = extractelement <7 x i8> %b, i32 %index
  call void @put.i8(ptr addrspace(1) %out, i32 7, i8 %r7)
  %r8 = extractelement <3 x i32> %v, i32 %third
  call void @put.i32(ptr addrspace(1) %out, i32 8, i32 %r8)
  %r9 = insertelement <3 x i32> %v, i32 %n, i32 %third
  call void @put.v3i32(ptr addrspace(1) %out, i32 9, <3 x i32> %r9)
  %less = icmp slt <4 x i16> %h, %k
  %r10 = select <4 x i1> %less, <4 x i16> %h, <4 x i16> %swapped
  call void @put.v4i16(ptr addrspace(1) %out, i32 10, <4 x i16> %r10)
  %bits = bitcast <4 x i1> %less to i4
  %r11 = zext i4 %bits to i8
  call void @put.i8(ptr addrspace(1) %out, i32 11, i8 %r11)
  %r12 = extractelement <4 x i1> %less, i32 %index
  call void @put.i1(ptr addrspace(1) %out, i32 12, i1 %r12)
  %any = call i1 @llvm.vector.reduce.or.v4i1(<4 x i1> %less)
  %pair = insertvalue {i1, [2 x i32]} zeroinitializer, i32 %n, 1, 1
  %chosen = select i1 %any, {i1, [2 x i32]} %pair, {i1, [2 x i32]} {i1 true, [2 x i32] [i32 4, i32 5]}
  %r13 = extractvalue {i1, [2 x i32]} %chosen, 1, 1
  call void @put.i32(ptr addrspace(1) %out, i32 13, i32 %r13)
  %r14 = extractvalue {i1, [2 x i32]} %chosen, 0
  call void @put.i1(ptr addrspace(1) %out, i32 14, i1 %r14)
  %r15 = call i16 @llvm.vector.reduce.umax.v4i16(<4 x i16> %h)
  call void @put.i16(ptr addrspace(1) %out, i32 15, i16 %r15)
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

define internal void @put.v4i16(ptr addrspace(1) %out, i32 %slot, <4 x i16> %value) alwaysinline {
  %address = getelementptr [16 x i8], ptr addrspace(1) %out, i32 %slot
  store <4 x i16> %value, ptr addrspace(1) %address, align 8
  ret void
}

define internal void @put.v7i8(ptr addrspace(1) %out, i32 %slot, <7 x i8> %value) alwaysinline {
  %address = getelementptr [16 x i8], ptr addrspace(1) %out, i32 %slot
  store <7 x i8> %value, ptr addrspace(1) %address, align 8
  ret void
}

define internal void @put.i8(ptr addrspace(1) %out, i32 %slot, i8 %value) alwaysinline {
  %address = getelementptr [16 x i8], ptr addrspace(1) %out, i32 %slot
  store i8 %value, ptr addrspace(1) %address, align 8
  ret void
}

define internal void @put.i32(ptr addrspace(1) %out, i32 %slot, i32 %value) alwaysinline {
  %address = getelementptr [16 x i8], ptr addrspace(1) %out, i32 %slot
  store i32 %value, ptr addrspace(1) %address, align 8
  ret void
}

define internal void @put.v3i32(ptr addrspace(1) %out, i32 %slot, <3 x i32> %value) alwaysinline {
  %address = getelementptr [16 x i8], ptr addrspace(1) %out, i32 %slot
  store <3 x i32> %value, ptr addrspace(1) %address, align 8
  ret void
}

define internal void @put.i1(ptr addrspace(1) %out, i32 %slot, i1 %value) alwaysinline {
  %address = getelementptr [16 x i8], ptr addrspace(1) %out, i32 %slot
  store i1 %value, ptr addrspace(1) %address, align 8
  ret void
}

define internal void @put.i16(ptr addrspace(1) %out, i32 %slot, i16 %value) alwaysinline {
  %address = getelementptr [16 x i8], ptr addrspace(1) %out, i32 %slot
  store i16 %value, ptr addrspace(1) %address, align 8
  ret void
}
