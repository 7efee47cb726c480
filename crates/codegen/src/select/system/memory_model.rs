//! The memory model: the cache bits, waits, write-backs and invalidations of atomic and volatile accesses and fences.

use smallvec::SmallVec;
use wavelane_ir::{AddressSpace, MemoryAccess, MemoryFlags, Ordering, Scope, Value};
use wavelane_isa::counters::{Counter, Wait};
use wavelane_isa::{Cache, Op};

use super::access::Policy;
use crate::mir::{Inst, Marks};
use crate::module::Traits;
use crate::select::Selector;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Load,
    Store,
    /// A read-modify-write, which counts as a load if it returns the old value and as a store otherwise.
    Update {
        returns: bool,
    },
}

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq)]
    struct Memories: u8 {
        const GLOBAL = 1;
        const LDS = 2;
        const SCRATCH = 4;
    }
}

impl Memories {
    fn of(space: AddressSpace) -> Memories {
        match space {
            AddressSpace::FLAT => Memories::all(),
            AddressSpace::LOCAL => Memories::LDS,
            AddressSpace::PRIVATE => Memories::SCRATCH,
            _ => Memories::GLOBAL,
        }
    }
}

/// What an atomic access or a fence synchronizes.
#[derive(Clone, Copy)]
struct Synchronization {
    scope: Scope,
    ordered: Memories,
    /// LDS accesses complete in order, so only their order against other memory takes a wait.
    across_memories: bool,
}

impl Synchronization {
    fn new(access: MemoryAccess, accessed: Memories) -> Synchronization {
        let widest = match accessed {
            Memories::SCRATCH => Scope::SingleThread,
            Memories::LDS => Scope::Workgroup,
            _ => Scope::System,
        };
        let across_memories = !access.flags.contains(MemoryFlags::ONE_ADDRESS_SPACE);
        Synchronization {
            scope: access.scope.min(widest),
            ordered: if across_memories { Memories::all() } else { accessed },
            across_memories,
        }
    }

    fn orders_global(self) -> bool {
        self.ordered.contains(Memories::GLOBAL)
    }
}

const BOTH: &[Counter] = &[Counter::Load, Counter::Store];

impl Direction {
    fn counter(self) -> &'static [Counter] {
        match self {
            Direction::Load | Direction::Update { returns: true } => &[Counter::Load],
            Direction::Store | Direction::Update { returns: false } => &[Counter::Store],
        }
    }
}

