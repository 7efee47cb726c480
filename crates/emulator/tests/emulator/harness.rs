//! Builds a code object around a few lines of assembly.

use wavelane_emulator::{Error, Options, Outcome, Stop};
use wavelane_isa::Target;
use wavelane_isa::code_object::{
    Argument as Parameter, ArgumentKind, CodeObject, Definition, Function, Kernel, KernelDescriptor, KernelMetadata,
    LineRow, Program, SourceFile, Symbol, UserSgprs,
};
use wavelane_launch::{Argument, Buffer, Launch, ScalarType};

pub const LDS_BYTES: u32 = 1024;
pub const SCRATCH_BYTES: u32 = 64;

/// A kernel of one buffer, whose address is in s[40:41]. Its work-group id is in s42, and v60 is four times its
/// work-item id. It has 64 VGPRs, and on CDNA as many AGPRs. Statements may be separated by `;`.
pub fn assemble(gpu: &str, body: &str) -> CodeObject {
    let target = Target::parse(gpu).unwrap();
    let mut descriptor = KernelDescriptor {
        lds_bytes: LDS_BYTES,
        scratch_bytes: SCRATCH_BYTES,
        enable_scratch: true,
        kernarg_bytes: 8,
        vgprs: if target.has_agprs() { 128 } else { 64 },
        accum_offset: 64,
        sgprs: 56,
        user_sgprs: UserSgprs::KERNARG_PTR,
        group_ids: [true, false, false],
        ..KernelDescriptor::new(target)
    };
    descriptor.count_user_sgprs(target);
    let group_id = descriptor.entry_state(target).group_ids[0].unwrap();
    let load = target.mnemonic(wavelane_isa::Op::s_load_b64);
    let text =
        format!("{load} s[40:41], s[0:1], 0; s_mov_b32 s42, {group_id}; v_lshlrev_b32 v60, 2, v0; {body}; s_endpgm");
    let code =
        wavelane_isa::assemble(target, &text.replace(';', "\n")).unwrap_or_else(|error| panic!("{body}: {error}"));

    let buffer = Parameter { size: 8, kind: ArgumentKind::GlobalBuffer, ..Parameter::default() };
    let kernel =
        Kernel::new(target, "test", descriptor, KernelMetadata { args: vec![buffer], ..KernelMetadata::default() });
    let lines = vec![LineRow { offset: 0, file: 0, line: 7, column: 0 }];
    let function = Function { code, lines, kernel: Some(Box::new(kernel)), ..Function::default() };
    let mut program = Program::new(target);
    program.files.push(SourceFile { directory: String::new(), name: "test.cl".to_owned() });
    program.add(Symbol::protected("test", Definition::Function(function)));
    CodeObject::read(&program.to_hsaco().unwrap()).unwrap()
}

/// A launch whose buffer has `dwords` zeros.
pub fn launch(grid: u32, workgroup: u32, dwords: usize) -> Launch {
    Launch::linear("test", grid, workgroup, vec![Argument::Buffer(Buffer::new(ScalarType::U32, vec![0; 4 * dwords]))])
}

pub fn dwords(outcome: &Outcome) -> Vec<u32> {
    ScalarType::U32.elements(&outcome.results.buffers[0]).map(|bits| bits as u32).collect()
}

/// Runs one work-group of 64 work-items on gfx1100, with a buffer of 64 dwords.
pub fn run_two_waves(body: &str, options: &Options) -> Result<Outcome, Error> {
    wavelane_emulator::run(&assemble("gfx1100", body), &launch(64, 64, 64), options)
}

pub fn stop_of(result: Result<Outcome, Error>) -> Stop {
    match result {
        Err(Error::Stopped(stop)) => *stop,
        other => panic!("expected a stop, got {:?}", other.map(|outcome| dwords(&outcome))),
    }
}

/// Runs `body` in one wave, and gives every lane of each of `registers` afterwards.
pub fn registers_after(gpu: &str, body: &str, registers: &[&str]) -> Result<Vec<Vec<u32>>, Error> {
    let target = Target::parse(gpu).unwrap();
    let (lanes, store) = (target.wave_size(), target.mnemonic(wavelane_isa::Op::global_store_b32));
    let mut text =
        format!("{body}; {}", if target.is_wave64() { "s_mov_b64 exec, -1" } else { "s_mov_b32 exec_lo, -1" });
    for register in registers {
        text += &format!("; v_mov_b32 v61, {register}; {store} v60, v61, s[40:41]");
        text += &format!("; v_mov_b32 v61, {}; v_add3_u32 v60, v60, v61, 0", 4 * lanes);
    }
    let launch = launch(lanes, lanes, lanes as usize * registers.len());
    let outcome = wavelane_emulator::run(&assemble(gpu, &text), &launch, &Options::default())?;
    Ok(dwords(&outcome).chunks(lanes as usize).map(<[u32]>::to_vec).collect())
}
