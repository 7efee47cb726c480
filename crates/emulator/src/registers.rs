//! A wave's register files. Every bit carries a shadow bit that says whether it is undefined.

pub(crate) const MAX_LANES: usize = 64;

/// What a register holds before it is written.
const POISON: u32 = 0xbadc_0de5;

/// The positions of the set bits of a lane mask, lowest first.
#[inline]
pub(crate) fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize % MAX_LANES)?;
        mask &= mask - 1;
        Some(lane)
    })
}

/// A mask of the `count` lowest bits; all of them from 64 on.
#[inline]
pub(crate) fn low_bits(count: u32) -> u64 {
    if count >= 64 { u64::MAX } else { (1 << count) - 1 }
}

/// A value with a mask of its undefined bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Tracked<T> {
    pub bits: T,
    pub undefined: T,
}

pub(crate) type Word = Tracked<u32>;
pub(crate) type Pair = Tracked<u64>;

impl<T: Default + PartialEq> Tracked<T> {
    #[inline]
    pub fn defined(bits: T) -> Self {
        Self { bits, undefined: T::default() }
    }

    /// The value, if all of it is defined.
    #[inline]
    pub fn known(self) -> Option<T> {
        (self.undefined == T::default()).then_some(self.bits)
    }
}

impl Word {
    /// The contents of a register never written; with `tracked` false they count as defined.
    pub fn poison(tracked: bool) -> Self {
        Self { bits: POISON, undefined: if tracked { u32::MAX } else { 0 } }
    }

    /// Applies a function that only moves, copies or clears bits.
    #[inline]
    pub fn moved(self, movement: impl Fn(u32) -> u32) -> Self {
        Self { bits: movement(self.bits), undefined: movement(self.undefined) }
    }

    /// `self` with the bits of `mask` taken from `other`.
    #[inline]
    pub fn merged(self, other: Self, mask: u32) -> Self {
        Self { bits: self.bits & !mask | other.bits & mask, undefined: self.undefined & !mask | other.undefined & mask }
    }
}

impl Pair {
    #[inline]
    pub fn join(low: Word, high: Word) -> Self {
        let join = |low: u32, high: u32| u64::from(high) << 32 | u64::from(low);
        Self { bits: join(low.bits, high.bits), undefined: join(low.undefined, high.undefined) }
    }

    #[inline]
    pub fn split(self) -> [Word; 2] {
        [0, 32].map(|shift| Word { bits: (self.bits >> shift) as u32, undefined: (self.undefined >> shift) as u32 })
    }
}

/// Positions in the scalar file, beside the SGPRs. They follow [`wavelane_isa::Reg`].
pub(crate) mod slot {
    use wavelane_isa::Reg;

    pub const VCC: u8 = Reg::VCC_LO.0 as u8;
    pub const M0: u8 = Reg::M0.0 as u8;
    pub const EXEC: u8 = Reg::EXEC_LO.0 as u8;
    pub const FLAT_SCRATCH: u8 = Reg::FLAT_SCRATCH_LO.0 as u8;
    pub const SCC: u8 = Reg::SCC.0 as u8;
    /// Always holds zero.
    pub const ZERO: u8 = 254;
    /// Takes the writes that go nowhere.
    pub const SINK: u8 = 255;
}

/// A scalar operand of up to 64 bits, read without a branch: the parts that do not apply are zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ScalarSource {
    pub slots: [u8; 2],
    pub constant: u64,
}

impl ScalarSource {
    pub const fn constant(constant: u64) -> Self {
        Self { slots: [slot::ZERO; 2], constant }
    }

    pub const fn registers(first: u8, wide: bool) -> Self {
        Self { slots: [first, if wide { first + 1 } else { slot::ZERO }], constant: 0 }
    }

    /// The low or high 32 bits as an operand of their own.
    pub fn half(self, half: usize) -> Self {
        Self { slots: [self.slots[half], slot::ZERO], constant: self.constant >> (32 * half) & low_bits(32) }
    }

