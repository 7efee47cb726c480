; More scalars are live round the loop than the lanes of the spill registers hold, and only some lanes are active.
; gpus: gfx1100 gfx942 gfx900
; options: --max-vgprs 16 --max-sgprs 40
; launch: 7 u32[7] u32[384]=random i32=3
; contains: s_mov_b32 exec_lo, -1

define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(4) noalias %in, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = trunc i32 %id to i1
  br i1 %odd, label %start, label %done
start:
  %first = load <384 x i32>, ptr addrspace(4) %in, align 64
  br label %loop
loop:
  %i = phi i32 [0, %start], [%next, %loop]
  %values = phi <384 x i32> [%first, %start], [%squares, %loop]
  %odds = or <384 x i32> %values, splat (i32 1)
  %squares = mul <384 x i32> %values, %odds
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %finish
finish:
  %sum = call i32 @llvm.vector.reduce.add.v384i32(<384 x i32> %squares)
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %sum, ptr addrspace(1) %to
  br label %done
done:
  ret void
}
