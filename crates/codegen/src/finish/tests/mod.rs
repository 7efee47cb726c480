//! Runs the cases in the `.s` files here, and tests what text cannot show.
//!
//! A case begins `;; TITLE | kernel GPU...` or `;; TITLE | function GPU...`. Lines that start with `-` are only in
//! the stage's input, and those with `+` only in its output. Waits in the input are soft.

use super::{Code, Facts, Finished, Finisher, Fixup, FixupKind, Note};
use wavelane_isa::{Constant, Form, Inst, Op, OpFlags, Operand, Target, assemble, decode_all, print};

/// Machine code as this stage's input, with a block at each branch target and after each branch, except that
/// an `s_endpgm` shares the block of a branch before it.
fn code_of(target: Target, is_kernel: bool, bytes: &[u8]) -> Code {
    let insts = decode_all(target, bytes).unwrap();
    let branches =
        insts.iter().filter_map(|(offset, inst)| Some([offset + 4, inst.branch_target((*offset).into())? as u32]));
    let is_exit = |offset: u32| insts.iter().any(|(at, inst)| *at == offset && inst.op == Op::s_endpgm);
    let starts = branches.flat_map(|[next, destination]| [if is_exit(next) { 0 } else { next }, destination]);
    let mut starts: Vec<u32> = starts.chain([0]).collect();
    starts.sort_unstable();
    starts.dedup();
    let mut code = Code::default();
    code.reset(is_kernel);
    for (offset, mut inst) in insts {
        if starts.binary_search(&offset).is_ok() {
            code.start_block();
        }
        if let Some(destination) = inst.branch_target(offset.into()) {
            inst.mods.offset = starts.binary_search(&(destination as u32)).unwrap() as i32;
        }
        if matches!(inst.form, Form::E32 | Form::E64) {
            inst.form = Form::Auto;
        }
        code.push(inst, Note::new(0, if inst.info().is(OpFlags::WAIT) { Facts::SOFT_WAIT } else { Facts::empty() }));
    }
    code
}

fn finish(code: &mut Code, target: Target) -> Finished {
    let mut finished = Finished::default();
    Finisher::default().run(code, target, &mut finished).unwrap();
    finished
}

fn listing(target: Target, bytes: &[u8]) -> String {
    decode_all(target, bytes).unwrap().iter().map(|(_, inst)| format!("{}\n", print(target, inst))).collect()
}

fn run_cases(file: &str) {
    let mut failures = String::new();
    for case in file.split(";; ").skip(1) {
        let (header, body) = case.split_once('\n').unwrap();
        let (title, setting) = header.split_once(" | ").unwrap();
        let (kind, gpus) = setting.split_once(' ').unwrap();
        for target in gpus.split_whitespace().map(|gpu| Target::parse(gpu).unwrap()) {
            let [input, expected] = ['+', '-'].map(|absent| {
                let lines = body.lines().filter(|line| !line.starts_with(absent));
                let text: String = lines.flat_map(|line| [line.trim_start_matches(['+', '-']), "\n"]).collect();
                assemble(target, &(text + "s_endpgm")).unwrap_or_else(|error| panic!("{title}: {error}"))
            });
            let output = finish(&mut code_of(target, kind == "kernel", &input), target).bytes;
            if output != expected {
                failures += &format!("{title}, on {target}, gives\n{}\n", listing(target, &output));
            }
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn waits() {
    run_cases(include_str!("waits.s"));
}

#[test]
fn hazards() {
    run_cases(include_str!("hazards.s"));
}

#[test]
fn speed() {
    run_cases(include_str!("speed.s"));
}

#[test]
fn distant_branches_arrive_by_way_of_islands() {
    const BLOCKS: usize = 40;
    let target = Target::parse("gfx942").unwrap();
    let destination = |block: usize| (block * 17 + 39) % BLOCKS;
    let mut code = Code::default();
    code.reset(true);
    for block in 0..BLOCKS {
        code.start_block();
        code.push(Inst::with_simm16(Op::s_cbranch_scc0, destination(block) as i32), Note::default());
        code.start_block();
        for _ in 0..if block == 7 { 40_000 } else { 1_000 } {
            code.push(Inst::new(Op::s_mov_b32, &[Operand::sgpr(0, 1)], &[Operand::imm(0x12345)]), Note::default());
        }
    }
    code.push(Inst::with_simm16(Op::s_endpgm, 0), Note::default());
    let finished = finish(&mut code, target);
    let insts = decode_all(target, &finished.bytes).unwrap();
    let at = |offset: u32| insts[insts.binary_search_by_key(&offset, |entry| entry.0).unwrap()].1;
    let past_jumps = |mut offset: u32| {
        while at(offset).op == Op::s_branch {
            offset = at(offset).branch_target(offset.into()).unwrap() as u32;
        }
        offset
    };
    for block in 0..BLOCKS {
        let branch = past_jumps(finished.block_offsets[2 * block]);
        let arrival = past_jumps(at(branch).branch_target(branch.into()).unwrap() as u32);
        assert_eq!(arrival, past_jumps(finished.block_offsets[destination(block)]));
    }
}

#[test]
fn relative_fixups_count_the_waits_after_the_program_counter() {
    let target = Target::parse("gfx1200").unwrap();
    let low = Operand::sgpr(0, 1);
    let mut code = code_of(target, true, &assemble(target, "v_mov_b32 v0, s0\ns_getpc_b64 s[0:1]").unwrap());
    let fixup = Fixup { kind: FixupKind::Rel32Lo, symbol: 3, addend: 16 };
    let add = Inst::new(Op::s_add_u32, &[low], &[low, Operand::Const(Constant::literal(0))]);
    code.push_with_fixup(add, Note::new(9, Facts::empty()), fixup);
    let finished = finish(&mut code, target);
    assert_eq!(finished.fixups, [(16, Fixup { addend: 24, ..fixup })]);
    assert_eq!(finished.lines, [(8, 9)]);
}
