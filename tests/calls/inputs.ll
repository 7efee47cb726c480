; Callees reached through a table read ids, the dispatch packet and hidden arguments that the kernel itself does not.
; launch: 4x4x4/2x2x2 u32[64]

@table = internal addrspace(4) constant [2 x ptr] [ptr @from_ids, ptr @from_pointers]

define internal i32 @index() noinline {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %z = call i32 @llvm.amdgcn.workitem.id.z()
  %group.x = call i32 @llvm.amdgcn.workgroup.id.x()
  %group.y = call i32 @llvm.amdgcn.workgroup.id.y()
  %group.z = call i32 @llvm.amdgcn.workgroup.id.z()
  %v0 = insertelement <6 x i32> poison, i32 %x, i32 0
  %v1 = insertelement <6 x i32> %v0, i32 %y, i32 1
  %v2 = insertelement <6 x i32> %v1, i32 %z, i32 2
  %v3 = insertelement <6 x i32> %v2, i32 %group.x, i32 3
  %v4 = insertelement <6 x i32> %v3, i32 %group.y, i32 4
  %v5 = insertelement <6 x i32> %v4, i32 %group.z, i32 5
  %placed = shl <6 x i32> %v5, <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5>
  %index = call i32 @llvm.vector.reduce.add.v6i32(<6 x i32> %placed)
  ret i32 %index
}

define internal i32 @from_ids() {
  %index = call i32 @index()
  ret i32 %index
}

define internal i32 @from_pointers() {
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %grid.place = getelementptr i8, ptr addrspace(4) %packet, i32 16
  %grid = load i32, ptr addrspace(4) %grid.place
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %size.place = getelementptr i8, ptr addrspace(4) %hidden, i32 14
  %size = load i16, ptr addrspace(4) %size.place
  %wide = zext i16 %size to i32
  %sum = add i32 %grid, %wide
  ret i32 %sum
}

define amdgpu_kernel void @caller(ptr addrspace(1) %out) {
  %index = call i32 @index()
  %choice = and i32 %index, 1
  %entry = getelementptr ptr, ptr addrspace(4) @table, i32 %choice
  %callee = load ptr, ptr addrspace(4) %entry
  %value = call i32 %callee()
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %index
  store i32 %value, ptr addrspace(1) %place
  ret void
}
