; A table's address is computed once, before the nested loops that read it, and serves after them too.
; launch: 64 u32[64]=random i32=3

@table = internal addrspace(4) constant [4 x i32] [i32 3, i32 14, i32 15, i32 92]

define amdgpu_kernel void @lookups(ptr addrspace(1) %data, i32 %rounds) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %place = getelementptr i32, ptr addrspace(1) %data, i32 %id
  %start = load i32, ptr addrspace(1) %place
  br label %outer
outer:
  %round = phi i32 [ 0, %entry ], [ %next.round, %latch ]
  %seed = phi i32 [ %start, %entry ], [ %mixed, %latch ]
  br label %inner
inner:
  %value = phi i32 [ %seed, %outer ], [ %shifted, %inner ]
  %index = and i32 %value, 3
  %cell = getelementptr i32, ptr addrspace(4) @table, i32 %index
  %found = load i32, ptr addrspace(4) %cell
  %shifted = lshr i32 %value, 7
  %is.large = icmp ugt i32 %shifted, %found
  br i1 %is.large, label %inner, label %latch
latch:
  %mixed = mul i32 %found, %seed
  %next.round = add i32 %round, 1
  %goes.on = icmp ult i32 %next.round, %rounds
  br i1 %goes.on, label %outer, label %done
done:
  %last.index = lshr i32 %mixed, 30
  %last.cell = getelementptr i32, ptr addrspace(4) @table, i32 %last.index
  %last = load i32, ptr addrspace(4) %last.cell
  %result = add i32 %mixed, %last
  store i32 %result, ptr addrspace(1) %place
  ret void
}
