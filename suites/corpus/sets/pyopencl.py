"""PyOpenCL's headers: special functions in double precision, and Random123 generators."""

from ...llvm import Gpu
from ...packages import Packages
from ..model import Module, Set
from ..opencl import Program, compile_all, rocm_library

_SPECIAL = """
#define PYOPENCL_DEFINE_CDOUBLE
#include <pyopencl-complex.h>
#include <pyopencl-{header}.cl>
kernel void {name}(global cdouble_t *out, global const cdouble_t *in, int order, uint count) {{
  for (size_t i = get_global_id(0); i < count; i += get_global_size(0)) {{
    cdouble_t z = in[i], a = z, b = z;
    {statement};
    out[2 * i] = a;
    out[2 * i + 1] = b;
  }}
}}
"""
_FUNCTIONS = {
    "airy": ("airy", "airy(z.real, &a.real, &a.imag, &b.real, &b.imag)"),
    "bessel_j0": ("bessel-j", "a.real = bessel_j0(z.real)"),
    "bessel_jv": ("bessel-j", "a.real = bessel_jv(z.imag, z.real)"),
    "bessel_yn": ("bessel-y", "a.real = bessel_yn(order, z.real)"),
    "bessel_j_complex": ("bessel-j-complex", "bessel_j_complex(order, z, &a, &b)"),
    "hankel": ("hankel-complex", "hankel_01_complex(z, &a, &b, order)"),
}

# Rejection sampling: each work-item draws until its point falls inside the unit circle.
_RANDOM = """
#include <pyopencl-random123/{family}.cl>
kernel void sample_disc(global float2 *out, uint seed) {{
  {generator}_key_t key = {{{{seed}}}};
  {generator}_ctr_t counter = {{{{0, get_global_id(0)}}}};
  float2 point;
  do {{
    {generator}_ctr_t bits = {generator}(counter, key);
    point = (float2)((int)bits.v[0], (int)bits.v[1]) * 0x1p-31f;
    counter.v[0]++;
  }} while (dot(point, point) >= 1.0f);
  out[get_global_id(0)] = point;
}}
"""


def generate(packages: Packages, gpu: Gpu) -> list[Module]:
    options = [f"-I{packages.pypi('pyopencl', '2026.1.4')}/pyopencl/cl"]
    sources = {
        name: _SPECIAL.format(name=f"eval_{name}", header=header, statement=statement)
        for name, (header, statement) in _FUNCTIONS.items()
    }
    for family, shape in [("philox", "4x32"), ("threefry", "4x32"), ("threefry", "4x64")]:
        sources[family + shape] = _RANDOM.format(family=family, generator=family + shape)
    programs = [Program(name, source, options) for name, source in sources.items()]
    return compile_all(programs, gpu, rocm_library(packages))


SET = Set("pyopencl", generate)
