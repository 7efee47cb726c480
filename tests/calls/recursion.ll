; Lanes recurse to different depths. Each level keeps vector values, masks and its return address across two calls.
; launch: 10 u32[10]
; expect 0: 0 1 1 2 3 5 8 13 21 34
; contains: .amdhsa_uses_dynamic_stack 1

define internal i32 @fibonacci(i32 %n) {
entry:
  %is.small = icmp ult i32 %n, 2
  br i1 %is.small, label %done, label %recurse
recurse:
  %previous = sub i32 %n, 1
  %a = call i32 @fibonacci(i32 %previous)
  %before = sub i32 %n, 2
  %b = call i32 @fibonacci(i32 %before)
  %sum = add i32 %a, %b
  br label %done
done:
  %result = phi i32 [ %n, %entry ], [ %sum, %recurse ]
  ret i32 %result
}

define amdgpu_kernel void @caller(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %number = call i32 @fibonacci(i32 %id)
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %number, ptr addrspace(1) %place
  ret void
}