    pub fn is_constant(self) -> bool {
        self.slots == [slot::ZERO; 2]
    }
}

/// Where a scalar result of up to 64 bits goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ScalarDestination(pub [u8; 2]);

impl ScalarDestination {
    pub const NOWHERE: Self = Self([slot::SINK; 2]);

    pub const fn registers(first: u8, wide: bool) -> Self {
        Self([first, if wide { first + 1 } else { slot::SINK }])
    }
}

pub(crate) struct ScalarFile([Word; 256]);

impl Default for ScalarFile {
    fn default() -> Self {
        Self([Word::default(); 256])
    }
}

impl ScalarFile {
    /// Sets every register that an instruction can name, apart from SCC.
    pub fn fill(&mut self, word: Word) {
        self.0[..=wavelane_isa::Reg::XNACK_MASK_HI.index()].fill(word);
    }

    #[inline(always)]
    pub fn read(&self, source: ScalarSource) -> Pair {
        let pair = Pair::join(self[source.slots[0]], self[source.slots[1]]);
        Pair { bits: pair.bits | source.constant, ..pair }
    }

    #[inline(always)]
    pub fn write(&mut self, destination: ScalarDestination, value: Pair) {
        [self[destination.0[0]], self[destination.0[1]]] = value.split();
    }
}

impl std::ops::Index<u8> for ScalarFile {
    type Output = Word;

    #[inline(always)]
    fn index(&self, slot: u8) -> &Word {
        &self.0[usize::from(slot)]
    }
}

impl std::ops::IndexMut<u8> for ScalarFile {
    #[inline(always)]
    fn index_mut(&mut self, slot: u8) -> &mut Word {
        &mut self.0[usize::from(slot)]
    }
}

/// One vector register.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(crate) struct Lanes(pub [u32; MAX_LANES]);

/// A position in the vector file: temporaries come first, then the VGPRs, the AGPRs and rows of constants.
pub(crate) type Row = u16;

pub(crate) mod row {
    use super::Row;

    /// Always zero and defined.
    pub const ZERO: Row = 0;
    /// Takes the writes that go nowhere.
    pub const SINK: Row = 1;
    /// Six sources and two results, while following undefined bits.
    pub const TRIAL: Row = 2;
    /// Six sources with their denormals flushed.
    pub const FLUSHED: Row = 10;
    /// The values that pass between the micro-operations of one instruction.
    pub const TEMPORARIES: std::ops::Range<Row> = 16..56;
    pub const FIRST_VGPR: Row = TEMPORARIES.end;
    /// More than any file has.
    pub const LIMIT: usize = 1024;
}

pub(crate) struct VectorFile {
    pub values: Vec<Lanes>,
    /// The undefined bits; meaningful only in the lanes of `tainted`, so that defined results need not write here.
    pub shadows: Vec<Lanes>,
    /// For each row, the lanes that have an undefined bit.
    tainted: [u64; row::LIMIT],
}

impl VectorFile {
    pub fn new(registers: usize, constants: &[u32]) -> Self {
        let mut values = vec![Lanes([0; MAX_LANES]); usize::from(row::FIRST_VGPR) + registers];
        values.extend(constants.iter().map(|&constant| Lanes([constant; MAX_LANES])));
        Self { shadows: vec![Lanes([0; MAX_LANES]); values.len()], values, tainted: [0; row::LIMIT] }
    }

    #[inline(always)]
    pub fn tainted(&self, row: Row) -> u64 {
        self.tainted[usize::from(row) % row::LIMIT]
    }

    #[inline(always)]
    pub fn mark_defined(&mut self, row: Row, lanes: u64) {
        self.tainted[usize::from(row) % row::LIMIT] &= !lanes;
    }

