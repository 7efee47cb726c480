; The second loop's counter starts on an exit of the first, which goes on for other lanes and needs scalar registers.
; launch: 64 u32[64] u32[64]=random i32=3
; launch: 64 u32[64] u32[64]=0,4,1,2,8 i32=3

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %from
  br label %first
first:
  %i = phi i32 [0, %entry], [%i.next, %middle]
  %i.next = add i32 %i, 1
  %scaled = mul i32 %i.next, %n
  %square = mul i32 %scaled, %i.next
  %a = atomicrmw add ptr addrspace(1) %to, i32 %square monotonic
  %bits = lshr i32 %x, %i
  %empty = icmp eq i32 %bits, 0
  br i1 %empty, label %done, label %middle
middle:
  %b = atomicrmw add ptr addrspace(1) %to, i32 1 monotonic
  %set = trunc i32 %bits to i1
  br i1 %set, label %second, label %first
second:
  %j = phi i32 [0, %middle], [%j.next, %second]
  %c = atomicrmw add ptr addrspace(1) %to, i32 4096 monotonic
  %j.next = add i32 %j, 1
  %more = icmp ult i32 %j.next, %n
  br i1 %more, label %second, label %done
done:
  ret void
}
