; Returning atomics on global memory and LDS, each lane on its own cell.
; launch: 64 u64[64] u64[64]=random

@shared = addrspace(3) global [64 x i64] poison

define amdgpu_kernel void @atomics(ptr addrspace(1) %out, ptr addrspace(1) %cells) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %wide = zext i32 %id to i64
  %cell = getelementptr i64, ptr addrspace(1) %cells, i32 %id
  %local = getelementptr i64, ptr addrspace(3) @shared, i32 %id
  %old = atomicrmw add ptr addrspace(1) %cell, i64 %wide syncscope("agent") acq_rel
  store atomic i64 %old, ptr addrspace(3) %local syncscope("workgroup") release, align 8
  %odd = and i64 %wide, 1
  %guess = xor i64 %old, %odd
  %pair = cmpxchg ptr addrspace(3) %local, i64 %guess, i64 77 seq_cst monotonic
  %swapped = extractvalue { i64, i1 } %pair, 1
  %now = atomicrmw xchg ptr addrspace(3) %local, i64 0 monotonic
  %low = trunc i64 %old to i32
  %global.pair = cmpxchg ptr addrspace(1) %cell, i32 %low, i32 5 syncscope("agent") acquire acquire
  %seen = extractvalue { i32, i1 } %global.pair, 0
  %seen.wide = zext i32 %seen to i64
  %chosen = select i1 %swapped, i64 %seen.wide, i64 3
  %result = add i64 %chosen, %now
  %place = getelementptr i64, ptr addrspace(1) %out, i32 %id
  store i64 %result, ptr addrspace(1) %place
  ret void
}
