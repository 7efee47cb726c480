; Variables of kernels and of their callee do not overlap, and dynamic LDS follows them in both kernels.
; launch: {"kernel": "small", "grid": [1, 1, 1], "workgroup": [1, 1, 1], "dynamic_lds_bytes": 16, "args": [{"type": "u32", "buffer": [0]}]}
; expect 0: 6
; launch: {"kernel": "large", "grid": [1, 1, 1], "workgroup": [1, 1, 1], "dynamic_lds_bytes": 16, "args": [{"type": "u32", "buffer": [0]}]}
; expect 0: 7

@common = addrspace(3) global i32 poison
@byte = addrspace(3) global i8 poison
@array = addrspace(3) global [100 x i32] poison, align 16
@dynamic = external addrspace(3) global [0 x i32], align 8

define internal void @fill() noinline {
  store i32 2, ptr addrspace(3) @common
  store i32 3, ptr addrspace(3) @dynamic
  ret void
}

define amdgpu_kernel void @small(ptr addrspace(1) %out) {
  store i8 1, ptr addrspace(3) @byte
  call void @fill()
  %own = load volatile i8, ptr addrspace(3) @byte
  %common = load i32, ptr addrspace(3) @common
  %dynamic = load i32, ptr addrspace(3) @dynamic
  %wide = zext i8 %own to i32
  %partial = add i32 %wide, %common
  %sum = add i32 %partial, %dynamic
  store i32 %sum, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @large(ptr addrspace(1) %out) {
  store i32 4, ptr addrspace(3) @array
  call void @fill()
  %own = load volatile i32, ptr addrspace(3) @array
  %dynamic = load i32, ptr addrspace(3) @dynamic
  %sum = add i32 %own, %dynamic
  store i32 %sum, ptr addrspace(1) %out
  ret void
}
