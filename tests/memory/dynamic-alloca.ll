; Allocas whose size differs by lane, and over-aligned ones, in a kernel and in its callee.
; launch: 8 u32[8]
; expect 0: 7 9 11 13

define internal i32 @aligned(i32 %value) noinline {
  %cell = alloca i32, align 256, addrspace(5)
  store volatile i32 %value, ptr addrspace(5) %cell
  %back = load volatile i32, ptr addrspace(5) %cell
  %address = ptrtoint ptr addrspace(5) %cell to i32
  %misalignment = urem i32 %address, 256
  %sum = add i32 %back, %misalignment
  ret i32 %sum
}

define amdgpu_kernel void @grow(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %count = add i32 %id, 1
  %first = alloca i32, i32 %count, addrspace(5)
  %second = alloca i32, i32 %count, align 64, addrspace(5)
  %last = getelementptr i32, ptr addrspace(5) %first, i32 %id
  store volatile i32 %id, ptr addrspace(5) %last
  store volatile i32 7, ptr addrspace(5) %second
  %called = call i32 @aligned(i32 %id)
  %a = load volatile i32, ptr addrspace(5) %last
  %b = load volatile i32, ptr addrspace(5) %second
  %partial = add i32 %a, %b
  %sum = add i32 %partial, %called
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %sum, ptr addrspace(1) %place
  ret void
}
