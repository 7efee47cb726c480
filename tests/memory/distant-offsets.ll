; Constant offsets, above and below the base, that no instruction's field can hold.
; launch: 64 u32[64] u32[40000]=random i64=20000

@shared = addrspace(3) global [16000 x i32] poison

define amdgpu_kernel void @distant(ptr addrspace(1) %out, ptr addrspace(1) %in, i64 %middle) {
  %private = alloca [3000 x i32], addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %center = getelementptr i32, ptr addrspace(1) %in, i64 %middle
  %own = getelementptr i32, ptr addrspace(1) %center, i32 %id
  %above = getelementptr inbounds i32, ptr addrspace(1) %own, i32 17001
  %below = getelementptr inbounds i32, ptr addrspace(1) %own, i32 -19001
  %uniform = getelementptr inbounds i32, ptr addrspace(1) %center, i32 -3
  %a = load i32, ptr addrspace(1) %above
  %b = load i32, ptr addrspace(1) %below
  %c = load i32, ptr addrspace(1) %uniform
  %slot = getelementptr inbounds [3000 x i32], ptr addrspace(5) %private, i32 0, i32 %id
  %far.slot = getelementptr inbounds i32, ptr addrspace(5) %slot, i32 2900
  store volatile i32 %a, ptr addrspace(5) %far.slot
  %d = load volatile i32, ptr addrspace(5) %far.slot
  %negated = sub i32 0, %id
  %backward = getelementptr i32, ptr addrspace(3) @shared, i32 %negated
  %cell = getelementptr i32, ptr addrspace(3) %backward, i32 15000
  store volatile i32 %b, ptr addrspace(3) %cell
  %e = load volatile i32, ptr addrspace(3) %cell
  %partial = add i32 %c, %d
  %sum = xor i32 %partial, %e
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %sum, ptr addrspace(1) %place
  ret void
}
