//! The comments that say what a file test checks. `docs/testing.md` gives their syntax.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use wavelane::launch::{Launch, ScalarType};

/// Text that the assembly must, or must not, contain.
pub struct AssemblyCheck {
    pub text: String,
    pub is_wanted: bool,
    /// Empty for all.
    pub gpus: Vec<String>,
}

#[derive(Default)]
pub struct Directives {
    /// Empty for the usual ones.
    pub gpus: Vec<String>,
    /// Options of `wavelane compile`.
    pub options: Vec<String>,
    pub launches: Vec<Launch>,
    pub assembly: Vec<AssemblyCheck>,
    /// Part of the message with which the file must be refused.
    pub error: Option<String>,
    /// Whether the interpreter cannot judge the file, so that only the expectations do.
    pub skips_interpreter: bool,
    pub in_every_block_order: bool,
    /// Replaces the usual step limit. No comment sets it.
    pub max_steps: Option<u64>,
}

impl Directives {
    pub fn parse(source: &str) -> Result<Self> {
        let mut directives = Self::default();
        let mut launches = Vec::new();
        for line in source.lines() {
            if let Some((head, text)) = line.trim_start().strip_prefix("; ").and_then(|comment| comment.split_once(':'))
            {
                directives.add(head, text.trim(), &mut launches).with_context(|| format!("in `{line}`"))?;
            }
        }
        for launch in launches {
            directives.launches.push(Launch::parse(launch.to_string().as_bytes(), Path::new("."))?);
        }
        let checks_something =
            !directives.launches.is_empty() || !directives.assembly.is_empty() || directives.error.is_some();
        ensure!(checks_something, "a test needs a `launch`, `contains`, `lacks` or `error` directive");
        Ok(directives)
    }

    fn add(&mut self, head: &str, text: &str, launches: &mut Vec<Value>) -> Result<()> {
        let words = |text: &str| text.split_whitespace().map(str::to_owned).collect::<Vec<_>>();
        match head.split_once(' ').unwrap_or((head, "")) {
            ("gpus", "") => self.gpus.extend(words(text)),
            ("options", "") => self.options.extend(words(text)),
            ("error", "") => self.error = Some(text.to_owned()),
            ("no-interpreter", "") => self.skips_interpreter = true,
            ("block-orders", "") => self.in_every_block_order = true,
            (verb @ ("contains" | "lacks"), gpus) => {
                let gpus = words(gpus);
                ensure!(gpus.iter().all(|gpu| gpu.starts_with("gfx")), "only GPUs may follow `{verb}`");
                self.assembly.push(AssemblyCheck { text: text.to_owned(), is_wanted: verb == "contains", gpus });
            }
            ("launch", "") if text.starts_with('{') => launches.push(serde_json::from_str(text)?),
            ("launch", "") => launches.push(launch(text)?),
            ("expect", index) => {
                let arguments = &mut launches.last_mut().context("no launch comes before it")?["args"];
                let buffer = arguments.get_mut(index.parse::<usize>()?).context("the launch has no such argument")?;
                let mut expected = values(text);
                let length = buffer_length(buffer).context("that argument is not a buffer")?;
                ensure!(expected.len() <= length, "the buffer has only {length} elements");
                expected.resize(length, Value::Null);
                buffer["expect"] = expected.into();
            }
            _ => {}
        }
        Ok(())
    }
}

fn buffer_length(buffer: &Value) -> Option<usize> {
    buffer["buffer"].as_array().map(Vec::len).or_else(|| Some(buffer["count"].as_u64()? as usize))
}

/// Expands `[@KERNEL] GRID[/WORKGROUP] ARGUMENT...` to the JSON of a launch file.
fn launch(text: &str) -> Result<Value> {
    let mut words = text.split_whitespace().peekable();
    let kernel = words.next_if(|word| word.starts_with('@'));
    let sizes = words.next().context("the grid is missing")?;
    let (grid, workgroup) = sizes.split_once('/').unwrap_or((sizes, sizes));
    let dimensions =
        |text: &str| text.split('x').chain(["1"; 2]).take(3).map(str::parse).collect::<Result<Vec<u32>, _>>();
    let arguments = words.zip(1..).map(|(word, seed)| argument(word, seed)).collect::<Result<Vec<_>>>()?;
    let mut launch = json!({"grid": dimensions(grid)?, "workgroup": dimensions(workgroup)?, "args": arguments});
    if let Some(kernel) = kernel {
        launch["kernel"] = kernel[1..].into();
    }
    Ok(launch)
}

fn argument(word: &str, seed: u64) -> Result<Value> {
    let (word, ulp) = word.split_once('~').map_or((word, None), |(word, ulp)| (word, Some(ulp)));
    let (declared, contents) = word.split_once('=').unwrap_or((word, ""));
    let Some((element, count)) = declared.strip_suffix(']').and_then(|declared| declared.split_once('[')) else {
        return Ok(if word == "null" {
            json!({"null": true})
        } else {
            json!({"type": declared, "value": values(contents)})
        });
    };
    let count: usize = count.parse()?;
    let mut buffer = match contents {
        _ if element == "lds" => return Ok(json!({"lds_bytes": count})),
        "" => json!({"count": count}),
        "iota" => json!({"buffer": (0..count).collect::<Vec<_>>()}),
        "random" => json!({"buffer": random(element, count, seed)?}),
        _ => json!({"buffer": values(contents).into_iter().cycle().take(count).collect::<Vec<_>>()}),
    };
    buffer["type"] = element.into();
    if let Some(ulp) = ulp {
        buffer["ulp"] = ulp.parse::<u64>()?.into();
        buffer["expect"] = vec![Value::Null; count].into();
    }
    Ok(buffer)
}

/// Numbers, `0x` numbers, the names of special floats, and `_` for a value that is not checked.
fn values(text: &str) -> Vec<Value> {
    let value = |word: &str| match word.strip_prefix("0x").map(|digits| u64::from_str_radix(digits, 16)) {
        Some(Ok(number)) => number.into(),
        _ if word == "_" => Value::Null,
        _ if word == "-0.0" => word.into(),
        _ => serde_json::from_str(word).unwrap_or_else(|_| word.into()),
    };
    text.split([',', ' ']).filter(|word| !word.is_empty()).map(value).collect()
}

/// Integers of every magnitude, or floats within ±100.
fn random(element: &str, count: usize, seed: u64) -> Result<Vec<Value>> {
    let Some(element) = ScalarType::ALL.into_iter().find(|known| known.name() == element) else {
        bail!("there is no type `{element}`");
    };
    let mut random = fastrand::Rng::with_seed(seed);
    let bits = 8 * element.size() as u32;
    let next = |_| {
        let dropped = 64 - bits + if random.bool() { 0 } else { random.u32(..bits) };
        match element {
            _ if element.is_float() => Value::from(random.f64() * 200.0 - 100.0),
            _ if element.is_signed() => Value::from(random.i64(..) >> dropped),
            _ => Value::from(random.u64(..) >> dropped),
        }
    };
    Ok((0..count).map(next).collect())
}
