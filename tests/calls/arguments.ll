; Arguments in VGPRs, on the stack and by value, and a result too large for registers.
; launch: 4 u32[256]=random i32=11

define <40 x i32> @mix(i1 signext %flag, <3 x i8> %bytes, i64 %scale, <40 x i32> %values, ptr addrspace(5) byval([3 x i32]) %copy, i16 zeroext %half) noinline {
  %last = getelementptr i32, ptr addrspace(5) %copy, i32 2
  %kept = load i32, ptr addrspace(5) %last
  store volatile i32 0, ptr addrspace(5) %last
  %packed = bitcast <3 x i8> %bytes to i24
  %wide = zext i24 %packed to i32
  %chosen = select i1 %flag, i32 %wide, i32 %kept
  %factor = trunc i64 %scale to i32
  %scaled = mul i32 %chosen, %factor
  %extended = zext i16 %half to i32
  %sum = add i32 %scaled, %extended
  %result = insertelement <40 x i32> %values, i32 %sum, i32 1
  ret <40 x i32> %result
}

define amdgpu_kernel void @caller(ptr addrspace(1) %data, i32 %factor) {
  %original = alloca [3 x i32], addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [64 x i32], ptr addrspace(1) %data, i32 %id
  %values = load <40 x i32>, ptr addrspace(1) %own, align 4
  %bytes = load <3 x i8>, ptr addrspace(1) %own
  %half = load i16, ptr addrspace(1) %own
  store [3 x i32] [i32 1, i32 2, i32 3], ptr addrspace(5) %original
  %flag = trunc i32 %id to i1
  %scale = zext i32 %factor to i64
  %result = call <40 x i32> @mix(i1 signext %flag, <3 x i8> %bytes, i64 %scale, <40 x i32> %values, ptr addrspace(5) byval([3 x i32]) %original, i16 zeroext %half)
  %last = getelementptr i32, ptr addrspace(5) %original, i32 2
  %unchanged = load volatile i32, ptr addrspace(5) %last
  %marked = insertelement <40 x i32> %result, i32 %unchanged, i32 0
  store <40 x i32> %marked, ptr addrspace(1) %own, align 4
  ret void
}
