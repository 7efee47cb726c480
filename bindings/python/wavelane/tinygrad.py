"""Compiles tinygrad's AMD kernels with wavelane, so that no LLVM is loaded. Written for tinygrad 0.14."""

import importlib
import sys
import time
from collections.abc import Callable, Sequence
from types import ModuleType

import numpy as np
from tinygrad.device import Allocator, Compiled, CompileError, Compiler, Program, TinyELF
from tinygrad.helpers import Target, amdgpu_disassemble
from tinygrad.renderer.llvmir import AMDLLVMRenderer
from tinygrad.runtime import ops_null

import wavelane

_LLVM_COMPILERS = "tinygrad.runtime.support.compiler_llvm"


def install(*, emulate: bool = False) -> None:
    """Replace the compiler behind `DEV=AMD:LLVM` and `DEV=NULL:AMDLLVM:<gpu>`. Call it before using a device.

    With `emulate`, the NULL device also holds data and runs its kernels on wavelane's emulator.
    """
    vars(sys.modules.setdefault(_LLVM_COMPILERS, _LazyModule(_LLVM_COMPILERS)))["AMDLLVMCompiler"] = WavelaneCompiler
    # tinygrad compiles in fresh processes too, which learn of the plug-in as they unpickle the renderer.
    AMDLLVMRenderer.__reduce__ = lambda renderer: (_restore_renderer, (renderer.target,))
    if emulate:
        ops_null.NullDevice.__init__ = _open_emulated_device


class _LazyModule(ModuleType):
    """Importing tinygrad's LLVM compilers loads LLVM, so this stands in until one of the others is asked for."""

    def __getattr__(self, name: str) -> object:
        if name.startswith("__"):
            raise AttributeError(name)
        if sys.modules[_LLVM_COMPILERS] is self:
            del sys.modules[_LLVM_COMPILERS]
            importlib.import_module(_LLVM_COMPILERS)
            install()
        return getattr(sys.modules[_LLVM_COMPILERS], name)


def _restore_renderer(target: Target) -> AMDLLVMRenderer:
    install()
    return AMDLLVMRenderer(target)


class WavelaneCompiler(Compiler):
    def __init__(self, arch: str) -> None:
        # Compiling takes no longer than a look-up in tinygrad's disk cache, so there is no cache key.
        super().__init__()
        self.arch = arch

    def __reduce__(self) -> tuple[Callable[[str], "WavelaneCompiler"], tuple[str]]:
        return WavelaneCompiler, (self.arch,)

    def compile(self, src: str) -> bytes:
        try:
            return wavelane.compile(src, self.arch, emit="obj", features="+cumode")
        except wavelane.Error as error:
            raise CompileError(str(error)) from error

    def disassemble(self, lib: bytes) -> None:
        amdgpu_disassemble(lib)


def _open_emulated_device(device: Compiled, name: str) -> None:
    Compiled.__init__(
        device, name, _HostAllocator(device, supports_transfer=False), [AMDLLVMRenderer], _EmulatedProgram
    )


class _HostAllocator(Allocator):
    def _alloc(self, size: int, options: object) -> memoryview:
        return memoryview(bytearray(size))

    def _copyin(self, dest: memoryview, src: memoryview) -> None:
        dest[:] = src.cast("B")

    def _copyout(self, dest: memoryview, src: memoryview) -> None:
        dest.cast("B")[:] = src

    def _offset(self, buf: memoryview, size: int, offset: int) -> memoryview:
        return buf[offset : offset + size]


class _EmulatedProgram(Program):
    def __init__(self, dev: Compiled, obj: TinyELF) -> None:
        self._code = obj.lib
        self._sizes = [dtype.itemsize for _, _, dtype, _ in obj.signature]

    def __call__(
        self,
        *bufs: memoryview,
        global_size: Sequence[int] = (1, 1, 1),
        local_size: Sequence[int] = (1, 1, 1),
        vals: Sequence[int] = (),
        **_options: object,
    ) -> float:
        buffers = [np.frombuffer(buffer, np.uint8) for buffer in bufs]
        sizes = self._sizes[len(bufs) :]
        values = [(value % 256**size).to_bytes(size, "little") for value, size in zip(vals, sizes, strict=True)]
        grid = [groups * size for groups, size in zip(global_size, local_size, strict=True)]
        start = time.perf_counter()
        wavelane.run(self._code, *buffers, *values, grid=grid, workgroup=local_size)
        return time.perf_counter() - start
