; No GPU can launch this kernel.
; error: requires 4096 work-items, but the limit is 1024

define amdgpu_kernel void @oversized() !reqd_work_group_size !0 {
  ret void
}

!0 = !{i32 1, i32 64, i32 64}
