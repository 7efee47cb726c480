//! What a vector instruction computes in one lane, and the loops that apply it to a wave.
//!
//! An operation is written once, as a typed closure. [`per_lane!`] gives it a loop that calls it for each active
//! lane. [`simd!`] also compiles a loop of its own, which the compiler vectorizes; that costs build time, so it is
//! for the common instructions.

use crate::float::{F16, Mode, Real};
use crate::registers::{Lanes, Row, lanes_of};

/// What is the same for every lane. A closure may take it as its last argument.
#[derive(Clone, Copy)]
pub(crate) struct Context {
    pub mode: Mode,
    /// Whatever else the operation needs from the instruction, such as a comparison's condition.
    pub parameter: u32,
}

/// The lane's own number, as an argument.
pub(crate) struct LaneNumber(pub u32);

pub(crate) struct LaneInput {
    /// The low and high dword of each source.
    sources: [[u32; 2]; 3],
    /// The lane's bit of the mask source.
    flag: bool,
    lane: u32,
    context: Context,
}

/// A truth value as all ones or zero, which is how vector code holds it.
#[derive(Clone, Copy)]
pub(crate) struct Flag(u32);

impl Flag {
    /// One of the low eight bits of `bits`.
    #[inline(always)]
    pub fn of_bit(bits: u32, bit: u32) -> Self {
        Self(EXPANDED_MASKS[bits as usize & 0xff][bit as usize])
    }
}

#[derive(Clone, Copy)]
pub(crate) struct LaneOutput {
    dwords: [Option<u32>; 2],
    flag: Flag,
}

impl LaneInput {
    #[inline(always)]
    pub fn uniform(sources: [u64; 3], flag: bool, context: Context) -> Self {
        Self { sources: sources.map(|bits| [bits as u32, (bits >> 32) as u32]), flag, lane: 0, context }
    }
}

impl LaneOutput {
    #[inline(always)]
    pub fn parts(self) -> (u64, bool) {
        let [low, high] = self.dwords.map(|dword| u64::from(dword.unwrap_or(0)));
        (high << 32 | low, self.flag.0 != 0)
    }
}

/// A type that a closure can take, as the argument at `position`.
pub(crate) trait Argument {
    fn take(input: &LaneInput, position: usize) -> Self;
}

macro_rules! arguments {
    ($input:ident, $position:ident; $($ty:ty = $value:expr;)*) => {
        $(impl Argument for $ty {
            #[inline(always)]
            fn take($input: &LaneInput, $position: usize) -> Self {
                let _ = $position;
                $value
            }
        })*
    };
}

arguments! { input, position;
    u32 = input.sources[position][0];
    i32 = u32::take(input, position) as i32;
    u16 = u32::take(input, position) as u16;
    i16 = u32::take(input, position) as i16;
    u64 = u64::from(input.sources[position][1]) << 32 | u64::from(input.sources[position][0]);
    i64 = u64::take(input, position) as i64;
    F16 = F16(u16::take(input, position));
    f32 = f32::from_bits(u32::take(input, position));
    f64 = f64::from_bits(u64::take(input, position));
    bool = input.flag;
    LaneNumber = LaneNumber(input.lane);
    Context = input.context;
    Mode = input.context.mode;
}

macro_rules! outputs {
    ($value:ident; $($ty:ty = $dwords:expr;)*) => {
        $(impl From<$ty> for LaneOutput {
            #[inline(always)]
            fn from($value: $ty) -> Self {
                Self { dwords: $dwords, flag: Flag(0) }
            }
        })*
    };
}

outputs! { value;
    u32 = [Some(value), None];
    i32 = [Some(value as u32), None];
    u16 = [Some(value.into()), None];
    i16 = [Some((value as u16).into()), None];
    u64 = [Some(value as u32), Some((value >> 32) as u32)];
    i64 = LaneOutput::from(value as u64).dwords;
    F16 = [Some(value.raw() as u32), None];
    f32 = [Some(value.to_bits()), None];
    f64 = LaneOutput::from(value.to_bits()).dwords;
}

impl From<bool> for LaneOutput {
    #[inline(always)]
    fn from(flag: bool) -> Self {
        Flag(u32::from(flag).wrapping_neg()).into()
    }
}

impl From<Flag> for LaneOutput {
    #[inline(always)]
    fn from(flag: Flag) -> Self {
        Self { dwords: [None; 2], flag }
    }
}

impl<T: Into<LaneOutput>> From<(T, bool)> for LaneOutput {
    #[inline(always)]
    fn from((value, flag): (T, bool)) -> Self {
        Self { flag: Self::from(flag).flag, ..value.into() }
    }
}

