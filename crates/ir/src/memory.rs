//! What an instruction says about its memory access: alignment, ordering, scope and hints.

use bitflags::bitflags;

use crate::keyword::keyword_enum;

/// An alignment: a power of two, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Align(u8);

impl Align {
    pub const ONE: Self = Self(0);

    #[inline]
    pub const fn from_log2(log2: u8) -> Self {
        Self(log2)
    }

    /// `None` unless `bytes` is a power of two of at most 2^32, LLVM's limit.
    #[inline]
    pub const fn from_bytes(bytes: u64) -> Option<Self> {
        if bytes.is_power_of_two() && bytes <= 1 << 32 { Some(Self(bytes.trailing_zeros() as u8)) } else { None }
    }

    #[inline]
    pub const fn bytes(self) -> u64 {
        1 << self.0
    }

    #[inline]
    pub const fn log2(self) -> u8 {
        self.0
    }

    /// The alignment of the address `offset` bytes past one that is aligned like `self`.
    #[inline]
    pub fn at_offset(self, offset: u64) -> Self {
        Self(self.0.min(offset.trailing_zeros() as u8))
    }
}

keyword_enum! {
    /// An atomic ordering.
    #[derive(Default)]
    pub enum Ordering {
        #[default]
        NotAtomic = "notatomic",
        Unordered = "unordered",
        Monotonic = "monotonic",
        Acquire = "acquire",
        Release = "release",
        AcquireRelease = "acq_rel",
        SequentiallyConsistent = "seq_cst",
    }
}

impl Ordering {
    pub fn acquires(self) -> bool {
        matches!(self, Self::Acquire | Self::AcquireRelease | Self::SequentiallyConsistent)
    }

    pub fn releases(self) -> bool {
        matches!(self, Self::Release | Self::AcquireRelease | Self::SequentiallyConsistent)
    }
}

keyword_enum! {
    /// The threads that an atomic operation synchronizes with, narrowest first.
    #[derive(Default, PartialOrd, Ord)]
    pub enum Scope {
        SingleThread = "singlethread",
        Wavefront = "wavefront",
        Workgroup = "workgroup",
        Agent = "agent",
        #[default]
        System = "",
    }
}

keyword_enum! {
    /// The operation of an `atomicrmw`.
    pub enum AtomicOp {
        Xchg = "xchg",
        Add = "add",
        Sub = "sub",
        And = "and",
        Nand = "nand",
        Or = "or",
        Xor = "xor",
        SMax = "max",
        SMin = "min",
        UMax = "umax",
        UMin = "umin",
        FAdd = "fadd",
        FSub = "fsub",
        FMax = "fmax",
        FMin = "fmin",
        UIncWrap = "uinc_wrap",
        UDecWrap = "udec_wrap",
        USubCond = "usub_cond",
        USubSat = "usub_sat",
        FMaximum = "fmaximum",
        FMinimum = "fminimum",
    }
}

impl AtomicOp {
    pub fn is_float(self) -> bool {
        matches!(self, Self::FAdd | Self::FSub | Self::FMax | Self::FMin | Self::FMaximum | Self::FMinimum)
    }
}

bitflags! {
    /// The yes-or-no facts about a memory access.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct MemoryFlags: u16 {
        const VOLATILE = 1;
        /// The sync scope ends in `one-as`: it orders only the address space accessed.
        const ONE_ADDRESS_SPACE = 1 << 1;
        /// A `cmpxchg` that may fail spuriously.
        const WEAK = 1 << 2;
        /// `!invariant.load`
        const INVARIANT = 1 << 3;
        /// `!nontemporal`
        const NONTEMPORAL = 1 << 4;
        /// `!amdgpu.no.fine.grained.memory`
        const NO_FINE_GRAINED_MEMORY = 1 << 5;
        /// `!amdgpu.no.remote.memory`
        const NO_REMOTE_MEMORY = 1 << 6;
        /// `!amdgpu.ignore.denormal.mode`
        const IGNORE_DENORMAL_MODE = 1 << 7;
        /// `!noalias.addrspace` rules out private memory.
        const NOT_PRIVATE = 1 << 8;
        /// `!amdgpu.noclobber`: nothing in the kernel writes the location before this load.
        const NO_CLOBBER = 1 << 9;
        /// `!amdgpu.last.use`
        const LAST_USE = 1 << 10;
        /// A fence whose `!mmra` names address spaces, but not the local one.
        const FENCE_SKIPS_LOCAL = 1 << 11;
        /// A fence whose `!mmra` names address spaces, but not the global one.
        const FENCE_SKIPS_GLOBAL = 1 << 12;
    }
}

impl MemoryFlags {
    /// The flags that metadata sets by its presence alone, with its name.
    pub(crate) const METADATA: [(&str, Self); 7] = [
        ("invariant.load", Self::INVARIANT),
        ("nontemporal", Self::NONTEMPORAL),
        ("amdgpu.no.fine.grained.memory", Self::NO_FINE_GRAINED_MEMORY),
        ("amdgpu.no.remote.memory", Self::NO_REMOTE_MEMORY),
        ("amdgpu.ignore.denormal.mode", Self::IGNORE_DENORMAL_MODE),
        ("amdgpu.noclobber", Self::NO_CLOBBER),
        ("amdgpu.last.use", Self::LAST_USE),
    ];
}

/// The details of a load, store, atomic operation or fence.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct MemoryAccess {
    pub flags: MemoryFlags,
    pub align: Align,
    pub ordering: Ordering,
    /// The ordering of a `cmpxchg` that fails.
    pub failure_ordering: Ordering,
    pub scope: Scope,
}

impl MemoryAccess {
    /// An access that is neither atomic nor volatile.
    pub fn plain(align: Align) -> Self {
        Self { align, ..Self::default() }
    }

    pub fn is_volatile(self) -> bool {
        self.flags.contains(MemoryFlags::VOLATILE)
    }

    pub fn is_atomic(self) -> bool {
        self.ordering != Ordering::NotAtomic
    }

    /// Whether the access is neither atomic nor volatile.
    pub fn is_plain(self) -> bool {
        !self.is_volatile() && !self.is_atomic()
    }
}
