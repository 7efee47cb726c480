; Initialized, zeroed and constant variables, and one that holds another's address.
; launch: 2 u32[2] i32=0
; expect 0: 22 32

@numbers = internal addrspace(4) constant [3 x i16] [i16 10, i16 20, i16 30]
@pointer = addrspace(1) global ptr addrspace(4) getelementptr (i16, ptr addrspace(4) @numbers, i32 1)
@counter = addrspace(1) global [1000 x i32] zeroinitializer
@unused = internal addrspace(1) global i32 1
; lacks: unused

define amdgpu_kernel void @variables(ptr addrspace(1) %out, i32 %index) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %middle = load ptr addrspace(4), ptr addrspace(1) @pointer
  %entry = getelementptr i16, ptr addrspace(4) %middle, i32 %id
  %number = load i16, ptr addrspace(4) %entry
  %cell = getelementptr i32, ptr addrspace(1) @counter, i32 %index
  %old = atomicrmw add ptr addrspace(1) %cell, i32 1 seq_cst
  %count = load volatile i32, ptr addrspace(1) @counter
  %wide = zext i16 %number to i32
  %sum = add i32 %wide, %count
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %sum, ptr addrspace(1) %place
  ret void
}