/// The rows that an operation reads and writes: the low and the high dword of each operand.
#[derive(Clone, Copy)]
pub(crate) struct Rows {
    pub sources: [[Row; 2]; 3],
    pub result: [Row; 2],
}

pub(crate) type LaneFunction = fn(&LaneInput) -> LaneOutput;

/// Takes the active lanes and the mask source; gives the flags of the lanes computed.
pub(crate) type WaveFunction = unsafe fn(&mut [Lanes], &Rows, u64, u64, Context) -> u64;

/// A [`WaveFunction`] that this processor can run.
#[derive(Clone, Copy)]
pub(crate) struct Vectorized(WaveFunction);

/// Whether the processor has the features that [`with_simd!`] compiles for.
pub(crate) fn host_has_simd() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("fma")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("lzcnt")
        && is_x86_feature_detected!("popcnt");
    #[cfg(not(target_arch = "x86_64"))]
    true
}

/// Compiles a function for the features that [`host_has_simd`] detects.
macro_rules! with_simd {
    ($function:item) => {
        #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt"))]
        $function
    };
}

impl Vectorized {
    /// `function` must need no more than [`with_simd!`] enables.
    pub fn if_supported(function: WaveFunction) -> Option<Self> {
        host_has_simd().then_some(Self(function))
    }
}

/// How undefined bits pass through an operation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Propagation {
    /// Found by trying several values for them.
    ByTrial,
    /// It only moves, copies or clears bits, so it does the same to their shadows.
    MovesBits,
    /// It tests two sources for equality, which hardly any trial would change.
    Equality,
}

#[derive(Clone, Copy)]
pub(crate) struct Operation {
    pub lane: LaneFunction,
    /// Only valid when rounding to nearest.
    pub vectorized: Option<Vectorized>,
    pub parameter: u32,
    pub propagation: Propagation,
    /// Whether the denormal mode applies to its float operands.
    pub obeys_denormal_mode: bool,
}

impl Operation {
    pub fn new(lane: LaneFunction, vectorized: Option<Vectorized>) -> Self {
        Self { lane, vectorized, parameter: 0, propagation: Propagation::ByTrial, obeys_denormal_mode: true }
    }

    pub fn with_parameter(self, parameter: u32) -> Self {
        Self { parameter, ..self }
    }

    pub fn propagating(self, propagation: Propagation) -> Self {
        Self { propagation, ..self }
    }

    pub fn keeping_denormals(self) -> Self {
        Self { obeys_denormal_mode: false, ..self }
    }

    /// Keeps the vectorized loop for rounding to nearest, and takes `general` for the rest.
    pub fn or_rounded(self, general: Self) -> Self {
        Self { lane: general.lane, ..self }
    }

    /// Computes the `active` lanes and gives their flags.
    #[inline(always)]
    #[allow(unsafe_code)]
    pub fn apply(&self, file: &mut [Lanes], rows: &Rows, active: u64, flags: u64, mode: Mode) -> u64 {
        let context = Context { mode, parameter: self.parameter };
        match self.vectorized {
            // SAFETY: a `Vectorized` exists only if the processor has the features it was compiled for.
            Some(Vectorized(function)) => unsafe { function(file, rows, active, flags, context) },
            None => each_active_lane(self.lane, file, rows, active, flags, context),
        }
    }
}

fn each_active_lane(
    function: LaneFunction,
    file: &mut [Lanes],
    rows: &Rows,
    active: u64,
    flags: u64,
    context: Context,
) -> u64 {
    let mut flags_out = 0;
    for lane in lanes_of(active) {
        let sources = rows.sources.map(|source| source.map(|row| file[usize::from(row)].0[lane]));
        let output = function(&LaneInput { sources, flag: flags >> lane & 1 != 0, lane: lane as u32, context });
        for (row, dword) in rows.result.into_iter().zip(output.dwords) {
            file[usize::from(row)].0[lane] = dword.unwrap_or(0);
        }
        flags_out |= u64::from(output.flag.0 & 1) << lane;
    }
    flags_out
}

/// A wave is computed in halves, so that wave32 costs half as much as wave64.
const HALF: usize = 32;

const LANE_BITS: [u32; HALF] = {
    let (mut bits, mut lane) = ([0; HALF], 0);
    while lane < HALF {
        bits[lane] = 1 << lane;
        lane += 1;
    }
    bits
};