    #[inline(always)]
    pub fn lanes(&self, row: Row) -> &[u32; MAX_LANES] {
        &self.values[usize::from(row)].0
    }

    #[inline(always)]
    pub fn lanes_mut(&mut self, row: Row) -> &mut [u32; MAX_LANES] {
        &mut self.values[usize::from(row)].0
    }

    /// Gives `lanes` one value, and leaves the other lanes arbitrary.
    #[inline(always)]
    pub fn fill(&mut self, row: Row, word: Word, lanes: u64) {
        let fill = |row: &mut Lanes, dword: u32| {
            row.0[..MAX_LANES / 2].fill(dword);
            if lanes >> (MAX_LANES / 2) != 0 {
                row.0[MAX_LANES / 2..].fill(dword);
            }
        };
        fill(&mut self.values[usize::from(row)], word.bits);
        self.mark_defined(row, u64::MAX);
        if word.undefined != 0 {
            fill(&mut self.shadows[usize::from(row)], word.undefined);
            self.tainted[usize::from(row)] = lanes;
        }
    }

    #[inline]
    pub fn get(&self, row: Row, lane: usize) -> Word {
        let undefined = if self.tainted(row) >> lane & 1 != 0 { self.shadows[usize::from(row)].0[lane] } else { 0 };
        Word { bits: self.lanes(row)[lane], undefined }
    }

    #[inline]
    pub fn set(&mut self, row: Row, lane: usize, word: Word) {
        self.lanes_mut(row)[lane] = word.bits;
        self.mark_defined(row, 1 << lane);
        if word.undefined != 0 {
            self.shadows[usize::from(row)].0[lane] = word.undefined;
            self.tainted[usize::from(row)] |= 1 << lane;
        }
    }

    /// Writes `width` bits of one lane, from `bit` on, counting through the rows from `first`.
    pub fn set_field(&mut self, first: Row, lane: usize, bit: u32, width: u32, value: Pair) {
        let shift = |bits: u64| bits << (bit % 32);
        let (words, masks) =
            (Pair { bits: shift(value.bits), undefined: shift(value.undefined) }.split(), shift(low_bits(width)));
        for ((row, word), mask) in (first + (bit / 32) as Row..).zip(words).zip([masks as u32, (masks >> 32) as u32]) {
            if mask != 0 {
                self.set(row, lane, self.get(row, lane).merged(word, mask));
            }
        }
    }

    /// The counterpart of [`VectorFile::set_field`]; `None` if a bit of the field is undefined.
    pub fn field(&self, first: Row, lane: usize, bit: u32, width: u32) -> Option<u64> {
        let word = |bit: u32| self.get(first + (bit / 32) as Row, lane);
        let pair = Pair::join(word(bit), word(bit + width - 1));
        let part = |bits: u64| bits >> (bit % 32) & low_bits(width);
        (part(pair.undefined) == 0).then(|| part(pair.bits))
    }

    /// Every lane of a row.
    pub fn words(&self, row: Row) -> [Word; MAX_LANES] {
        std::array::from_fn(|lane| self.get(row, lane))
    }

    /// The undefined bits of every lane of a row.
    #[inline]
    pub fn shadow(&self, row: Row) -> [u32; MAX_LANES] {
        let mut shadow = [0; MAX_LANES];
        lanes_of(self.tainted(row)).for_each(|lane| shadow[lane] = self.shadows[usize::from(row)].0[lane]);
        shadow
    }

    /// Sets the undefined bits of a row's `lanes`.
    #[inline]
    pub fn set_shadow(&mut self, row: Row, lanes: u64, shadow: &[u32; MAX_LANES]) {
        let mut tainted = self.tainted(row) & !lanes;
        for lane in lanes_of(lanes) {
            self.shadows[usize::from(row)].0[lane] = shadow[lane];
            tainted |= u64::from(shadow[lane] != 0) << lane;
        }
        self.tainted[usize::from(row)] = tainted;
    }
}
