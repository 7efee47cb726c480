//! Damaged input never makes a reader panic. Set `WAVELANE_MUTATIONS` and `WAVELANE_SEED` for a longer search.

use crate::{random, sample};
use fastrand::Rng;
use wavelane_isa::code_object::CodeObject;
use wavelane_isa::{Op, assemble, decode, encode_all, print, validate};

fn rounds() -> impl Iterator<Item = Rng> {
    let setting = |name, default| std::env::var(name).map_or(default, |value| value.parse::<u64>().unwrap());
    let first = setting("WAVELANE_SEED", 0);
    (first..first + setting("WAVELANE_MUTATIONS", 1500)).map(Rng::with_seed)
}

#[test]
fn damaged_code_objects() {
    let write = |target| {
        let program = sample::program(target);
        [program.to_hsaco().unwrap(), program.to_object().unwrap()]
    };
    let files: Vec<_> = random::targets().into_iter().flat_map(write).collect();
    let mut refused = 0;
    for mut rng in rounds() {
        let mut file = rng.choice(&files).unwrap().clone();
        for _ in 0..rng.usize(1..6) {
            // Much of a file is padding.
            let position = std::iter::repeat_with(|| rng.usize(8..file.len() - 8)).find(|&at| file[at] != 0).unwrap();
            let length = *rng.choice(&[1, 1, 2, 4, 8]).unwrap();
            let (start, any) = (position - rng.usize(..8), rng.u8(..));
            file[start..start + length].fill(*rng.choice(&[0, 1, 0x7f, 0x80, 0xff, any]).unwrap());
        }
        let outcome = CodeObject::read(&file).and_then(|object| {
            if object.image_size() < 1 << 20 {
                object.load(1 << 40, |_| Some(0))?;
            }
            object.disassemble()
        });
        refused += usize::from(outcome.is_err());
    }
    assert!(refused > 0);
}

#[test]
fn damaged_assembly() {
    const PIECES: [&str; 24] = [
        "-",
        "|",
        "[",
        "]",
        ":",
        ",",
        "(",
        ")",
        "0x",
        "99999999999",
        "1.5e",
        "é",
        "\n",
        "::",
        "/*",
        ".h",
        "lit(",
        "neg(",
        "1b",
        "1:",
        "offset:swizzle(",
        "\"",
        ".long ",
        "x=",
    ];
    let targets = random::targets();
    let mut accepted = 0;
    for mut rng in rounds() {
        let (target, op) = (*rng.choice(&targets).unwrap(), *rng.choice(Op::all()).unwrap());
        let Some(form) = rng.choice(random::forms(target, op)).filter(|_| target.has(op)) else { continue };
        let insts = random::legal(&mut rng, target, op, form).unwrap();
        let mut text = insts.iter().map(|inst| print(target, inst).to_string()).collect::<Vec<_>>().join(" :: ");
        for _ in 0..8 {
            let start = text.floor_char_boundary(rng.usize(..=text.len()));
            let end = text.floor_char_boundary(start + rng.usize(..4));
            text.replace_range(start..end, if rng.bool() { rng.choice(PIECES).unwrap() } else { "" });
            accepted += usize::from(assemble(target, &text).is_ok());
        }
    }
    assert!(accepted > 0);
}

#[test]
fn whatever_decodes_and_encodes_decodes_the_same_again() {
    let targets = random::targets();
    for mut rng in rounds() {
        let target = *rng.choice(&targets).unwrap();
        for _ in 0..16 {
            let bytes = (rng.u128(..) & (rng.u128(..) | 0xffff_0000)).to_le_bytes();
            let Ok(first) = decode(target, &bytes[..rng.usize(..=16).max(4)]) else { continue };
            let text = print(target, &first.inst).to_string();
            let insts: Vec<_> = [first.inst].into_iter().chain(first.dual).collect();
            let mut again = Vec::new();
            if validate(target, &first.inst).is_ok() && encode_all(target, &insts, &mut again).is_ok() {
                let second = decode(target, &again).unwrap_or_else(|error| panic!("{target} {text}: {error}"));
                assert_eq!((second.inst.op, second.inst.defs), (first.inst.op, first.inst.defs), "{target} {text}");
            }
        }
    }
}
