"""OpenCL C to self-contained IR, and the kernel signatures that llc gives it."""

from dataclasses import dataclass
from pathlib import Path

from .. import llvm
from ..process import run
from . import signature


@dataclass(frozen=True)
class Toolchain:
    gpu: llvm.Gpu
    level: int
    scratch: Path

    def prepare(self) -> None:
        source = Path(__file__).with_name("work_item.cl")
        run([*self._clang(), "-nogpulib", "-cl-std=CL1.2", "-O2", "-c", source, "-o", self._work_item()])

    def compile(self, directory: Path, options: list[str]) -> Path:
        """Compile kernel.cl to kernel.ll in `directory`, with the builtins it calls."""
        command = [*self._clang(), *options, f"-O{self.level}", "-S", "-w"]
        # Some tests predate clang's making this an error.
        command += ["-Wno-incompatible-pointer-types"]
        command += ["-mllvm", "-amdgpu-internalize-symbols", *llvm.link_builtins(self._work_item(), llvm.LIBCLC)]
        run([*command, "kernel.cl", "-o", "kernel.ll"], cwd=directory)
        return directory / "kernel.ll"

    def signatures(self, ir: Path) -> dict[str, signature.Signature]:
        """Also checks that llc compiles `ir` with no undefined symbol."""
        unlinked = self.scratch / f"{ir.parent.name}.o"
        linked = self.scratch / f"{ir.parent.name}.hsaco"
        run([llvm.tool("llc"), f"-mcpu={self.gpu.processor}", "-filetype=obj", ir, "-o", unlinked])
        run([llvm.tool("ld.lld"), "-shared", "--no-undefined", unlinked, "-o", linked])
        return signature.parse(run([llvm.tool("llvm-readelf"), "--notes", linked]))

    def _clang(self) -> list[str]:
        return [*self.gpu.clang(), "-mcode-object-version=5"]

    def _work_item(self) -> Path:
        return self.scratch / "work_item.bc"
