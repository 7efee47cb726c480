//! The registers that a function names, with those of the functions that it calls.

use crate::Site;
use crate::function::Function;
use wavelane_isa::code_object::CodeObject;
use wavelane_isa::hazards::{Slots, Span, exposed_shift_count};
use wavelane_isa::{Reg, Target};

/// How many registers of one file must exist, and an instruction that needs them all.
#[derive(Clone, Default)]
pub(crate) struct Demand {
    pub count: u32,
    pub site: Option<Site>,
}

#[derive(Clone, Default)]
pub(crate) struct Usage {
    pub sgprs: Demand,
    pub vgprs: Demand,
    pub agprs: Demand,
    pub uses_vcc: bool,
    pub uses_flat_scratch: bool,
    callees: Vec<u64>,
}

impl Usage {
    pub fn of(function: &Function) -> Usage {
        let mut usage = Usage { callees: function.callees.clone(), ..Usage::default() };
        // By file: the count, and the instruction.
        let mut highest = [(0, 0); 3];
        for index in function.reachable() {
            let beside_count = exposed_shift_count(&function.insts[index], function.target)
                .filter(|count| u32::from(count.number()) + 1 < Target::ADDRESSABLE_VGPRS)
                .map(|count| Span { start: count.0, end: count.0 + 2 });
            for span in function.footprints[index].in_slots(Slots::all()).map(|access| access.span).chain(beside_count)
            {
                let first = Reg(span.start);
                usage.uses_vcc |= span.overlaps(Span::VCC);
                usage.uses_flat_scratch |= first == Reg::FLAT_SCRATCH_LO || first == Reg::FLAT_SCRATCH_HI;
                let (file, count) = (usize::from(span.start / 256), first.number() + span.end - span.start);
                if (first.is_sgpr() || first.is_vector()) && file < highest.len() && count > highest[file].0 {
                    highest[file] = (count, index);
                }
            }
        }
        [usage.sgprs, usage.vgprs, usage.agprs] = highest
            .map(|(count, index)| Demand { count: count.into(), site: (count > 0).then(|| function.site(index)) });
        usage
    }

    /// Returns whether that changed anything.
    fn include(&mut self, callee: &Usage) -> bool {
        let mut grew = (callee.uses_vcc && !self.uses_vcc) || (callee.uses_flat_scratch && !self.uses_flat_scratch);
        self.uses_vcc |= callee.uses_vcc;
        self.uses_flat_scratch |= callee.uses_flat_scratch;
        for (ours, theirs) in
            [(&mut self.sgprs, &callee.sgprs), (&mut self.vgprs, &callee.vgprs), (&mut self.agprs, &callee.agprs)]
        {
            if theirs.count > ours.count {
                *ours = theirs.clone();
                grew = true;
            }
        }
        grew
    }
}

/// `usages` has one entry for each function of `object`. Calls through pointers are not seen.
pub(crate) fn add_callees(object: &CodeObject, usages: &mut [Usage]) {
    let mut callers = vec![Vec::new(); usages.len()];
    for (caller, usage) in usages.iter_mut().enumerate() {
        for address in std::mem::take(&mut usage.callees) {
            if let Ok(callee) = object.functions.binary_search_by_key(&address, |function| function.address) {
                callers[callee].push(caller);
            }
        }
    }
    let mut changed: Vec<usize> = (0..usages.len()).collect();
    while let Some(callee) = changed.pop() {
        for &caller in &callers[callee] {
            if usages.get_disjoint_mut([caller, callee]).is_ok_and(|[caller, callee]| caller.include(callee)) {
                changed.push(caller);
            }
        }
    }
}
