"""Kernels around the cross-lane code of AMD's device library: scans, votes, malloc, printf."""

from ...llvm import Gpu
from ...packages import Packages
from ..model import Module, Set
from ..opencl import Program, compile_all, rocm_library

_KERNEL = """
ulong __ockl_dm_alloc(ulong);
void __ockl_dm_dealloc(ulong);
ulong __ockl_printf_begin(ulong);
ulong __ockl_printf_append_string_n(ulong, const char *, ulong, uint);
uint __ockl_activelane_u32(void);

kernel void {name}(global {type} *out, global const {type} *in, uint n) {{
  size_t i = get_global_id(0);
  {type} x = in[i];
  {statement};
}}
"""

# Output name: element type, statement. The last two are HIP's malloc and printf.
_CASES = {
    "sub_group_reduce_i32": ("int", "out[i] = sub_group_reduce_add(x)"),
    "sub_group_reduce_f64": ("double", "out[i] = sub_group_reduce_max(x)"),
    "sub_group_scan_f32": ("float", "out[i] = sub_group_scan_inclusive_add(x)"),
    "sub_group_scan_u64": ("ulong", "out[i] = sub_group_scan_exclusive_min(x)"),
    "sub_group_broadcast_i64": ("long", "out[i] = sub_group_broadcast(x, n)"),
    "sub_group_vote": ("int", "while (sub_group_any(x > 0)) x = x > 0 ? in[x] : x; out[i] = x"),
    "work_group_reduce_f32": ("float", "out[i] = work_group_reduce_add(x)"),
    "work_group_scan_i32": ("int", "out[i] = work_group_scan_exclusive_add(x)"),
    "work_group_vote": ("int", "out[i] = work_group_all(x > 0)"),
    "active_lane": ("int", "if (x > 0) out[__ockl_activelane_u32()] = x"),
    "device_malloc": ("ulong", "if (x & 1) out[i] = __ockl_dm_alloc(x); else __ockl_dm_dealloc(x)"),
    "host_printf": (
        "uint",
        "if (x) __ockl_printf_append_string_n(__ockl_printf_begin(0), (const char *)out, x, 1)",
    ),
}


def generate(packages: Packages, gpu: Gpu) -> list[Module]:
    programs = [
        Program(name, _KERNEL.format(name=name, type=cl_type, statement=body), ["-cl-std=CL2.0"])
        for name, (cl_type, body) in _CASES.items()
    ]
    return compile_all(programs, gpu, rocm_library(packages))


SET = Set("ockl", generate)
