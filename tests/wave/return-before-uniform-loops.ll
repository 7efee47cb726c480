; Some lanes return early; the others run two guarded uniform loops.
; block-orders: all
; launch: 64 u32[64] u32[64]=random i32=0
; launch: 64 u32[64] u32[64]=random i32=2
; launch: 64 u32[64] u32[64]=1 i32=5
; launch: 4 u32[4] u32[4]=iota i32=5
; expect 0: 1505 0 1505 0

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %odd = trunc i32 %x to i1
  br i1 %odd, label %leave, label %first.guard
leave:
  ret void
first.guard:
  %some = icmp ugt i32 %n, 1
  br i1 %some, label %first, label %second.guard
first:
  %i = phi i32 [0, %first.guard], [%i.next, %first]
  %a = atomicrmw add ptr addrspace(1) %to, i32 1 monotonic
  %i.next = add i32 %i, 1
  %first.more = icmp ult i32 %i.next, %n
  br i1 %first.more, label %first, label %second.guard
second.guard:
  %few = icmp ult i32 %n, 3
  br i1 %few, label %last, label %second
second:
  %j = phi i32 [0, %second.guard], [%j.next, %second]
  %b = atomicrmw add ptr addrspace(1) %to, i32 100 monotonic
  %j.next = add i32 %j, 1
  %second.more = icmp ult i32 %j.next, %n
  br i1 %second.more, label %second, label %last
last:
  %c = atomicrmw add ptr addrspace(1) %to, i32 1000 monotonic
  ret void
}
