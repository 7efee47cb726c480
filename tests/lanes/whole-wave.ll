; A whole-wave sum of neighbours inside a branch. The waiting lanes count as 1 and keep their own registers.
; launch: 64 u32[64]=random

define amdgpu_kernel void @neighbours(ptr addrspace(1) %data) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %place = getelementptr i32, ptr addrspace(1) %data, i32 %id
  %value = load i32, ptr addrspace(1) %place
  %kept = mul i32 %value, 5
  %is.odd = trunc i32 %value to i1
  br i1 %is.odd, label %scan, label %done
scan:
  %filled = call i32 @llvm.amdgcn.set.inactive.i32(i32 %value, i32 1)
  %left = call i32 @llvm.amdgcn.update.dpp.i32(i32 7, i32 %filled, i32 273, i32 15, i32 15, i1 false)
  %pair = add i32 %filled, %left
  %further = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %pair, i32 274, i32 15, i32 15, i1 false)
  %four = add i32 %pair, %further
  %sum = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %four)
  br label %done
done:
  %result = phi i32 [ %kept, %entry ], [ %sum, %scan ]
  store i32 %result, ptr addrspace(1) %place
  ret void
}
