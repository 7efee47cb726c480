"""darktable, a raw photo developer: those of its kernels that take no images."""

from ...llvm import Gpu
from ...packages import Packages
from ..model import Module, Set
from ..opencl import Program, compile_all, rocm_library


def generate(packages: Packages, gpu: Gpu) -> list[Module]:
    folder = packages.debian("darktable", "4.2.1-4") / "usr/share/darktable/kernels"
    options = ["-cl-fast-relaxed-math", "-DAMD=1", f"-I{folder}"]
    programs = [Program(file.stem, f'#include "{file.name}"\n', options) for file in sorted(folder.glob("*.cl"))]
    return compile_all(programs, gpu, rocm_library(packages))


SET = Set("darktable", generate)
