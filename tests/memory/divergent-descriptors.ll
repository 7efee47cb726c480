; Lanes reach different buffers through one fat pointer.
; gpus: gfx1100 gfx1030 gfx1200
; no-interpreter: it has no buffer fat pointers
; launch: 4 u32[4] u32[4]
; expect 0: 0 11 0 13
; expect 1: 10 0 12 0

define amdgpu_kernel void @choose(ptr addrspace(1) %odd, ptr addrspace(1) %even) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %is.odd = trunc i32 %id to i1
  %base = select i1 %is.odd, ptr addrspace(1) %odd, ptr addrspace(1) %even
  %buffer = call ptr addrspace(7) @llvm.amdgcn.make.buffer.rsrc.p7.p1(ptr addrspace(1) %base, i16 0, i64 16, i32 822243328)
  %place = getelementptr i32, ptr addrspace(7) %buffer, i32 %id
  %value = add i32 %id, 10
  store i32 %value, ptr addrspace(7) %place
  ret void
}
