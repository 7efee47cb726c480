; Buffer loads past the end give zero, and stores there are dropped.
; gpus: gfx1100 gfx1030 gfx1200
; no-interpreter: it has no buffer fat pointers
; launch: 4 u32[8]=9 u32[2000]=iota
; expect 0: 1251 1252 0 9 5

define amdgpu_kernel void @buffers(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %source = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %in, i16 0, i64 5012, i32 822243328)
  %short = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %out, i16 0, i64 12, i32 822243328)
  %whole = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %out, i16 0, i64 32, i32 822243328)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %offset = shl i32 %id, 2
  %far = add i32 %offset, 5004
  %value = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %source, i32 %far, i32 0, i32 0)
  %fat = addrspacecast ptr addrspace(8) %short to ptr addrspace(7)
  %place = getelementptr i32, ptr addrspace(7) %fat, i32 %id
  store i32 %value, ptr addrspace(7) %place
  %old = call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.sub.i32(i32 1, ptr addrspace(8) %whole, i32 16, i32 0, i32 0)
  ret void
}
