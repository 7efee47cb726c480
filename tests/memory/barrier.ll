; Waves exchange values through LDS. The fences give the wait before the barrier.
; launch: 128 u32[128]
; expect 0: 127 126 125
; contains gfx1100 gfx942: lgkmcnt(0)

@shared = addrspace(3) global [128 x i32] poison

define amdgpu_kernel void @reverse(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(3) @shared, i32 %id
  store i32 %id, ptr addrspace(3) %own
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %mirror = sub i32 127, %id
  %other = getelementptr i32, ptr addrspace(3) @shared, i32 %mirror
  %value = load i32, ptr addrspace(3) %other
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %value, ptr addrspace(1) %place
  ret void
}
