; `rest` post-dominates `loop`, yet lanes that continue reach it only in a later iteration.
; launch: 64 u32[64] u32[64]=random i32=9
; launch: 4 u32[4] u32[4]=iota i32=2
; expect 0: 20 21 21 12

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %from
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %then], [%next, %rest]
  %bits = lshr i32 %x, %i
  %next = add i32 %i, 1
  %c.bit = and i32 %bits, 1
  %c = icmp ne i32 %c.bit, 0
  br i1 %c, label %then, label %rest
then:
  %old1 = atomicrmw add ptr addrspace(1) %to, i32 1 monotonic
  %d.set.bit = and i32 %bits, 2
  %d.set = icmp ne i32 %d.set.bit, 0
  %early = icmp ult i32 %next, 20
  %d = and i1 %d.set, %early
  br i1 %d, label %loop, label %rest
rest:
  %old10 = atomicrmw add ptr addrspace(1) %to, i32 10 monotonic
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
