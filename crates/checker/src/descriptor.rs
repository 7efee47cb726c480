//! Checks a kernel's descriptor against the hardware's limits, its code and its metadata.

use crate::usage::{Demand, Usage};
use crate::{Category, Finding};
use wavelane_isa::Target;
use wavelane_isa::code_object::{KernelDescriptor, KernelInfo, KernelMetadata, UserSgprs};

const ENTRY_ALIGNMENT: u64 = 256;
const DESCRIPTOR_ALIGNMENT: u64 = 64;

/// The byte that enables floating-point exceptions, and those of its bits, which [`KernelDescriptor`] leaves out.
const EXCEPTION_BITS: (usize, u8) = (55, 0x7f);

struct Checks<'a> {
    kernel: &'a KernelInfo,
    findings: &'a mut Vec<Finding>,
}

/// `usage` is that of the kernel's code with its callees.
pub(crate) fn check(kernel: &KernelInfo, usage: Option<&Usage>, findings: &mut Vec<Finding>) {
    let mut checks = Checks { kernel, findings };
    checks.placement_and_bits();
    checks.inputs();
    checks.memory();
    if let Some(usage) = usage {
        checks.registers(usage);
    }
    if let Some(metadata) = &kernel.metadata {
        checks.metadata(metadata);
    }
}

impl Checks<'_> {
    /// Returns the finding, if there is one.
    fn require(&mut self, holds: bool, problem: std::fmt::Arguments, remedy: &str) -> Option<&mut Finding> {
        if holds {
            return None;
        }
        let (function, problem, remedy) = (self.kernel.name.clone(), problem.to_string(), remedy.to_owned());
        self.findings.push(Finding {
            category: Category::Descriptor,
            function,
            problem,
            first: None,
            second: None,
            remedy,
        });
        self.findings.last_mut()
    }

    fn placement_and_bits(&mut self) {
        let KernelInfo { entry, descriptor_address: address, descriptor, descriptor_bytes: bytes, target, .. } =
            self.kernel;
        self.require(
            entry % ENTRY_ALIGNMENT == 0,
            format_args!("the code starts at {entry:#x}"),
            "align it to 256 bytes",
        );
        self.require(
            address % DESCRIPTOR_ALIGNMENT == 0,
            format_args!("the descriptor is at {address:#x}"),
            "align it to 64 bytes",
        );
        let mut known = descriptor.to_bytes(*target).unwrap_or(*bytes);
        known[EXCEPTION_BITS.0] |= EXCEPTION_BITS.1;
        let reserved =
            (0..KernelDescriptor::SIZE).map(|index| (index, bytes[index] & !known[index])).find(|&(_, bits)| bits != 0);
        if let Some((index, bits)) = reserved {
            self.require(false, format_args!("byte {index} has the reserved bits {bits:#04x}"), "clear them");
        }
    }

    fn inputs(&mut self) {
        let KernelInfo { descriptor, target, .. } = self.kernel;
        let (count, enabled) = (descriptor.user_sgpr_count, descriptor.user_sgprs.dwords() + descriptor.preload_dwords);
        self.require(
            count >= enabled,
            format_args!("{enabled} user SGPRs are enabled and {count} counted"),
            "raise the count",
        );
        let limit = Target::MAX_USER_SGPRS;
        self.require(u32::from(count) <= limit, format_args!("there are {count} user SGPRs"), "keep to 16");
        let initialized = descriptor.entry_state(*target).sgpr_count;
        self.require(
            !target.has_user_sgpr_init_bug() || u32::from(initialized) >= limit,
            format_args!("{} starts a wave wrongly with only {initialized} user and system SGPRs", target.name()),
            "pad the user SGPR count until there are 16",
        );
        let by_software = UserSgprs::SCRATCH_DESCRIPTOR | UserSgprs::FLAT_SCRATCH_INIT;
        self.require(
            !target.has_architected_scratch() || !descriptor.user_sgprs.intersects(by_software),
            format_args!("{} sets up scratch itself, yet its descriptor or base is requested", target.name()),
            "disable those user SGPRs",
        );
        self.require(
            descriptor.preload_dwords == 0 || target.has_kernarg_preload(),
            format_args!("{} cannot preload kernel arguments", target.name()),
            "load them in the code",
        );
        let dimension = descriptor.last_workitem_dimension;
        self.require(dimension <= 2, format_args!("the highest work-item dimension is {dimension}"), "give 0, 1 or 2");
    }

    fn memory(&mut self) {
        let KernelInfo { descriptor, target, .. } = self.kernel;
        let sizes = [
            ("LDS", descriptor.lds_bytes, target.max_lds_bytes()),
            ("scratch", descriptor.scratch_bytes, target.max_scratch_bytes()),
        ];
        for (what, bytes, limit) in sizes {
            self.require(
                bytes <= limit,
                format_args!("{bytes} bytes of {what} are above the limit of {limit}"),
                "use less",
            );
        }
        self.require(
            descriptor.enable_scratch || (descriptor.scratch_bytes == 0 && !descriptor.dynamic_stack),
            format_args!("the kernel has a stack, but scratch is not enabled"),
            "set bit 0 of rsrc2",
        );
    }

    fn registers(&mut self, usage: &Usage) {
        let KernelInfo { descriptor, target, .. } = self.kernel;
        let mut fits = |file: &str, demand: &Demand, granted: u32| {
            let problem = format_args!("the code needs {} {file}, and the descriptor gives it {granted}", demand.count);
            if let Some(finding) = self.require(demand.count <= granted, problem, "raise the descriptor's count") {
                finding.second = demand.site.clone();
            }
        };
        let vgprs = if target.has_agprs() { descriptor.accum_offset.min(descriptor.vgprs) } else { descriptor.vgprs };
        fits("VGPRs", &usage.vgprs, vgprs);
        fits("AGPRs", &usage.agprs, descriptor.vgprs - vgprs);
        let special = target.extra_sgprs(usage.uses_vcc, usage.uses_flat_scratch);
        fits("numbered SGPRs", &usage.sgprs, descriptor.sgprs.saturating_sub(special));
        self.require(
            !target.has_sgpr_init_bug() || descriptor.sgprs == Target::SGPRS_WITH_INIT_BUG,
            format_args!("{} starts a wave wrongly with {} SGPRs", target.name(), descriptor.sgprs),
            "declare exactly 96",
        );
    }

    fn metadata(&mut self, metadata: &KernelMetadata) {
        let KernelInfo { descriptor, target, .. } = self.kernel;
        let pairs = [
            ("LDS size", metadata.lds_bytes, descriptor.lds_bytes),
            ("scratch size", metadata.scratch_bytes, descriptor.scratch_bytes),
            ("wave size", metadata.wave_size, target.wave_size()),
        ];
        for (what, noted, described) in pairs {
            let problem = format_args!("the {what} is {described} in the descriptor and {noted} in the metadata");
            self.require(noted == described, problem, "make them agree");
        }
        let size = metadata
            .required_group_size
            .map_or(metadata.max_group_size, |sizes| sizes.into_iter().fold(1, u32::saturating_mul));
        self.require(
            target.occupancy_by_vgprs(descriptor.vgprs) >= target.min_waves_for_group(size),
            format_args!("a work-group of {size} does not fit with {} vector registers", descriptor.vgprs),
            "use fewer registers, or lower the largest work-group size",
        );
    }
}
