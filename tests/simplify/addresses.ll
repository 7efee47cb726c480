; A constant leaves an index only if the sum cannot wrap, and accesses merge only where nothing between them overlaps.
; launch: @wrapping 64 u32[64] u32[128]=iota i32=-3
; expect 0: 2 3 4 5 6
; launch: @overlapping 16 u32[128]=iota i32=1
; launch: @overlapping 16 u32[128]=iota i32=2

define amdgpu_kernel void @wrapping(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %start) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %position = add i32 %start, %id
  %index = add i32 %position, 5
  %wide = zext i32 %index to i64
  %source = getelementptr i32, ptr addrspace(1) %in, i64 %wide
  %value = load i32, ptr addrspace(1) %source
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %value, ptr addrspace(1) %slot
  ret void
}

define amdgpu_kernel void @overlapping(ptr addrspace(1) %data, i32 %which) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %first = getelementptr [8 x i32], ptr addrspace(1) %data, i32 %id
  %second = getelementptr i32, ptr addrspace(1) %first, i32 1
  %third = getelementptr i32, ptr addrspace(1) %first, i32 2
  %either = getelementptr i32, ptr addrspace(1) %first, i32 %which
  %a = load i32, ptr addrspace(1) %first
  store i32 1000, ptr addrspace(1) %either
  %b = load i32, ptr addrspace(1) %second
  %c = load i32, ptr addrspace(1) %third
  store i32 %a, ptr addrspace(1) %second
  %d = load i32, ptr addrspace(1) %either
  %sum = add i32 %b, %d
  store i32 %sum, ptr addrspace(1) %third
  store i32 %c, ptr addrspace(1) %first
  ret void
}
