; A kernel asks for what it reads, whatever its attributes claim, and for nothing else.
; launch: 2x2 u32[4]
; expect 0: 2 _ 2
; contains: hidden_group_size_y
; lacks: hidden_hostcall_buffer
; lacks: hidden_block_count_x
; lacks: .amdhsa_user_sgpr_dispatch_ptr 1

define amdgpu_kernel void @inputs(ptr addrspace(1) %out) "amdgpu-no-workitem-id-y" {
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %size.place = getelementptr i8, ptr addrspace(4) %hidden, i32 14
  %size = load i16, ptr addrspace(4) %size.place
  %wide = zext i16 %size to i32
  %place = getelementptr [2 x i32], ptr addrspace(1) %out, i32 %y
  store i32 %wide, ptr addrspace(1) %place
  ret void
}
