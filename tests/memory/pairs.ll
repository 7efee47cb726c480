; LDS accesses at two offsets share an instruction, but no load moves past a store. Two halves load into one register.
; launch: 32 u32[512]=random
; contains gfx1100: ds_store_2addr_stride64_b32
; contains gfx1100: ds_load_2addr_b32
; contains gfx1100: global_load_d16_hi_b16

@shared = addrspace(3) global [1024 x i32] poison

define amdgpu_kernel void @pairs(ptr addrspace(1) %data) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %place = getelementptr i32, ptr addrspace(1) %data, i32 %id
  %far = getelementptr i8, ptr addrspace(1) %place, i32 1024
  %high = load i16, ptr addrspace(1) %far
  %low = load i16, ptr addrspace(1) %place
  %half.filled = insertelement <2 x i16> poison, i16 %low, i32 0
  %halves = insertelement <2 x i16> %half.filled, i16 %high, i32 1
  %first = getelementptr i32, ptr addrspace(3) @shared, i32 %id
  %second = getelementptr i32, ptr addrspace(3) %first, i32 512
  store <2 x i16> %halves, ptr addrspace(3) %first
  store i32 %id, ptr addrspace(3) %second
  fence syncscope("wavefront") seq_cst
  %quarter = lshr i32 %id, 2
  %near = getelementptr i32, ptr addrspace(3) @shared, i32 %quarter
  %next = getelementptr i32, ptr addrspace(3) %near, i32 5
  %last = getelementptr i32, ptr addrspace(3) %near, i32 9
  %a = load i32, ptr addrspace(3) %near
  store i32 7, ptr addrspace(3) %first
  %b = load i32, ptr addrspace(3) %next
  %c = load i32, ptr addrspace(3) %last
  %partial = xor i32 %a, %b
  %result = mul i32 %partial, %c
  store i32 %result, ptr addrspace(1) %place
  ret void
}
