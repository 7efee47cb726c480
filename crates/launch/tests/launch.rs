//! Launch files as users write them, well and badly.

use std::path::Path;

use wavelane_launch::{Argument, Launch, LaunchError, Results, ScalarType, Tolerance};

const EVERY_FIELD: &str = r#"{"kernel":"k","grid":[65,2],"workgroup":[64],"dims":2,"offset":[1,2,3],"args":[
  {"type":"i32","value":-5},
  {"type":"f16","value":[1.0004882812509095,"nan","-0.0"]},
  {"type":"u64","count":2,"expect":[18446744073709551615,null]},
  {"type":"f32","buffer":[1.0],"expect":[0.5],"ulp":2},
  {"lds_bytes":256},
  {"null":true}]}"#;

fn parse(json: &str) -> Result<Launch, LaunchError> {
    Launch::parse(json.as_bytes(), Path::new(""))
}

fn with_argument(argument: &str) -> String {
    format!(r#"{{"grid":[1],"workgroup":[1],"args":[{argument}]}}"#)
}

#[test]
fn reads_every_field() {
    let launch = parse(EVERY_FIELD).unwrap();
    assert_eq!((launch.group_counts(), launch.group_size([1, 0, 0])), ([2, 2, 1], [1, 1, 1]));
    // 1 + 2^-11 + 2^-40 gives 0x3c00 if it is rounded to f32 on the way.
    let bytes = vec![0x01, 0x3c, 0x00, 0x7e, 0x00, 0x80];
    assert_eq!(launch.args[1], Argument::Value { element: ScalarType::F16, bytes });
    assert_eq!(launch.args[4..], [Argument::Lds { bytes: 256 }, Argument::Null]);
}

#[test]
fn ignores_byte_order_mark_and_crlf() {
    assert_eq!(parse(&format!("\u{feff}{}\r\n\r\n", EVERY_FIELD.replace('\n', "\r\n"))), parse(EVERY_FIELD));
}

#[test]
fn errors_name_the_field() {
    let cases = [
        (r#"{"type":"u8","buffer":[1,256]}"#, "args[0].buffer[1]"),
        (r#"{"type":"u8","count":2,"expect":[1]}"#, "args[0].expect"),
        (r#"{"type":"u8","count":2,"expected":[1,2]}"#, "args[0].expected"),
        (r#"{"type":"u8","count":99999999999}"#, "args[0].count"),
        (r#"{"type":"int","value":1}"#, "args[0].type"),
        (r#"{"value":1}"#, "args[0].type"),
        (r#"{"buffer":"absent.npy"}"#, "args[0].buffer"),
        ("7", "args[0]"),
    ];
    for (argument, field) in cases {
        assert_eq!(parse(&with_argument(argument)).unwrap_err().field, field);
    }
    assert_eq!(parse(r#"{"grid":[0],"workgroup":[1]}"#).unwrap_err().field, "grid[0]");
    assert_eq!(parse(r#"{"grid":[1],"workgroup":[64,64]}"#).unwrap_err().field, "workgroup");
}

#[test]
fn tolerances_treat_special_floats_as_documented() {
    let accepts = |tolerance: Tolerance, expected: f32, actual: f32| {
        tolerance.accepts(ScalarType::F32, expected.to_bits().into(), actual.to_bits().into())
    };
    assert!(accepts(Tolerance::Exact, f32::NAN, -f32::NAN));
    assert!(!accepts(Tolerance::Exact, 0.0, -0.0));
    assert!(accepts(Tolerance::Ulp(0), 0.0, -0.0));
    assert!(accepts(Tolerance::Ulp(2), 1e-45, -1e-45));
    assert!(!accepts(Tolerance::Ulp(1), 1e-45, -1e-45));
    assert!(!accepts(Tolerance::Ulp(9), f32::INFINITY, f32::MAX));
    assert!(Tolerance::Absolute(1.0).accepts(ScalarType::I8, 0xff, 0));
    assert!(!Tolerance::Absolute(1.0).accepts(ScalarType::U8, 0xff, 0));
}

#[test]
fn reports_mismatches_and_changes() {
    let launch = parse(&with_argument(r#"{"type":"i8","count":3,"expect":[1,null,-2]}"#)).unwrap();
    let (good, bad) = (Results { buffers: vec![vec![1, 9, 0xfe]] }, Results { buffers: vec![vec![1, 0, 3]] });
    assert_eq!(launch.check(&good), Ok(2));
    let report = "1 of 2 expected values differ\n  args[0][2] is 3 (0x03), expected -2 (0xfe)";
    assert_eq!(launch.check(&bad).unwrap_err().to_string(), report);
    assert_eq!(launch.first_difference(&good, &bad).unwrap().index, 1);
    assert_eq!(launch.describe_changes(&bad), "args[0]: i8[3], 2 changed: 1 0 3\n");
}

#[test]
fn npy_files_round_trip() {
    let folder = tempfile::tempdir().unwrap();
    let parse = |argument: &str| Launch::parse(with_argument(argument).as_bytes(), folder.path());
    let results = Results { buffers: vec![vec![0x00, 0x3c, 0x00, 0xc0]] };
    parse(r#"{"type":"f16","count":2,"save":"out.npy"}"#).unwrap().save(&results).unwrap();

    let launch = parse(r#"{"buffer":"out.npy","expect":[1,-2]}"#).unwrap();
    assert_eq!(launch.buffers().next().unwrap().1.bytes, results.buffers[0]);
    assert_eq!(launch.check(&results), Ok(2));
    assert!(parse(r#"{"type":"f32","buffer":"out.npy"}"#).unwrap_err().problem.contains("it holds f16"));
}

fn mutated(original: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    const PIECES: [&str; 12] = ["-", "0", "9999999999", "1e999", "[", "]", "{", "\"", "null", ",", "'", "("];
    let mut bytes = original.to_vec();
    for _ in 0..random.usize(1..4) {
        let at = random.usize(..bytes.len());
        match random.u8(..3) {
            0 => bytes[at] = random.u8(..),
            1 => drop(bytes.remove(at)),
            _ => drop(bytes.splice(at..at, PIECES[random.usize(..PIECES.len())].bytes())),
        }
    }
    bytes
}

#[test]
fn mutated_files_are_read_or_refused_in_plain_text() {
    let folder = tempfile::tempdir().unwrap();
    let saving = with_argument(r#"{"type":"u32","count":2,"save":"a.npy"}"#);
    Launch::parse(saving.as_bytes(), folder.path()).unwrap().save(&Results { buffers: vec![vec![1; 8]] }).unwrap();
    let (array, loading) =
        (std::fs::read(folder.path().join("a.npy")).unwrap(), with_argument(r#"{"buffer":"a.npy"}"#));

    let rounds = std::env::var("WAVELANE_FUZZ_ROUNDS").map_or(300, |rounds| rounds.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..rounds {
        std::fs::write(folder.path().join("a.npy"), mutated(&array, &mut random)).unwrap();
        for json in [&mutated(EVERY_FIELD.as_bytes(), &mut random), loading.as_bytes()] {
            if let Err(error) = Launch::parse(json, folder.path()) {
                assert!(!error.to_string().contains(char::is_control), "{error:?}");
            }
        }
    }
}
