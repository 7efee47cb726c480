"""The types that the builder and the sets share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..llvm import Gpu
from ..packages import Packages


@dataclass(frozen=True)
class Module:
    """One output file: its name without extension, and its LLVM IR text."""

    name: str
    ir: str


@dataclass(frozen=True)
class Set:
    """A family of modules with one origin, and patterns for the GPUs that its producer does not support."""

    name: str
    generate: Callable[[Packages, Gpu], Sequence[Module]]
    unsupported: tuple[str, ...] = ()
