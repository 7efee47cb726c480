; Wide values pass through global memory, LDS and scratch at every alignment.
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
  %a0 = load i64, ptr addrspace(1) %from0, align 1
  store volatile i64 %a0, ptr addrspace(3) %lds0, align 1
  %b0 = load volatile i64, ptr addrspace(3) %lds0, align 1
  store volatile i64 %b0, ptr addrspace(5) %stack0, align 1
  %c0 = load volatile i64, ptr addrspace(5) %stack0, align 1
  store i64 %c0, ptr addrspace(1) %to0, align 1

  %from1 = getelementptr i8, ptr addrspace(1) %source, i32 18
  %lds1 = getelementptr i8, ptr addrspace(3) %shared, i32 18
  %stack1 = getelementptr i8, ptr addrspace(5) %private, i32 18
  %to1 = getelementptr i8, ptr addrspace(1) %destination, i32 18
  %a1 = load <3 x i32>, ptr addrspace(1) %from1, align 2
  store volatile <3 x i32> %a1, ptr addrspace(3) %lds1, align 2
  %b1 = load volatile <3 x i32>, ptr addrspace(3) %lds1, align 2
  store volatile <3 x i32> %b1, ptr addrspace(5) %stack1, align 2
  %c1 = load volatile <3 x i32>, ptr addrspace(5) %stack1, align 2
  store <3 x i32> %c1, ptr addrspace(1) %to1, align 2

  %from2 = getelementptr i8, ptr addrspace(1) %source, i32 40
  %lds2 = getelementptr i8, ptr addrspace(3) %shared, i32 40
  %stack2 = getelementptr i8, ptr addrspace(5) %private, i32 40
  %to2 = getelementptr i8, ptr addrspace(1) %destination, i32 40
  %a2 = load <3 x i32>, ptr addrspace(1) %from2, align 8
  store volatile <3 x i32> %a2, ptr addrspace(3) %lds2, align 8
  %b2 = load volatile <3 x i32>, ptr addrspace(3) %lds2, align 8
  store volatile <3 x i32> %b2, ptr addrspace(5) %stack2, align 8
  %c2 = load volatile <3 x i32>, ptr addrspace(5) %stack2, align 8
  store <3 x i32> %c2, ptr addrspace(1) %to2, align 8

  %from3 = getelementptr i8, ptr addrspace(1) %source, i32 68
  %lds3 = getelementptr i8, ptr addrspace(3) %shared, i32 68
  %stack3 = getelementptr i8, ptr addrspace(5) %private, i32 68
  %to3 = getelementptr i8, ptr addrspace(1) %destination, i32 68
  %a3 = load <5 x i32>, ptr addrspace(1) %from3, align 4
  store volatile <5 x i32> %a3, ptr addrspace(3) %lds3, align 4
  %b3 = load volatile <5 x i32>, ptr addrspace(3) %lds3, align 4
  store volatile <5 x i32> %b3, ptr addrspace(5) %stack3, align 4
  %c3 = load volatile <5 x i32>, ptr addrspace(5) %stack3, align 4
  store <5 x i32> %c3, ptr addrspace(1) %to3, align 4

  %from4 = getelementptr i8, ptr addrspace(1) %source, i32 104
  %lds4 = getelementptr i8, ptr addrspace(3) %shared, i32 104
  %stack4 = getelementptr i8, ptr addrspace(5) %private, i32 104
  %to4 = getelementptr i8, ptr addrspace(1) %destination, i32 104
  %a4 = load <7 x i32>, ptr addrspace(1) %from4, align 8
  store volatile <7 x i32> %a4, ptr addrspace(3) %lds4, align 8
  %b4 = load volatile <7 x i32>, ptr addrspace(3) %lds4, align 8
  store volatile <7 x i32> %b4, ptr addrspace(5) %stack4, align 8
  %c4 = load volatile <7 x i32>, ptr addrspace(5) %stack4, align 8
  store <7 x i32> %c4, ptr addrspace(1) %to4, align 8

  %from5 = getelementptr i8, ptr addrspace(1) %source, i32 144
  %lds5 = getelementptr i8, ptr addrspace(3) %shared, i32 144
  %stack5 = getelementptr i8, ptr addrspace(5) %private, i32 144
  %to5 = getelementptr i8, ptr addrspace(1) %destination, i32 144
  %a5 = load <11 x i32>, ptr addrspace(1) %from5, align 16
  store volatile <11 x i32> %a5, ptr addrspace(3) %lds5, align 16
  %b5 = load volatile <11 x i32>, ptr addrspace(3) %lds5, align 16
  store volatile <11 x i32> %b5, ptr addrspace(5) %stack5, align 16
  %c5 = load volatile <11 x i32>, ptr addrspace(5) %stack5, align 16
  store <11 x i32> %c5, ptr addrspace(1) %to5, align 16
  ret void
}
