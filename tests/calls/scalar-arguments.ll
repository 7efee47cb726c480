; `inreg` arguments travel in the SGPRs that the callee's inputs leave free.
; launch: 4/2 u32[4] u32=1,2,3,4,5,6,7,8
; expect 0: 36 36 37 37

define i32 @total(<8 x i32> inreg %values) noinline {
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %sum = call i32 @llvm.vector.reduce.add.v8i32(<8 x i32> %values)
  %result = add i32 %sum, %group
  ret i32 %result
}

define amdgpu_kernel void @caller(ptr addrspace(1) %out, <8 x i32> %values) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %result = call i32 @total(<8 x i32> inreg %values)
  %place = getelementptr [2 x i32], ptr addrspace(1) %out, i32 %group, i32 %id
  store i32 %result, ptr addrspace(1) %place
  ret void
}
