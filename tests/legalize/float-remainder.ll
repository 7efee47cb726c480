; The remainder is exact however far apart the exponents are.
; launch: 64 f32[64]=7.5,-7.5,1e30,3,0.1,6,-6,1e38,5e-40 f32[64]=2,2,3,1e30,1e-20,3,1.5,7e-41 f64[64]=random
; expect 0: 1.5 -1.5 0 3

define amdgpu_kernel void @remainder(ptr addrspace(1) %dividends, ptr addrspace(1) %divisors, ptr addrspace(1) %doubles) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %first = getelementptr float, ptr addrspace(1) %dividends, i32 %id
  %second = getelementptr float, ptr addrspace(1) %divisors, i32 %id
  %third = getelementptr double, ptr addrspace(1) %doubles, i32 %id
  %x = load float, ptr addrspace(1) %first
  %y = load float, ptr addrspace(1) %second
  %z = load double, ptr addrspace(1) %third
  %rest = frem float %x, %y
  store float %rest, ptr addrspace(1) %first
  %huge = fmul double %z, 1.0e200
  %wide = fpext float %y to double
  %long_rest = frem double %huge, %wide
  store double %long_rest, ptr addrspace(1) %third
  ret void
}
