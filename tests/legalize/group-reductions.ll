; Reductions over interleaved groups, aligned groups and the whole wave, with every fifth lane inactive.
; gpus: gfx1100 gfx942 gfx1100-wave64
; launch: 64 u64[320] u32[64]=random

define amdgpu_kernel void @reduce(ptr addrspace(1) %out, ptr addrspace(1) %in) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %fifth = urem i32 %id, 5
  %is_idle = icmp eq i32 %fifth, 2
  br i1 %is_idle, label %done, label %work
work:
  %source = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %value = load i32, ptr addrspace(1) %source
  %wide = sext i32 %value to i64
  %low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)
  %lane64 = zext i32 %lane to i64
  %phase = urem i64 %lane64, 3
  %thirds = shl i64 u0x9249249249249249, %phase
  %first = and i64 %lane64, -8
  %eight = shl i64 255, %first
  %a = call i64 @llvm.amdgcn.wave.reduce.add.i64(i64 %wide, i64 %thirds, i32 0)
  %b = call i64 @llvm.amdgcn.wave.reduce.min.i64(i64 %wide, i64 %eight, i32 0)
  %c = call i64 @llvm.amdgcn.wave.reduce.sub.i64(i64 %wide, i64 %thirds, i32 1)
  %d = call i32 @llvm.amdgcn.wave.reduce.umax.i32(i32 %value, i64 -1, i32 0)
  %e = call i32 @llvm.amdgcn.wave.reduce.xor.i32(i32 %value, i32 1)
  %d64 = zext i32 %d to i64
  %e64 = zext i32 %e to i64
  %slot0 = getelementptr [5 x i64], ptr addrspace(1) %out, i32 %id, i32 0
  store i64 %a, ptr addrspace(1) %slot0
  %slot1 = getelementptr [5 x i64], ptr addrspace(1) %out, i32 %id, i32 1
  store i64 %b, ptr addrspace(1) %slot1
  %slot2 = getelementptr [5 x i64], ptr addrspace(1) %out, i32 %id, i32 2
  store i64 %c, ptr addrspace(1) %slot2
  %slot3 = getelementptr [5 x i64], ptr addrspace(1) %out, i32 %id, i32 3
  store i64 %d64, ptr addrspace(1) %slot3
  %slot4 = getelementptr [5 x i64], ptr addrspace(1) %out, i32 %id, i32 4
  store i64 %e64, ptr addrspace(1) %slot4
  br label %done
done:
  ret void
}
