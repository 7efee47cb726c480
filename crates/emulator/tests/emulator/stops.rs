//! Each way in which the emulator stops a kernel.

use wavelane_emulator::{Options, Stop, StopKind};

use crate::harness::{assemble, dwords, launch, run_two_waves, stop_of};

fn stop(body: &str) -> Stop {
    stop_of(run_two_waves(body, &Options::default()))
}

#[track_caller]
fn assert_stops(body: &str, kind: StopKind, text: &str) {
    let stop = stop(body);
    assert!(stop.kind == kind && stop.message.contains(text), "{body}: {stop}");
}

#[test]
fn a_stop_names_the_instruction_source_line_work_group_and_lane() {
    let expected = "4-byte store at offset 256 of args[0], which has 256 bytes\n  \
        at test+0x10 (ADDRESS): global_store_b32 v60, v0, s[40:41] offset:8\n  \
        from test.cl:7\n  \
        in work-group [0, 0, 0], wave 1, lane 30 (work-item [62, 0, 0])";
    let stop = stop("global_store_b32 v60, v0, s[40:41] offset:8");
    assert_eq!(stop.to_string(), expected.replace("ADDRESS", &format!("{:#x}", stop.address)));
}

#[test]
fn accesses_outside_memory_stop() {
    assert_stops("global_load_b32 v1, v60, s[40:41] offset:-4", StopKind::BadAccess, "offset -4 of args[0]");
    assert_stops("s_mov_b64 s[2:3], 0; s_load_b32 s4, s[2:3], 8", StopKind::BadAccess, "0x8, outside every buffer");
    assert_stops("ds_store_b32 v60, v0 offset:1000", StopKind::BadAccess, "offset 1024 of the LDS");
    assert_stops("scratch_load_b32 v1, v60, off", StopKind::BadAccess, "offset 64 of the lane's scratch");
    assert_stops("global_store_b8 v60, v0, s[0:1]", StopKind::BadAccess, "read-only");
    assert_stops("global_atomic_add_u32 v0, v0, s[40:41]", StopKind::BadAccess, "not a multiple");
}

#[test]
fn only_an_aligned_load_may_run_past_the_end() {
    let run = |offset: u32| {
        let object = assemble("gfx1100", &format!("s_load_b128 s[4:7], s[40:41], {offset}"));
        wavelane_emulator::run(&object, &launch(1, 1, 3), &Options::default())
    };
    assert!(run(0).is_ok());
    assert_eq!(stop_of(run(4)).kind, StopKind::BadAccess);
}

#[test]
fn registers_beyond_the_descriptor_stop() {
    assert_stops("v_mov_b32 v64, 0", StopKind::BadRegister, "v64 is beyond the 64 VGPRs");
    assert_stops("s_mov_b32 m0, 60; v_movrels_b32 v1, v4", StopKind::BadRegister, "v4 indexed by 60");
    let scalar = wavelane_emulator::run(&assemble("gfx942", "s_mov_b32 s56, 0"), &launch(1, 1, 1), &Options::default());
    assert_eq!(stop_of(scalar).kind, StopKind::BadRegister);
}

#[test]
fn undefined_values_stop_where_they_matter() {
    let stored = "; global_store_b32 v60, v1, s[40:41]";
    let cases = [
        ("global_load_b32 v1, v50, s[40:41]".to_owned(), "decides an address"),
        ("s_cmp_eq_u32 s50, 12345; s_cbranch_scc1 0".to_owned(), "decides a branch"),
        ("v_cmpx_lt_i32 v50, v0; v_mov_b32 v1, 0".to_owned(), "decides which lanes run"),
        ("s_setpc_b64 s[50:51]".to_owned(), "call or return"),
        (format!("v_mul_f32 v1, 2.0, v50{stored}"), "is stored"),
        (format!("v_mov_b16 v1.l, v0.l{stored}"), "is stored"),
        (format!("v_cmp_eq_u32 vcc_lo, 77, v50; v_cndmask_b32_e64 v1, 1, 2, vcc_lo{stored}"), "is stored"),
        (format!("scratch_store_b32 off, v50, off; scratch_load_b32 v1, off, off{stored}"), "is stored"),
        (format!("s_mov_b32 exec_lo, 1; v_mov_b32 v1, 0; s_mov_b32 exec_lo, 3{stored}"), "is stored"),
    ];
    for (body, text) in &cases {
        assert_stops(body, StopKind::UndefinedValue, text);
    }
    assert!(run_two_waves(&cases[4].0, &Options { undefined_values: false, ..Options::default() }).is_ok());
}

#[test]
fn a_barrier_that_a_wave_skips_stops() {
    let body = "v_readfirstlane_b32 s2, v0; s_cmp_eq_u32 s2, 0; s_cbranch_scc1 1; s_barrier";
    assert_stops(body, StopKind::Barrier, "wave 0 has ended");
    assert!(run_two_waves(body, &Options { unreachable_barriers: false, ..Options::default() }).is_ok());
}

#[test]
fn traps_and_wild_jumps_stop() {
    assert_stops("s_trap 2", StopKind::Trap, "trap 2");
    assert_stops("s_branch 1000", StopKind::BadCode, "not an instruction");
    assert_stops("s_setpc_b64 s[40:41]", StopKind::BadCode, "not an instruction");
}

#[test]
fn the_step_limit_is_exact() {
    let limited = |body, max_steps| run_two_waves(body, &Options { max_steps, ..Options::default() });
    assert_eq!(stop_of(limited("s_branch -1", 100_000)).kind, StopKind::StepLimit);
    assert_eq!(limited("s_nop 0", 10).unwrap().steps, 10);
    assert_eq!(stop_of(limited("s_nop 0", 9)).kind, StopKind::StepLimit);
}

#[test]
fn races_are_conflicts_between_waves_without_a_barrier() {
    let options = Options { races: true, ..Options::default() };
    let exchange = |between: &str| {
        let read = "v_xor_b32 v1, 0x80, v60; ds_load_b32 v1, v1; global_store_b32 v60, v1, s[40:41]";
        run_two_waves(&format!("ds_store_b32 v60, v0; {between}; {read}"), &options)
    };
    assert_eq!(dwords(&exchange("s_barrier").unwrap())[..2], [32, 33]);
    assert_eq!(stop_of(exchange("s_nop 0")).kind, StopKind::Race);
    assert!(run_two_waves("v_mov_b32 v1, 0; ds_add_u32 v1, v0; ds_load_b32 v2, v1 offset:4", &options).is_ok());
}
