; Spill slots beyond a large alloca, in a kernel and in a callee.
; options: --max-vgprs 48
; launch: 2 u32[256]=random

define internal void @pressure(ptr addrspace(1) %data) noinline {
  %large = alloca [1200 x i32], addrspace(5)
  store volatile i32 0, ptr addrspace(5) %large
  %values = load volatile <64 x i32>, ptr addrspace(1) %data, align 4
  %doubled = add <64 x i32> %values, %values
  store volatile <64 x i32> %doubled, ptr addrspace(1) %data, align 4
  ret void
}

define amdgpu_kernel void @spill(ptr addrspace(1) %data) {
  %large = alloca [1200 x i32], addrspace(5)
  store volatile i32 0, ptr addrspace(5) %large
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [128 x i32], ptr addrspace(1) %data, i32 %id
  %values = load volatile <64 x i32>, ptr addrspace(1) %own, align 4
  call void @pressure(ptr addrspace(1) %own)
  %next = getelementptr i32, ptr addrspace(1) %own, i32 64
  store <64 x i32> %values, ptr addrspace(1) %next, align 4
  ret void
}
