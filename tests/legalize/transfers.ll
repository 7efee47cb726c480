; Copies and fills of constant and divergent lengths. The moves overlap in both directions.
; launch: @dynamic 64 u8[8192]=random u8[8192]=random
; launch: @constant 4 u8[4096]=random u8[4096]=random

define amdgpu_kernel void @dynamic(ptr addrspace(1) %first, ptr addrspace(1) %second) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %start = mul i32 %id, 128
  %mine = getelementptr i8, ptr addrspace(1) %first, i32 %start
  %theirs = getelementptr i8, ptr addrspace(1) %second, i32 %start
  %shift = urem i32 %id, 11
  %from = getelementptr i8, ptr addrspace(1) %mine, i32 5
  %to = getelementptr i8, ptr addrspace(1) %mine, i32 %shift
  call void @llvm.memmove.p1.p1.i32(ptr addrspace(1) %to, ptr addrspace(1) %from, i32 %id, i1 false)
  %length = zext i32 %id to i64
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) %theirs, ptr addrspace(1) %mine, i64 %length, i1 false)
  %upper = getelementptr i8, ptr addrspace(1) %theirs, i32 64
  %byte = trunc i32 %id to i8
  call void @llvm.memset.p1.i32(ptr addrspace(1) align 4 %upper, i8 %byte, i32 %id, i1 false)
  ret void
}

define amdgpu_kernel void @constant(ptr addrspace(1) %first, ptr addrspace(1) %second) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %start = mul i32 %id, 1024
  %mine = getelementptr i8, ptr addrspace(1) %first, i32 %start
  %theirs = getelementptr i8, ptr addrspace(1) %second, i32 %start
  %near = getelementptr i8, ptr addrspace(1) %mine, i32 3
  call void @llvm.memmove.p1.p1.i32(ptr addrspace(1) %near, ptr addrspace(1) %mine, i32 95, i1 false)
  call void @llvm.memmove.p1.p1.i32(ptr addrspace(1) %near, ptr addrspace(1) %mine, i32 301, i1 false)
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) align 16 %theirs, ptr addrspace(1) align 16 %mine, i64 519, i1 false)
  call void @llvm.memset.p1.i64(ptr addrspace(1) %near, i8 171, i64 31, i1 false)
  ret void
}