impl Selector<'_> {
    pub(super) fn select_fence(&mut self, fence: Value) {
        let access = self.ir.memory_access(fence).unwrap_or_default();
        let mut synchronization = Synchronization::new(access, Memories::all());
        if access.flags.contains(MemoryFlags::FENCE_SKIPS_GLOBAL) {
            synchronization.ordered -= Memories::GLOBAL | Memories::SCRATCH;
        }
        if access.flags.contains(MemoryFlags::FENCE_SKIPS_LOCAL) {
            synchronization.ordered -= Memories::LDS;
        }
        self.hold(Marks::ORDERED);
        if access.ordering.releases() {
            self.release(synchronization);
        } else {
            self.await_accesses(synchronization, BOTH, false);
        }
        if access.ordering.acquires() {
            self.invalidate_caches(synchronization);
        }
    }

    /// Emits what must precede an access, and returns what its instructions need.
    #[inline]
    pub(super) fn before_access(&mut self, access: MemoryAccess, space: AddressSpace, direction: Direction) -> Policy {
        let mut policy = Policy { align: access.align, ..Policy::default() };
        if access.is_atomic() {
            let synchronization = Synchronization::new(access, Memories::of(space));
            let is_sequential = [access.ordering, access.failure_ordering].contains(&Ordering::SequentiallyConsistent);
            match direction {
                Direction::Load if is_sequential => self.await_accesses(synchronization, BOTH, true),
                _ if is_sequential || access.ordering.releases() => self.release(synchronization),
                _ => {}
            }
            if access.ordering != Ordering::Unordered {
                policy.cache = self.coherence_bits(synchronization.scope, direction);
            }
        } else if access.flags.intersects(MemoryFlags::VOLATILE | MemoryFlags::NONTEMPORAL | MemoryFlags::LAST_USE) {
            policy.cache = self.hint_bits(access.flags, direction);
            if access.is_volatile()
                && direction == Direction::Store
                && self.target.has_cache_scopes()
                && space != AddressSpace::LOCAL
            {
                self.wait_for(&[Counter::Load, Counter::Store, Counter::of_scalar_loads(self.target)]);
            }
        }
        if space == AddressSpace::LOCAL {
            policy.cache = Cache::empty();
        }
        if !access.is_plain() {
            policy.marks = Marks::ORDERED;
        } else if direction == Direction::Load
            && (access.flags.contains(MemoryFlags::INVARIANT) || space == AddressSpace::CONSTANT)
        {
            policy.marks = Marks::INVARIANT;
        }
        policy
    }

    #[inline]
    pub(super) fn after_access(&mut self, access: MemoryAccess, space: AddressSpace, direction: Direction) {
        if direction != Direction::Store && (access.ordering.acquires() || access.failure_ordering.acquires()) {
            let synchronization = Synchronization::new(access, Memories::of(space));
            let is_releasing = access.ordering.releases();
            self.await_accesses(
                Synchronization { ordered: Memories::of(space), ..synchronization },
                direction.counter(),
                is_releasing,
            );
            self.invalidate_caches(synchronization);
        } else if access.is_volatile() && !access.is_atomic() && space != AddressSpace::LOCAL {
            self.wait_for(direction.counter());
        }
    }

    /// Whether the waves of a work-group may sit behind different first-level caches.
    fn spans_caches(&self, scope: Scope) -> bool {
        scope > Scope::Workgroup || (scope == Scope::Workgroup && !self.target.cumode())
    }

    /// The bits that make an atomic access, write-back or invalidation coherent within `scope`.
    fn coherence_bits(&self, scope: Scope, direction: Direction) -> Cache {
        let target = self.target;
        match scope {
            Scope::SingleThread | Scope::Wavefront => Cache::empty(),
            Scope::System if target.has_cache_scopes() => Cache::SCOPE_SYS,
            Scope::Agent if target.has_cache_scopes() => Cache::SCOPE_DEV,
            Scope::Workgroup if target.has_cache_scopes() && !target.cumode() => Cache::SCOPE_SE,
            _ if target.is_cdna3() => match (scope, direction) {
                (Scope::System, Direction::Update { .. }) => Cache::SC1,
                (_, Direction::Update { .. }) => Cache::empty(),
                (Scope::System, _) => Cache::SC0 | Cache::SC1,
                (Scope::Agent, _) => Cache::SC1,
                _ => Cache::SC0,
            },
            _ if direction != Direction::Load || !self.spans_caches(scope) => Cache::empty(),
            Scope::Agent | Scope::System if target.dlc_bypasses_shared_cache() => Cache::GLC | Cache::DLC,
            _ => Cache::GLC,
        }
    }

    /// The bits of a volatile, non-temporal or last access.
    pub(super) fn hint_bits(&self, flags: MemoryFlags, direction: Direction) -> Cache {
        let target = self.target;
        let only_if = |condition: bool, bits: Cache| if condition { bits } else { Cache::empty() };
        let (is_volatile, is_load) = (flags.contains(MemoryFlags::VOLATILE), direction == Direction::Load);
        let no_allocation = only_if(target.is_rdna() && !target.dlc_bypasses_shared_cache(), Cache::DLC);
        if target.has_cache_scopes() {
            let last_use = only_if(is_load && flags.contains(MemoryFlags::LAST_USE), Cache::TH_NT | Cache::TH_HT);
            last_use
                | only_if(flags.contains(MemoryFlags::NONTEMPORAL), Cache::TH_NT)
                | only_if(is_volatile, Cache::SCOPE_SYS)
        } else if is_volatile {
            self.coherence_bits(Scope::System, direction) | no_allocation
        } else if !flags.contains(MemoryFlags::NONTEMPORAL) {
            Cache::empty()
        } else if target.is_cdna3() {
            Cache::NT
        } else {
            Cache::SLC | only_if(!is_load || !target.is_rdna(), Cache::GLC) | no_allocation
        }
    }

    fn release(&mut self, synchronization: Synchronization) {
        let Synchronization { scope, ordered, .. } = synchronization;
        if synchronization.orders_global()
            && (scope == Scope::System || (scope == Scope::Agent && self.target.is_cdna3()))
        {
            let bits = self.coherence_bits(scope, Direction::Store);
            self.control_cache(&[Op::buffer_wbl2, Op::global_wb], bits);
        }
        self.await_accesses(synchronization, BOTH, true);
        // A load into LDS counts as a vector memory load, for which a work-group otherwise need not wait.
        if scope == Scope::Workgroup
            && ordered.contains(Memories::LDS)
            && self.plan.traits.contains(Traits::LOADS_TO_LDS)
        {
            self.wait_for(&[Counter::Load]);
        }
    }

    fn await_accesses(&mut self, synchronization: Synchronization, vector_counters: &[Counter], is_releasing: bool) {
        let Synchronization { scope, ordered, across_memories } = synchronization;
        let may_overtake =
            self.spans_caches(scope) || (scope == Scope::Workgroup && is_releasing && self.target.is_rdna());
        let mut counters = SmallVec::<[Counter; 3]>::new();
        if may_overtake && ordered.intersects(Memories::GLOBAL | Memories::SCRATCH) {
            counters.extend_from_slice(vector_counters);
        }
        if scope >= Scope::Workgroup && across_memories && ordered.contains(Memories::LDS) {
            counters.push(Counter::Lds);
        }
        self.wait_for(&counters);
    }

    pub(super) fn wait_for(&mut self, counters: &[Counter]) {
        let own = |&counter: &Counter| {
            if counter == Counter::Store && !self.target.has_store_counter() { Counter::Load } else { counter }
        };
        let counters: SmallVec<[Counter; 3]> = counters.iter().map(own).collect();
        Wait::zero(self.target, &counters)
            .for_each_inst(self.target, |wait| self.push(Inst::from(wait).marked(Marks::SOFT_WAIT | Marks::ORDERED)));
    }

    fn invalidate_caches(&mut self, synchronization: Synchronization) {
        let scope = synchronization.scope;
        if !synchronization.orders_global() || !self.spans_caches(scope) {
            return;
        }
        if scope == Scope::System {
            self.control_cache(&[Op::buffer_invl2], Cache::empty());
        }
        if scope >= Scope::Agent {
            self.control_cache(&[Op::buffer_gl1_inv], Cache::empty());
        }
        self.control_cache(&[Op::buffer_wbinvl1_vol, Op::buffer_gl0_inv], Cache::empty());
        self.control_cache(&[Op::buffer_inv, Op::global_inv], self.coherence_bits(scope, Direction::Store));
    }

    /// Emits whichever of `ops` the GPU has.
    fn control_cache(&mut self, ops: &[Op], cache: Cache) {
        if let Some(&op) = ops.iter().find(|&&op| self.target.has(op)) {
            self.push(Policy { cache, marks: Marks::ORDERED, ..Policy::default() }.apply(Inst::new(op, &[], &[])));
        }
    }
}
