"""Triton's AMD back end, on the kernels of scripts/triton_kernels.py."""

from ...llvm import Gpu
from ...packages import Packages
from ..model import Module, Set
from ..python import SCRIPTS, run_script

# Triton also derives the wave size from the processor, whatever it is asked for.
_UNSUPPORTED = ("gfx80*", "gfx900", "gfx906", "*-wave64")


def _render(packages: Packages, gpu: Gpu, version: str) -> dict[str, str]:
    triton = packages.pypi("triton", version)
    wave_size = "64" if gpu.processor.startswith("gfx9") else "32"
    texts = run_script("triton_kernels.py", [gpu.processor, wave_size], [triton])
    # The line tables name source folders, which differ between machines.
    return {name: ir.replace(str(triton), ".").replace(str(SCRIPTS), ".") for name, ir in texts.items()}


def _readable_by_llc(packages: Packages, gpu: Gpu) -> list[Module]:
    # 3.6 is built on LLVM 22. Newer releases print IR that LLVM 22 may not read.
    return [Module(name, gpu.record_in(ir)) for name, ir in _render(packages, gpu, "3.6.0").items()]


def _newest(packages: Packages, gpu: Gpu) -> list[Module]:
    return [Module(name, ir) for name, ir in _render(packages, gpu, "3.9.0").items()]


SET = Set("triton", _readable_by_llc, _UNSUPPORTED)
NEWEST = Set("triton-3.9", _newest, _UNSUPPORTED)
