; The last work-group reads its size at another offset of the hidden arguments, still with a scalar load.
; launch: 7/4 u32[2]
; expect 0: 4 3
; lacks gfx1100 gfx942: global_load

define amdgpu_kernel void @sizes(ptr addrspace(1) %out) {
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %whole.groups = load i32, ptr addrspace(4) %hidden
  %is.whole = icmp ult i32 %group, %whole.groups
  %offset = select i1 %is.whole, i64 12, i64 18
  %size.place = getelementptr i8, ptr addrspace(4) %hidden, i64 %offset
  %size = load i16, ptr addrspace(4) %size.place
  %wide = zext i16 %size to i32
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %group
  store i32 %wide, ptr addrspace(1) %place
  ret void
}
