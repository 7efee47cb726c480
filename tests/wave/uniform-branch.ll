; Uniform control flow never touches EXEC.
; launch: 64 u32[64] u32[64]=iota i32=5
; launch: 64 u32[64] u32[64]=random i32=3
; launch: 7 u32[64] u32[64]=random i32=1
; lacks: exec
; lacks: v_cmpx
; contains: s_cbranch_scc

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %from
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %latch]
  %c.bit = and i32 %i, 1
  %c = icmp ne i32 %c.bit, 0
  br i1 %c, label %then, label %latch
then:
  %old1 = atomicrmw add ptr addrspace(1) %to, i32 1 monotonic
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
