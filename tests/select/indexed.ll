; A uniform index addresses registers. One out of range must harm no other value.
; launch: @divergent 64 u64[1280] u32[512]=random
; launch: @uniform 32/1 u64[1280] u32[512]=random
; contains gfx1100: v_movreld_b32
; contains gfx1100: v_movrels_b32
; contains gfx942: s_set_gpr_idx_on

define internal void @cases(ptr addrspace(1) %all, ptr addrspace(1) %inputs, i32 %id) alwaysinline {
  %out = getelementptr [5 x [32 x i8]], ptr addrspace(1) %all, i32 %id
  %in = getelementptr i64, ptr addrspace(1) %inputs, i32 %id
  %v.address = getelementptr i64, ptr addrspace(1) %in, i32 0
  %v = load <8 x i32>, ptr addrspace(1) %v.address, align 8
  %w.address = getelementptr i64, ptr addrspace(1) %in, i32 11
  %w = load <5 x i64>, ptr addrspace(1) %w.address, align 8
  %n.address = getelementptr i64, ptr addrspace(1) %in, i32 22
  %n = load i32, ptr addrspace(1) %n.address, align 8
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %shared = add i32 %group, 3
  %eighth = and i32 %shared, 7
  %fifth = urem i32 %shared, 5
  %own = call i32 @llvm.amdgcn.workitem.id.x()
  %changed = insertelement <8 x i32> %v, i32 %own, i32 %eighth
  %r0 = freeze <8 x i32> %changed
  call void @put.v8i32(ptr addrspace(1) %out, i32 0, <8 x i32> %r0)
  %r1 = extractelement <8 x i32> %changed, i32 %fifth
  call void @put.i32(ptr addrspace(1) %out, i32 1, i32 %r1)
  %r2 = extractelement <8 x i32> %v, i32 %eighth
  call void @put.i32(ptr addrspace(1) %out, i32 2, i32 %r2)
  %long = zext i32 %own to i64
  %wide = insertelement <5 x i64> %w, i64 %long, i32 %fifth
  %r3 = extractelement <5 x i64> %wide, i32 3
  call void @put.i64(ptr addrspace(1) %out, i32 3, i64 %r3)
  %beyond = insertelement <5 x i64> %wide, i64 -1, i32 %shared
  %read = extractelement <5 x i64> %beyond, i32 %fifth
  %in.range = icmp ult i32 %shared, 5
  %r4 = select i1 %in.range, i64 %read, i64 %long
  call void @put.i64(ptr addrspace(1) %out, i32 4, i64 %r4)
  ret void
}

define amdgpu_kernel void @divergent(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  call void @cases(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %id)
  ret void
}

define amdgpu_kernel void @uniform(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in) {
  %id = call i32 @llvm.amdgcn.workgroup.id.x()
  call void @cases(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %id)
  ret void
}

define internal void @put.v8i32(ptr addrspace(1) %out, i32 %slot, <8 x i32> %value) alwaysinline {
  %address = getelementptr [32 x i8], ptr addrspace(1) %out, i32 %slot
  store <8 x i32> %value, ptr addrspace(1) %address, align 8
  ret void
}

define internal void @put.i32(ptr addrspace(1) %out, i32 %slot, i32 %value) alwaysinline {
  %address = getelementptr [32 x i8], ptr addrspace(1) %out, i32 %slot
  store i32 %value, ptr addrspace(1) %address, align 8
  ret void
}

define internal void @put.i64(ptr addrspace(1) %out, i32 %slot, i64 %value) alwaysinline {
  %address = getelementptr [32 x i8], ptr addrspace(1) %out, i32 %slot
  store i64 %value, ptr addrspace(1) %address, align 8
  ret void
}
