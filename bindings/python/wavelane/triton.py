"""Compiles Triton's LLVM IR for AMD GPUs with wavelane. Written for Triton 3.9."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from triton import knobs
from triton.backends.compiler import BaseBackend
from triton.compiler import CompiledKernel

import wavelane

Metadata = dict[str, Any]
Stages = dict[str, Callable[[str, Metadata], str | bytes]]

_KERNEL = re.compile(r"^define [^@]*amdgpu_kernel void @(\w+)", re.MULTILINE)
_CACHE_KEY = f"wavelane-{wavelane.__version__}"


def install() -> None:
    """Replace the `amdgcn` and `hsaco` stages of every kernel that is compiled from now on."""
    knobs.runtime.add_stages_inspection_hook = _hook


def _hook(backend: BaseBackend | None = None, stages: Stages | None = None, *_details: object) -> tuple[str, str]:
    """Triton calls this with no arguments for a cache key, and with a back end's stages to have them changed."""
    if backend is not None and stages is not None and "amdgcn" in stages:
        _replace_stages(stages, backend.target.arch)
    return _CACHE_KEY, _CACHE_KEY


def _replace_stages(stages: Stages, gpu: str) -> None:
    assemble = stages["hsaco"]
    ir_by_assembly: dict[str, str] = {}

    def make_assembly(ir: str, metadata: Metadata) -> str:
        (metadata["name"],) = _KERNEL.findall(ir)
        assembly = wavelane.compile(ir, gpu, emit="asm").decode()
        ir_by_assembly[assembly] = ir
        return assembly

    def make_code_object(assembly: str, metadata: Metadata) -> str | bytes:
        # Assembly that the user has put in place of ours goes to Triton's assembler.
        ir = ir_by_assembly.get(assembly)
        return assemble(assembly, metadata) if ir is None else wavelane.compile(ir, gpu)

    stages["amdgcn"], stages["hsaco"] = make_assembly, make_code_object


def emulate(kernel: CompiledKernel, programs: Sequence[int], *arguments: wavelane.Argument) -> None:
    """Run a kernel from `triton.compile` on the emulator, with this many programs along each axis.

    The arguments are those that are not `constexpr`, as `wavelane.run` takes them.
    """
    workgroup = [kernel.metadata.num_warps * kernel.metadata.warp_size, 1, 1][: len(programs)]
    scratch_pointers = (None, None)
    wavelane.run(
        kernel.asm["hsaco"],
        *arguments,
        *scratch_pointers,
        grid=list(np.multiply(programs, workgroup)),
        workgroup=workgroup,
        dynamic_lds_bytes=kernel.metadata.shared,
    )
