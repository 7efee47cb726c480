"""An AMDGPU compiler back end, emulator and checker that needs no LLVM.

Every function releases the GIL while it works, and may be called from many threads at once.
"""

from collections.abc import Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

from . import _native

# NumPy takes longer to import than most kernels take to compile, so only `run` imports it.
if TYPE_CHECKING:
    import numpy as np

__all__ = ["Error", "Lds", "check", "compile", "run"]
__version__ = _native.VERSION


class Error(Exception):
    """Refused input, or a kernel that the emulator stopped. `line` and `column` are of IR text, from 1."""

    def __init__(
        self,
        message: str,
        kind: Literal["usage", "input", "fault", "io"] = "input",
        line: int | None = None,
        column: int | None = None,
    ) -> None:
        super().__init__(message)
        self.kind, self.line, self.column = kind, line, column


class Lds(NamedTuple):
    """A kernel argument that points to this many bytes of LDS."""

    size: int


Argument: TypeAlias = "np.ndarray[Any, Any] | np.generic | bytes | Lds | None"


def compile(
    ir: str | bytes,
    gpu: str | None = None,
    *,
    emit: Literal["hsaco", "obj", "asm"] = "hsaco",
    features: str = "",
    link: Sequence[str | PathLike[str]] = (),
    device_libraries: str | PathLike[str] | None = None,
) -> bytes:
    """Compile LLVM IR, as text or bitcode. The options are those of `wavelane compile`."""
    return _native.compile(ir.encode() if isinstance(ir, str) else ir, gpu, features, emit, link, device_libraries)


def check(code_object: bytes) -> list[str]:
    """The ways in which a code object breaks the hardware's rules; none if it keeps them."""
    return _native.check(code_object)


def run(
    code_object: bytes,
    *arguments: Argument,
    grid: int | Sequence[int],
    workgroup: int | Sequence[int],
    kernel: str | None = None,
    dynamic_lds_bytes: int = 0,
) -> None:
    """Check a code object, then run a kernel of it on the emulator. Sizes are in work-items.

    An array is a buffer in C order, and receives what the kernel writes to it. A NumPy scalar or `bytes` is passed
    by value, and `None` is a null pointer. Each array is copied, so the kernel does not see two of them overlap.
    """
    import numpy as np

    def convert(position: int, argument: object) -> int | tuple[bytes, bool] | None:
        match argument:
            case None:
                return None
            case Lds(size):
                return size
            case bytes():
                return argument, False
            case np.ndarray() | np.generic() if argument.dtype.isnative and not argument.dtype.hasobject:
                return argument.tobytes(), isinstance(argument, np.ndarray)
        wanted = "an array in native byte order, a NumPy scalar such as np.int32(1), bytes, Lds or None"
        raise TypeError(f"argument {position} is of type {type(argument).__name__}, not {wanted}")

    def dimensions(sizes: int | Sequence[int]) -> list[int]:
        return list(np.ravel(sizes))

    converted = [convert(position, argument) for position, argument in enumerate(arguments)]
    results = _native.run(code_object, kernel, (dimensions(grid), dimensions(workgroup)), converted, dynamic_lds_bytes)
    arrays = [
        (array, before) for array, before in zip(arguments, converted, strict=True) if isinstance(array, np.ndarray)
    ]
    for (array, before), after in zip(arrays, results, strict=True):
        # An input that the kernel left alone may be read-only, or overlap an output.
        if before != (after, True):
            array[...] = np.frombuffer(after, array.dtype).reshape(array.shape)
