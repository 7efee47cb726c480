; Atomic operations that no instruction does. Lanes share words, and every operation commutes with the others on them.
; launch: @parts 64 u8[8] u16[4]=0xffff u8[64] u8[64]=1,0
; expect 0: 8 8 8 8 8 8 8 8
; expect 2: 9 0 9 0
; launch: @own_slots 64 u32[64]=random f32[64]=random u64[64]=random u32[64]

define amdgpu_kernel void @parts(ptr addrspace(1) %bytes, ptr addrspace(1) %halves, ptr addrspace(1) %swapped, ptr addrspace(1) %flags) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %eighth = and i32 %id, 7
  %byte = getelementptr i8, ptr addrspace(1) %bytes, i32 %eighth
  %1 = atomicrmw add ptr addrspace(1) %byte, i8 1 monotonic
  %quarter = and i32 %id, 3
  %half = getelementptr i16, ptr addrspace(1) %halves, i32 %quarter
  %short = trunc i32 %id to i16
  %mask = xor i16 %short, -1
  %2 = atomicrmw and ptr addrspace(1) %half, i16 %mask syncscope("agent") monotonic
  %own = getelementptr i8, ptr addrspace(1) %swapped, i32 %id
  %expected = trunc i32 %id to i8
  %odd = and i8 %expected, 1
  %pair = cmpxchg ptr addrspace(1) %own, i8 %odd, i8 9 acq_rel monotonic
  %succeeded = extractvalue { i8, i1 } %pair, 1
  %wide = zext i1 %succeeded to i8
  %flag = getelementptr i8, ptr addrspace(1) %flags, i32 %id
  store i8 %wide, ptr addrspace(1) %flag
  ret void
}

define amdgpu_kernel void @own_slots(ptr addrspace(1) %words, ptr addrspace(1) %floats, ptr addrspace(1) %longs, ptr addrspace(1) %out) {
  %private = alloca i64, addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %word = getelementptr i32, ptr addrspace(1) %words, i32 %id
  %a = atomicrmw nand ptr addrspace(1) %word, i32 %id seq_cst
  %b = atomicrmw udec_wrap ptr addrspace(1) %word, i32 %a monotonic
  %c = atomicrmw usub_cond ptr addrspace(1) %word, i32 1000 monotonic
  %float = getelementptr float, ptr addrspace(1) %floats, i32 %id
  %d = atomicrmw fsub ptr addrspace(1) %float, float 1.5 monotonic
  %e = atomicrmw fmaximum ptr addrspace(1) %float, float 3.0 monotonic
  store i64 5, ptr addrspace(5) %private
  %f = atomicrmw xor ptr addrspace(5) %private, i64 3 monotonic
  %long = getelementptr i64, ptr addrspace(1) %longs, i32 %id
  %far = addrspacecast ptr addrspace(1) %long to ptr
  %near = addrspacecast ptr addrspace(5) %private to ptr
  %is_odd = trunc i32 %id to i1
  %either = select i1 %is_odd, ptr %near, ptr %far
  %g = atomicrmw add ptr %either, i64 %f monotonic
  %h = load i64, ptr addrspace(5) %private
  %low = trunc i64 %h to i32
  %sum = add i32 %low, %c
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %sum, ptr addrspace(1) %slot
  ret void
}
