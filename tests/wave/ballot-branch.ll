; A branch on a ballot is one comparison and a branch on VCC, also for `ballot.i64` in wave32.
; launch: 64 u32[64] u32[64]=iota i32=5
; launch: 64 u32[64] u32[64]=random i32=3
; launch: 7 u32[64] u32[64]=random i32=1
; contains: s_cbranch_vcc
; lacks: s_cmp
; lacks: v_cndmask
; lacks: s_and

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %c = icmp ugt i32 %x, 40
  %ballot = call i64 @llvm.amdgcn.ballot.i64(i1 %c)
  %none = icmp eq i64 %ballot, 0
  br i1 %none, label %done, label %then
then:
  %old1 = atomicrmw add ptr addrspace(1) %to, i32 1 monotonic
  br label %done
done:
  ret void
}
