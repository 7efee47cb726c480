; An array with divergent indices, and a struct that is copied and read in other types, both stay in registers.
; launch: 64 u32[64] u32[512]=random
; lacks: scratch_load

define amdgpu_kernel void @pick(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %array = alloca [8 x i32], addrspace(5)
  %record = alloca { i16, i8, i8, float, i64 }, addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %source = getelementptr [8 x i32], ptr addrspace(1) %in, i32 %id
  call void @llvm.memcpy.p5.p1.i32(ptr addrspace(5) align 4 %array, ptr addrspace(1) align 4 %source, i32 32, i1 false)
  %low = and i32 %id, 7
  %high = lshr i32 %id, 3
  %written = getelementptr inbounds i32, ptr addrspace(5) %array, i32 %low
  %read = getelementptr inbounds i32, ptr addrspace(5) %array, i32 %high
  store i32 %id, ptr addrspace(5) %written
  %picked = load i32, ptr addrspace(5) %read
  call void @llvm.memcpy.p5.p5.i32(ptr addrspace(5) %record, ptr addrspace(5) %array, i32 16, i1 false)
  %byte = getelementptr i8, ptr addrspace(5) %record, i32 2
  store i8 77, ptr addrspace(5) %byte
  %whole = load i32, ptr addrspace(5) %record
  %result = xor i32 %whole, %picked
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %result, ptr addrspace(1) %slot
  ret void
}
