; A divergent loop saves EXEC once, outside, and has no mask instruction inside.
; launch: 64 u32[64] u32[64]=iota i32=5
; launch: 64 u32[64] u32[64]=random i32=3
; launch: 7 u32[64] u32[64]=random i32=1
; contains: v_cmpx
; contains: s_cbranch_execnz
; lacks: s_or_
; lacks: s_and

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %limit = and i32 %x, 7
  br label %loop
loop:
  %i = phi i32 [%limit, %entry], [%next, %loop]
  %old1 = atomicrmw add ptr addrspace(1) %to, i32 1 monotonic
  %next = add i32 %i, -1
  %more = icmp sgt i32 %next, 0
  br i1 %more, label %loop, label %done
done:
  %old100 = atomicrmw add ptr addrspace(1) %to, i32 100 monotonic
  ret void
}
