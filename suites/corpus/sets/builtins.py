"""One small kernel around each of OpenCL's branchy built-ins, from two device libraries."""

from collections.abc import Iterator

from ... import llvm
from ...llvm import Gpu
from ...packages import Packages
from ..model import Module, Set
from ..opencl import Program, compile_all, rocm_library

_UNARY = "sin tan sinpi asin acosh tanh expm1 log1p cbrt erf erfc tgamma lgamma".split()
_BINARY = "pow atan2 hypot fmod remainder nextafter".split()
_FLOAT = {
    **{name: f"{name}(x)" for name in _UNARY},
    **{name: f"{name}(x, y)" for name in _BINARY},
    "sincos": "sincos(x, &y) + y",
    "rootn": "rootn(x, n)",
    "remquo": "remquo(x, y, &n) + n",
    "div": "x / y",
}
_VECTOR = {"sin": "sin(x)", "normalize": "normalize(x)"}
_INTEGER = {"divrem": "x / y + y % x", "mad_sat": "mad_sat(x, y, x)"}
_TYPES = [
    ("f32", "float", _FLOAT),
    ("f64", "double", _FLOAT),
    ("v4f32", "float4", _VECTOR),
    ("i64", "long", _INTEGER),
    ("u64", "ulong", _INTEGER),
]

# Not get_global_id: libclc's reads the global offset from where Mesa puts it, not HSA.
_KERNEL = """
kernel void {name}(global {type} *out, global const {type} *xs, global const {type} *ys,
                   global const int *ns) {{
  size_t i = get_group_id(0) * get_local_size(0) + get_local_id(0);
  {type} x = xs[i], y = ys[i];
  int n = ns[i];
  out[i] = {expression};
}}
"""


def _programs() -> Iterator[Program]:
    for suffix, cl_type, expressions in _TYPES:
        for function, expression in expressions.items():
            name = f"{function}_{suffix}"
            yield Program(name, _KERNEL.format(name=name, type=cl_type, expression=expression))


def _with_libclc(_packages: Packages, gpu: Gpu) -> list[Module]:
    return compile_all(_programs(), gpu, llvm.link_builtins(llvm.LIBCLC))


def _with_ocml(packages: Packages, gpu: Gpu) -> list[Module]:
    return compile_all(_programs(), gpu, rocm_library(packages))


LIBCLC = Set("libclc", _with_libclc)
OCML = Set("ocml", _with_ocml)
