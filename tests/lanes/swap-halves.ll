; `permlane64` exchanges the halves of a wave64, and leaves a wave32 as it is.
; gpus: gfx1100 gfx1100-wave64 gfx1200
; launch: 64 u64[64]=random

define amdgpu_kernel void @swap(ptr addrspace(1) %data) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %place = getelementptr i64, ptr addrspace(1) %data, i32 %id
  %value = load i64, ptr addrspace(1) %place
  %swapped = call i64 @llvm.amdgcn.permlane64.i64(i64 %value)
  %result = add i64 %swapped, %value
  store i64 %result, ptr addrspace(1) %place
  ret void
}
