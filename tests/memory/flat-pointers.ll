; One flat pointer reaches global memory, LDS or scratch, by lane. Null stays null through casts.
; launch: 3 u32[8] i32=-1
; expect 0: 40 141 242 _ 0

@shared = addrspace(3) global i32 poison

define amdgpu_kernel void @flat(ptr addrspace(1) %out, i32 %null.bits) {
  %private = alloca i32, addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %is.first = icmp eq i32 %id, 0
  %is.second = icmp eq i32 %id, 1
  %flat.global = addrspacecast ptr addrspace(1) %out to ptr
  %flat.private = addrspacecast ptr addrspace(5) %private to ptr
  %other = select i1 %is.second, ptr addrspacecast (ptr addrspace(3) @shared to ptr), ptr %flat.private
  %pointer = select i1 %is.first, ptr %flat.global, ptr %other
  %value = add i32 %id, 40
  store volatile i32 %value, ptr %pointer
  %back = load volatile i32, ptr %pointer
  %is.shared = call i1 @llvm.amdgcn.is.shared(ptr %pointer)
  %is.private = call i1 @llvm.amdgcn.is.private(ptr %pointer)
  %unless.private = select i1 %is.shared, i32 100, i32 0
  %tag = select i1 %is.private, i32 200, i32 %unless.private
  %tagged = add i32 %back, %tag
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %tagged, ptr addrspace(1) %place
  %null = inttoptr i32 %null.bits to ptr addrspace(3)
  %flat.null = addrspacecast ptr addrspace(3) %null to ptr
  %last = getelementptr i32, ptr addrspace(1) %out, i32 4
  store ptr %flat.null, ptr addrspace(1) %last
  ret void
}
