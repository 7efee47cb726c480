// Compiles a kernel, checks its code and runs it on the emulator.

use wavelane::launch::{Argument, Buffer, Launch, ScalarType};
use wavelane::{CompileOptions, RunOptions};

const IR: &str = "
define amdgpu_kernel void @squares(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %square = mul i32 %id, %id
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %square, ptr addrspace(1) %slot
  ret void
}";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let code = wavelane::compile(IR.as_bytes(), &CompileOptions::for_gpu("gfx1100"))?.bytes;
    assert!(wavelane::check(&code)?.is_empty());

    let out = Argument::Buffer(Buffer::new(ScalarType::U32, vec![0; 4 * 8]));
    let launch = Launch::new(Some("squares"), &[8], &[8], vec![out])?;
    let results = wavelane::run(&code, &launch, &RunOptions::default())?;
    let squares: Vec<u64> = ScalarType::U32.elements(&results.buffers[0]).collect();
    assert_eq!(squares, [0, 1, 4, 9, 16, 25, 36, 49]);
    println!("{squares:?}");
    Ok(())
}
