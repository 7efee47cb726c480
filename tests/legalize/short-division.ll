; 64-bit divisions whose operands fit in 32 bits in some lanes, in all, or only as a dividend.
; launch: 64 u64[384] u64[64]=random

define amdgpu_kernel void @divide(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %source = getelementptr i64, ptr addrspace(1) %in, i32 %id
  %raw = load i64, ptr addrspace(1) %source
  %shift = zext i32 %id to i64
  %x = ashr i64 %raw, %shift
  %shorter = ashr i64 %x, 7
  %y = or i64 %shorter, 1
  %low = trunc i64 %raw to i32
  %signed = sext i32 %low to i64
  %unsigned = zext i32 %low to i64
  %narrow = trunc i64 %y to i16
  %small = sext i16 %narrow to i64
  %r0 = sdiv i64 %x, %y
  %r1 = srem i64 %x, %y
  %r2 = urem i64 %x, %y
  %r3 = sdiv i64 %signed, %y
  %r4 = udiv i64 %unsigned, %y
  %r5 = srem i64 %unsigned, %small
  %slot0 = getelementptr [6 x i64], ptr addrspace(1) %out, i32 %id, i32 0
  store i64 %r0, ptr addrspace(1) %slot0
  %slot1 = getelementptr [6 x i64], ptr addrspace(1) %out, i32 %id, i32 1
  store i64 %r1, ptr addrspace(1) %slot1
  %slot2 = getelementptr [6 x i64], ptr addrspace(1) %out, i32 %id, i32 2
  store i64 %r2, ptr addrspace(1) %slot2
  %slot3 = getelementptr [6 x i64], ptr addrspace(1) %out, i32 %id, i32 3
  store i64 %r3, ptr addrspace(1) %slot3
  %slot4 = getelementptr [6 x i64], ptr addrspace(1) %out, i32 %id, i32 4
  store i64 %r4, ptr addrspace(1) %slot4
  %slot5 = getelementptr [6 x i64], ptr addrspace(1) %out, i32 %id, i32 5
  store i64 %r5, ptr addrspace(1) %slot5
  ret void
}
