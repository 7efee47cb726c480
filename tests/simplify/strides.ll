; Indices that follow from earlier ones, and constants that fall in the low zeros of a sum that wraps.
; launch: 16 u32[16] u32[512]=random i32=7 i32=-32

define amdgpu_kernel void @column(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %stride, i32 %start) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %row = add i32 %start, 40
  %base = shl i32 %start, 2
  %own = shl i32 %id, 4
  %row0 = add i32 %row, 1
  %product0 = mul i32 %row0, %stride
  %index0 = add i32 %product0, %id
  %down0 = getelementptr i32, ptr addrspace(1) %in, i32 %index0
  %a0 = load i32, ptr addrspace(1) %down0
  %near0 = add i32 %own, 131
  %position0 = add i32 %base, %near0
  %wide0 = zext i32 %position0 to i64
  %along0 = getelementptr i32, ptr addrspace(1) %in, i64 %wide0
  %b0 = load i32, ptr addrspace(1) %along0
  %mixed0 = mul i32 %a0, %b0
  %row1 = add i32 %row, 3
  %product1 = mul i32 %row1, %stride
  %index1 = add i32 %product1, %id
  %down1 = getelementptr i32, ptr addrspace(1) %in, i32 %index1
  %a1 = load i32, ptr addrspace(1) %down1
  %near1 = add i32 %own, 132
  %position1 = add i32 %base, %near1
  %wide1 = zext i32 %position1 to i64
  %along1 = getelementptr i32, ptr addrspace(1) %in, i64 %wide1
  %b1 = load i32, ptr addrspace(1) %along1
  %mixed1 = mul i32 %a1, %b1
  %row2 = add i32 %row, -1
  %product2 = mul i32 %row2, %stride
  %index2 = add i32 %product2, %id
  %down2 = getelementptr i32, ptr addrspace(1) %in, i32 %index2
  %a2 = load i32, ptr addrspace(1) %down2
  %near2 = add i32 %own, 133
  %position2 = add i32 %base, %near2
  %wide2 = zext i32 %position2 to i64
  %along2 = getelementptr i32, ptr addrspace(1) %in, i64 %wide2
  %b2 = load i32, ptr addrspace(1) %along2
  %mixed2 = mul i32 %a2, %b2
  %pair = sub i32 %mixed0, %mixed1
  %result = xor i32 %pair, %mixed2
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %result, ptr addrspace(1) %slot
  ret void
}
