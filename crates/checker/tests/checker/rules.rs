//! Runs the cases in `rules/*.s`.
//!
//! A case begins `;; TITLE | kernel GPU...` or `;; TITLE | function GPU...`, and must have no finding. Without a line
//! that ends `; needed CATEGORY` it must have one of that category, and also with `TEXT` in place of a line that
//! ends `; needed CATEGORY, unlike TEXT`.

use crate::{assemble, categories, check_bytes};
use wavelane_isa::Target;

fn run_cases(file: &str) {
    for case in file.split(";; ").skip(1) {
        let (header, body) = case.split_once('\n').expect("a case has a body");
        let (title, setting) = header.split_once(" | ").expect("a header names GPUs");
        let (kind, gpus) = setting.split_once(' ').expect("a header names GPUs");
        for gpu in gpus.split_whitespace() {
            let target = Target::parse(gpu).unwrap();
            let check =
                |text: &str| check_bytes(target, kind == "kernel", &assemble(target, &format!("{text}\ns_endpgm")));
            assert_eq!(check(body), [], "{title}, on {gpu}");
            for (index, line) in body.lines().enumerate() {
                let Some((_, claim)) = line.split_once("; needed ") else { continue };
                let (category, substitute) = claim.split_once(", unlike ").unwrap_or((claim, ""));
                for substitute in ["", substitute] {
                    let mut lines: Vec<_> = body.lines().collect();
                    lines[index] = substitute;
                    let findings = check(&lines.join("\n"));
                    assert_eq!(
                        categories(&findings),
                        [category],
                        "{title}, on {gpu}, with {substitute:?} for {line:?}"
                    );
                }
            }
        }
    }
}

#[test]
fn waits() {
    run_cases(include_str!("rules/waits.s"));
}

#[test]
fn gcn_hazards() {
    run_cases(include_str!("rules/gcn_hazards.s"));
}

#[test]
fn matrix_hazards() {
    run_cases(include_str!("rules/matrix_hazards.s"));
}

#[test]
fn rdna_hazards() {
    run_cases(include_str!("rules/rdna_hazards.s"));
}

#[test]
fn a_finding_names_both_instructions_and_the_remedy() {
    let target = Target::parse("gfx942").unwrap();
    let code = assemble(target, "v_cmp_lt_f32 vcc, v0, v1\ns_mov_b32 s0, 0\nv_cndmask_b32 v2, v0, v1, vcc\ns_endpgm");
    let expected = "\
test: hazard: the vector ALU reads a scalar register that it has just written after 1 of 2 wait states
  0x000000  v_cmp_lt_f32_e32 vcc, v0, v1
  0x000008  v_cndmask_b32_e32 v2, v0, v1, vcc
  remedy: insert `s_nop 0` before the last instruction";
    assert_eq!(check_bytes(target, true, &code)[0].to_string(), expected);
}

#[test]
fn a_subroutine_is_checked_as_a_callee() {
    let target = Target::parse("gfx1100").unwrap();
    let code = assemble(target, "s_call_b64 s[30:31], callee\ns_endpgm\ncallee:\ns_setpc_b64 s[30:31]");
    assert_eq!(categories(&check_bytes(target, true, &code)), ["wait"]);
}
