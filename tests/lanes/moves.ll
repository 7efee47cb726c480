; Lane reads and writes, permutes and DPP, on 64-bit values too.
; launch: 64 u64[64]=random i32=5

define amdgpu_kernel void @moves(ptr addrspace(1) %data, i32 %lane) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %place = getelementptr i64, ptr addrspace(1) %data, i32 %id
  %value = load i64, ptr addrspace(1) %place
  %read = call i64 @llvm.amdgcn.readlane.i64(i64 %value, i32 %lane)
  %next = add i32 %lane, 1
  %written = call i64 @llvm.amdgcn.writelane.i64(i64 %read, i32 %next, i64 %value)
  %masked = call i64 @llvm.amdgcn.update.dpp.i64(i64 %value, i64 %written, i32 27, i32 5, i32 14, i1 false)
  %low = trunc i64 %masked to i32
  %swizzled = call i32 @llvm.amdgcn.ds.swizzle(i32 %low, i32 1055)
  %below = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %own = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %below)
  %partner = xor i32 %own, 9
  %address = shl i32 %partner, 2
  %fetched = call i32 @llvm.amdgcn.ds.bpermute(i32 %address, i32 %swizzled)
  %wide = zext i32 %fetched to i64
  %result = add i64 %masked, %wide
  store i64 %result, ptr addrspace(1) %place
  ret void
}
