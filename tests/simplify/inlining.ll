; Nested calls with several returns and a `byval` argument vanish, and so do their bodies.
; launch: 64 u32[64]
; expect 0: 0 2 4 6 8 10 11 12
; lacks: s_swappc
; lacks: clamp_and_clear

define internal i32 @clamp_and_clear(ptr addrspace(5) byval(i32) %cell) {
entry:
  %value = load i32, ptr addrspace(5) %cell
  store i32 0, ptr addrspace(5) %cell
  %is_small = icmp ult i32 %value, 5
  br i1 %is_small, label %small, label %large
small:
  ret i32 %value
large:
  ret i32 5
}

define internal i32 @outer(i32 %x) {
  %cell = alloca i32, addrspace(5)
  store i32 %x, ptr addrspace(5) %cell
  %clamped = call i32 @clamp_and_clear(ptr addrspace(5) byval(i32) %cell)
  %kept = load i32, ptr addrspace(5) %cell
  %sum = add i32 %clamped, %kept
  ret i32 %sum
}

define amdgpu_kernel void @main(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %result = call i32 @outer(i32 %id)
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %result, ptr addrspace(1) %slot
  ret void
}
