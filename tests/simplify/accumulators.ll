; An accumulator that goes round a loop in pairs of elements, and is read after it, stays in one tuple.
; gpus: gfx942
; launch: 64 f32[256] f32[64]=1,2,-3,0.5 i32=3
; contains: v_mfma_f32_16x16x4_f32

define amdgpu_kernel void @accumulate(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %count) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %source = getelementptr float, ptr addrspace(1) %in, i32 %id
  %value = load float, ptr addrspace(1) %source
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %pair = phi <2 x float> [ <float 1.0, float 2.0>, %entry ], [ %next_pair, %loop ]
  %fourth = phi float [ %value, %entry ], [ %next_fourth, %loop ]
  %third = phi float [ 3.0, %entry ], [ %next_third, %loop ]
  %widened = shufflevector <2 x float> %pair, <2 x float> poison, <4 x i32> <i32 0, i32 1, i32 poison, i32 poison>
  %three = insertelement <4 x float> %widened, float %third, i32 2
  %all = insertelement <4 x float> %three, float %fourth, i32 3
  %sum = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(float %value, float %value, <4 x float> %all, i32 0, i32 0, i32 0)
  %next_pair = shufflevector <4 x float> %sum, <4 x float> poison, <2 x i32> <i32 0, i32 1>
  %next_third = extractelement <4 x float> %sum, i32 2
  %next_fourth = extractelement <4 x float> %sum, i32 3
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %count
  br i1 %more, label %loop, label %done
done:
  %result = insertelement <4 x float> %sum, float %third, i32 0
  %slot = getelementptr <4 x float>, ptr addrspace(1) %out, i32 %id
  store <4 x float> %result, ptr addrspace(1) %slot
  ret void
}