/// Computes every lane of each half that has an active one, without branches, and keeps the active lanes' results.
#[inline(always)]
pub(crate) fn all_lanes(
    function: impl Fn(&LaneInput) -> LaneOutput,
    file: &mut [Lanes],
    rows: &Rows,
    active: u64,
    flags: u64,
    context: Context,
) -> u64 {
    let mut flags_out = 0;
    let mut remaining = active;
    while remaining != 0 {
        let first = if remaining as u32 == 0 { HALF } else { 0 };
        remaining &= !(u64::from(u32::MAX) << first);
        let (active, flags) = ((active >> first) as u32, (flags >> first) as u32);
        // A row that the function does not read costs nothing, because this lookup cannot panic.
        let half = |row: Row| file.get(usize::from(row)).map_or(&LANE_BITS, |row| &row.0.as_chunks().0[first / HALF]);
        let [[a, a_high], [b, b_high], [c, c_high]] = rows.sources;
        let (a, a_high, b, b_high, c, c_high) = (half(a), half(a_high), half(b), half(b_high), half(c), half(c_high));

        let (mut lows, mut highs, mut written, mut half_flags) = ([0; HALF], [0; HALF], [false; 2], 0);
        for lane in 0..HALF {
            let sources = [[a[lane], a_high[lane]], [b[lane], b_high[lane]], [c[lane], c_high[lane]]];
            let flag = flags & LANE_BITS[lane] != 0;
            let LaneOutput { dwords: [low, high], flag } =
                function(&LaneInput { sources, flag, lane: (first + lane) as u32, context });
            (lows[lane], highs[lane]) = (low.unwrap_or(0), high.unwrap_or(0));
            written = [low.is_some(), high.is_some()];
            half_flags |= LANE_BITS[lane] & flag.0;
        }
        if written[0] {
            blend(&mut file[usize::from(rows.result[0])], first, &lows, active);
        }
        if written[1] {
            blend(&mut file[usize::from(rows.result[1])], first, &highs, active);
        }
        flags_out |= u64::from(half_flags & active) << first;
    }
    flags_out
}

/// Each byte of a lane mask as eight dwords. Computing these instead would make the compiler use masked stores, which
/// are slow on many processors.
static EXPANDED_MASKS: [[u32; 8]; 256] = {
    let (mut masks, mut index) = ([[0; 8]; 256], 0);
    while index < 256 * 8 {
        masks[index / 8][index % 8] = ((index / 8) as u32 >> (index % 8) & 1).wrapping_neg();
        index += 1;
    }
    masks
};

#[inline(always)]
fn blend(row: &mut Lanes, first: usize, results: &[u32; HALF], active: u32) {
    let old: &mut [u32; HALF] = &mut row.0.as_chunks_mut().0[first / HALF];
    let mask = expanded(active);
    for lane in 0..HALF {
        old[lane] ^= (old[lane] ^ results[lane]) & mask[lane];
    }
}

#[inline(always)]
fn expanded(mask: u32) -> [u32; HALF] {
    let mut lanes = [0; HALF];
    lanes[..8].copy_from_slice(&EXPANDED_MASKS[mask as usize & 0xff]);
    lanes[8..16].copy_from_slice(&EXPANDED_MASKS[mask as usize >> 8 & 0xff]);
    lanes[16..24].copy_from_slice(&EXPANDED_MASKS[mask as usize >> 16 & 0xff]);
    lanes[24..].copy_from_slice(&EXPANDED_MASKS[mask as usize >> 24]);
    lanes
}

/// Turns a typed closure into a function of [`LaneInput`] named `$name`.
macro_rules! lane_function {
    ($(#[$attribute:meta])* $name:ident, |$($argument:ident: $ty:ty),*| $body:expr) => {
        $(#[$attribute])*
        fn $name(input: &$crate::vector::operation::LaneInput) -> $crate::vector::operation::LaneOutput {
            let mut taken = 0;
            $(
                taken += 1;
                let $argument = <$ty as $crate::vector::operation::Argument>::take(input, taken - 1);
            )*
            $body.into()
        }
    };
}

/// An [`Operation`] that is called once for each active lane.
macro_rules! per_lane {
    ($($closure:tt)*) => {{
        $crate::vector::operation::lane_function!(lane, $($closure)*);
        $crate::vector::operation::Operation::new(lane, None)
    }};
}

/// An [`Operation`] with a vectorized loop. The closure also sees inactive lanes, so it must not panic on any input.
macro_rules! simd {
    ($($closure:tt)*) => {{
        use $crate::registers::Lanes;
        use $crate::vector::operation as here;
        here::lane_function!(#[inline(always)] lane, $($closure)*);
        here::with_simd! {
            fn wave(file: &mut [Lanes], rows: &here::Rows, active: u64, flags: u64, context: here::Context) -> u64 {
                here::all_lanes(lane, file, rows, active, flags, context)
            }
        }
        here::Operation::new(lane, here::Vectorized::if_supported(wave))
    }};
}

pub(crate) use {lane_function, per_lane, simd, with_simd};
