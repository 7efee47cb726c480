; Types that are no whole number of dwords pass through global memory, LDS and scratch unchanged.
; launch: 8 u8[2048] u8[2048]=random

@shared = addrspace(3) global [8 x [256 x i8]] poison, align 16

define amdgpu_kernel void @copy(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %private = alloca [256 x i8], align 16, addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %row = mul i32 %id, 256
  %source = getelementptr i8, ptr addrspace(1) %in, i32 %row
  %shared = getelementptr i8, ptr addrspace(3) @shared, i32 %row
  %destination = getelementptr i8, ptr addrspace(1) %out, i32 %row

  %from0 = getelementptr i8, ptr addrspace(1) %source, i32 1
  %lds0 = getelementptr i8, ptr addrspace(3) %shared, i32 1
  %stack0 = getelementptr i8, ptr addrspace(5) %private, i32 1
  %to0 = getelementptr i8, ptr addrspace(1) %destination, i32 1
  %a0 = load i24, ptr addrspace(1) %from0, align 1
  store volatile i24 %a0, ptr addrspace(3) %lds0, align 1
  %b0 = load volatile i24, ptr addrspace(3) %lds0, align 1
  store volatile i24 %b0, ptr addrspace(5) %stack0, align 1
  %c0 = load volatile i24, ptr addrspace(5) %stack0, align 1
  store i24 %c0, ptr addrspace(1) %to0, align 1

  %from1 = getelementptr i8, ptr addrspace(1) %source, i32 18
  %lds1 = getelementptr i8, ptr addrspace(3) %shared, i32 18
  %stack1 = getelementptr i8, ptr addrspace(5) %private, i32 18
  %to1 = getelementptr i8, ptr addrspace(1) %destination, i32 18
  %a1 = load <3 x i16>, ptr addrspace(1) %from1, align 2
  store volatile <3 x i16> %a1, ptr addrspace(3) %lds1, align 2
  %b1 = load volatile <3 x i16>, ptr addrspace(3) %lds1, align 2
  store volatile <3 x i16> %b1, ptr addrspace(5) %stack1, align 2
  %c1 = load volatile <3 x i16>, ptr addrspace(5) %stack1, align 2
  store <3 x i16> %c1, ptr addrspace(1) %to1, align 2

  %from2 = getelementptr i8, ptr addrspace(1) %source, i32 36
  %lds2 = getelementptr i8, ptr addrspace(3) %shared, i32 36
  %stack2 = getelementptr i8, ptr addrspace(5) %private, i32 36
  %to2 = getelementptr i8, ptr addrspace(1) %destination, i32 36
  %a2 = load <7 x i8>, ptr addrspace(1) %from2, align 4
  store volatile <7 x i8> %a2, ptr addrspace(3) %lds2, align 4
  %b2 = load volatile <7 x i8>, ptr addrspace(3) %lds2, align 4
  store volatile <7 x i8> %b2, ptr addrspace(5) %stack2, align 4
  %c2 = load volatile <7 x i8>, ptr addrspace(5) %stack2, align 4
  store <7 x i8> %c2, ptr addrspace(1) %to2, align 4

  %from3 = getelementptr i8, ptr addrspace(1) %source, i32 50
  %lds3 = getelementptr i8, ptr addrspace(3) %shared, i32 50
  %stack3 = getelementptr i8, ptr addrspace(5) %private, i32 50
  %to3 = getelementptr i8, ptr addrspace(1) %destination, i32 50
  %a3 = load <16 x i1>, ptr addrspace(1) %from3, align 2
  store volatile <16 x i1> %a3, ptr addrspace(3) %lds3, align 2
  %b3 = load volatile <16 x i1>, ptr addrspace(3) %lds3, align 2
  store volatile <16 x i1> %b3, ptr addrspace(5) %stack3, align 2
  %c3 = load volatile <16 x i1>, ptr addrspace(5) %stack3, align 2
  store <16 x i1> %c3, ptr addrspace(1) %to3, align 2

  %from4 = getelementptr i8, ptr addrspace(1) %source, i32 65
  %lds4 = getelementptr i8, ptr addrspace(3) %shared, i32 65
  %stack4 = getelementptr i8, ptr addrspace(5) %private, i32 65
  %to4 = getelementptr i8, ptr addrspace(1) %destination, i32 65
  %a4 = load <6 x i4>, ptr addrspace(1) %from4, align 1
  store volatile <6 x i4> %a4, ptr addrspace(3) %lds4, align 1
  %b4 = load volatile <6 x i4>, ptr addrspace(3) %lds4, align 1
  store volatile <6 x i4> %b4, ptr addrspace(5) %stack4, align 1
  %c4 = load volatile <6 x i4>, ptr addrspace(5) %stack4, align 1
  store <6 x i4> %c4, ptr addrspace(1) %to4, align 1

  %from5 = getelementptr i8, ptr addrspace(1) %source, i32 84
  %lds5 = getelementptr i8, ptr addrspace(3) %shared, i32 84
  %stack5 = getelementptr i8, ptr addrspace(5) %private, i32 84
  %to5 = getelementptr i8, ptr addrspace(1) %destination, i32 84
  %a5 = load <3 x i24>, ptr addrspace(1) %from5, align 4
  store volatile <3 x i24> %a5, ptr addrspace(3) %lds5, align 4
  %b5 = load volatile <3 x i24>, ptr addrspace(3) %lds5, align 4
  store volatile <3 x i24> %b5, ptr addrspace(5) %stack5, align 4
  %c5 = load volatile <3 x i24>, ptr addrspace(5) %stack5, align 4
  store <3 x i24> %c5, ptr addrspace(1) %to5, align 4

  %from6 = getelementptr i8, ptr addrspace(1) %source, i32 97
  %lds6 = getelementptr i8, ptr addrspace(3) %shared, i32 97
  %stack6 = getelementptr i8, ptr addrspace(5) %private, i32 97
  %to6 = getelementptr i8, ptr addrspace(1) %destination, i32 97
  %a6 = load <{ i8, i32, [2 x i16], i64 }>, ptr addrspace(1) %from6, align 1
  store volatile <{ i8, i32, [2 x i16], i64 }> %a6, ptr addrspace(3) %lds6, align 1
  %b6 = load volatile <{ i8, i32, [2 x i16], i64 }>, ptr addrspace(3) %lds6, align 1
  store volatile <{ i8, i32, [2 x i16], i64 }> %b6, ptr addrspace(5) %stack6, align 1
  %c6 = load volatile <{ i8, i32, [2 x i16], i64 }>, ptr addrspace(5) %stack6, align 1
  store <{ i8, i32, [2 x i16], i64 }> %c6, ptr addrspace(1) %to6, align 1

  %from7 = getelementptr i8, ptr addrspace(1) %source, i32 136
  %lds7 = getelementptr i8, ptr addrspace(3) %shared, i32 136
  %stack7 = getelementptr i8, ptr addrspace(5) %private, i32 136
  %to7 = getelementptr i8, ptr addrspace(1) %destination, i32 136
  %a7 = load i104, ptr addrspace(1) %from7, align 8
  store volatile i104 %a7, ptr addrspace(3) %lds7, align 8
  %b7 = load volatile i104, ptr addrspace(3) %lds7, align 8
  store volatile i104 %b7, ptr addrspace(5) %stack7, align 8
  %c7 = load volatile i104, ptr addrspace(5) %stack7, align 8
  store i104 %c7, ptr addrspace(1) %to7, align 8
  ret void
}
