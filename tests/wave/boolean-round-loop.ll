; A divergent `i1` is carried round a one-block loop, and another is read after it.
; launch: 64 u32[64] u32[64]=iota i32=5
; launch: 64 u32[64] u32[64]=random i32=3
; launch: 7 u32[64] u32[64]=random i32=1

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %limit = and i32 %x, 7
  %first.bit = and i32 %x, 8
  %first = icmp ne i32 %first.bit, 0
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %flag = phi i1 [%first, %entry], [%flipped, %loop]
  %step = select i1 %flag, i32 1, i32 16
  %old = atomicrmw add ptr addrspace(1) %to, i32 %step monotonic
  %bits = lshr i32 %x, %i
  %c.bit = and i32 %bits, 1
  %c = icmp ne i32 %c.bit, 0
  %flipped = xor i1 %flag, %c
  %next = add i32 %i, 1
  %odd.bit = and i32 %next, 1
  %odd = icmp ne i32 %odd.bit, 0
  %more = icmp ult i32 %next, %limit
  br i1 %more, label %loop, label %done
done:
  %a = select i1 %c, i32 256, i32 0
  %b = select i1 %flag, i32 512, i32 %a
  %d = select i1 %odd, i32 1024, i32 0
  %sum = add i32 %b, %d
  %last = atomicrmw add ptr addrspace(1) %to, i32 %sum monotonic
  ret void
}
