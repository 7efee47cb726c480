; Lanes enter a cycle at two blocks, with a boolean and a counter carried round it.
; launch: 64 u32[64] u32[64]=iota i32=5
; launch: 64 u32[64] u32[64]=random i32=3
; launch: 7 u32[64] u32[64]=random i32=1

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %c.bit = and i32 %x, 1
  %c = icmp ne i32 %c.bit, 0
  br i1 %c, label %a, label %b
a:
  %i = phi i32 [0, %entry], [%j.next, %b]
  %p = phi i1 [true, %entry], [%d, %b]
  %step = select i1 %p, i32 1, i32 64
  %old = atomicrmw add ptr addrspace(1) %to, i32 %step monotonic
  %i.next = add i32 %i, 1
  %more.a = icmp ult i32 %i.next, %n
  br i1 %more.a, label %b, label %done
b:
  %j = phi i32 [0, %entry], [%i.next, %a]
  %old4096 = atomicrmw add ptr addrspace(1) %to, i32 4096 monotonic
  %bits = lshr i32 %x, %j
  %d.bit = and i32 %bits, 2
  %d = icmp ne i32 %d.bit, 0
  %stop.bit = and i32 %bits, 4
  %stop = icmp ne i32 %stop.bit, 0
  %j.next = add i32 %j, 1
  br i1 %stop, label %done, label %a
done:
  %count = phi i32 [%i.next, %a], [%j, %b]
  %scaled = shl i32 %count, 20
  %last = atomicrmw add ptr addrspace(1) %to, i32 %scaled monotonic
  ret void
}
