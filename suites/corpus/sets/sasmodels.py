"""sasmodels, small-angle scattering: quadrature loops around special functions."""

from ...llvm import Gpu
from ...packages import Packages
from ..model import Module, Set
from ..opencl import Program, compile_all, rocm_library
from ..python import run_script

_MODELS = [
    "sphere_f32",
    "cylinder_f32",
    "core_multi_shell_f32",
    "capped_cylinder_f32",
    "flexible_cylinder_f32",
    "stacked_disks_f32",
    "fractal_f32",
    "superball_f32",
    "onion_f64",
    "pringle_f64",
    "pearl_necklace_f64",
    "polymer_micelle_f64",
    "hayter_msa_f64",
    "rpa_f64",
]


def generate(packages: Packages, gpu: Gpu) -> list[Module]:
    imports = [packages.pypi("sasmodels", "1.1.0"), packages.pypi("numpy", "2.2.6")]
    sources = run_script("sasmodels_sources.py", _MODELS, imports)
    programs = [Program(name, source, ["-DUSE_SINCOS"]) for name, source in sources.items()]
    return compile_all(programs, gpu, rocm_library(packages))


SET = Set("sasmodels", generate)
