; Narrow, wide, unused and by-reference kernel arguments. Neighbours come in one scalar load.
; launch: 1 u32[8] i8=-3 i16=-2 i32=9 u8=1 u64=0x500000004 u32=10,11,12,13
; expect 0: 0xfffffffd 0xfffe 1 4 5 12
; contains gfx1100: s_load_b256

define amdgpu_kernel void @arguments(ptr addrspace(1) %out, i8 %byte, i16 %half, i32 %unused, i1 %flag, i64 %wide, ptr addrspace(4) byref([4 x i32]) align 4 %table) {
  %extended = sext i8 %byte to i32
  %unsigned = zext i16 %half to i32
  %bit = zext i1 %flag to i32
  %third = getelementptr i32, ptr addrspace(4) %table, i32 2
  %entry = load i32, ptr addrspace(4) %third
  %first = insertvalue <{ i32, i32, i32, i64, i32 }> poison, i32 %extended, 0
  %second = insertvalue <{ i32, i32, i32, i64, i32 }> %first, i32 %unsigned, 1
  %with.bit = insertvalue <{ i32, i32, i32, i64, i32 }> %second, i32 %bit, 2
  %with.wide = insertvalue <{ i32, i32, i32, i64, i32 }> %with.bit, i64 %wide, 3
  %all = insertvalue <{ i32, i32, i32, i64, i32 }> %with.wide, i32 %entry, 4
  store <{ i32, i32, i32, i64, i32 }> %all, ptr addrspace(1) %out, align 4
  ret void
}
