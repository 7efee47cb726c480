; A callee that works in all lanes leaves the registers of the lanes that did not call it alone.
; launch: 32 u32[32]=random

define internal i32 @total(i32 %value) noinline {
  %sum = call i32 @llvm.amdgcn.wave.reduce.add.i32(i32 %value, i32 2)
  ret i32 %sum
}

define amdgpu_kernel void @caller(ptr addrspace(1) %data) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %place = getelementptr i32, ptr addrspace(1) %data, i32 %id
  %value = load i32, ptr addrspace(1) %place
  %tripled = mul i32 %value, 3
  %is.odd = trunc i32 %value to i1
  br i1 %is.odd, label %call, label %done
call:
  %sum = call i32 @total(i32 %value)
  br label %done
done:
  %result = phi i32 [ %tripled, %entry ], [ %sum, %call ]
  store i32 %result, ptr addrspace(1) %place
  ret void
}
