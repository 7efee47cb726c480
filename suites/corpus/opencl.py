"""OpenCL C to optimized IR: clang, the device library, internalize, default<O3>."""

import os
import re
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from ..llvm import Gpu, keep_only
from ..packages import Packages
from ..process import run
from .model import Module

_KERNEL = re.compile(r"^define .*amdgpu_kernel void @(\w+)\(.*!kernel_arg_base_type (!\d+)", re.M)
_METADATA = re.compile(r"^(!\d+) = (.*)$", re.M)
_IMAGE_TYPE = re.compile(r'"(image\w+_t|sampler_t)"')


@dataclass(frozen=True)
class Program:
    """What an application passes to clBuildProgram."""

    name: str
    source: str
    options: Sequence[str] = ()


def defines(**macros: object) -> list[str]:
    return [f"-D{name}={value}" for name, value in macros.items()]


def rocm_library(packages: Packages) -> list[str]:
    """Clang's options to link AMD's own device library (opencl.bc, ocml.bc, ockl.bc)."""
    root = packages.conda_forge("rocm-device-libs", "6.4.3")
    return [f"--rocm-device-lib-path={root}/lib/amdgcn/bitcode"]


def compile_all(programs: Iterable[Program], gpu: Gpu, library: Sequence[str]) -> list[Module]:
    """Compile `programs`, leaving out kernels that take images and programs with no others."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        modules = pool.map(lambda program: _compile(program, gpu, library), programs)
        return [module for module in modules if module is not None]


def _compile(program: Program, gpu: Gpu, library: Sequence[str]) -> Module | None:
    language = ["-x", "cl", "-cl-std=CL1.2", "-D__OPENCL_VERSION__=200", "-nostdlibinc"]
    unoptimized = ["-O3", "-Xclang", "-disable-llvm-passes", "-S", "-w"]
    command = [*gpu.clang(), *language, *unoptimized, *library, *program.options, "-", "-o", "-"]
    linked = run(command, stdin=program.source)
    kernels = _kernels_without_images(linked)
    if not kernels:
        return None
    return Module(program.name, keep_only(kernels, linked, "default<O3>"))


def _kernels_without_images(ir: str) -> list[str]:
    metadata = dict(_METADATA.findall(ir))
    return [name for name, types in _KERNEL.findall(ir) if not _IMAGE_TYPE.search(metadata[types])]
