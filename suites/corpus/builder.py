"""Write OUT/SET/GPU/NAME.ll: optimized IR of real applications and libraries."""

import argparse
import re
import sys
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from ..llvm import Gpu
from ..packages import Packages
from ..process import BuildError, staged
from .model import Module
from .sets import ALL

_SETS = {each.name: each for each in ALL}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--set", required=True, choices=_SETS)


def build(out: Path, gpu: Gpu, arguments: argparse.Namespace) -> None:
    """A set whose producer does not support the GPU gets an empty folder."""
    chosen = _SETS[arguments.set]
    modules: Sequence[Module] = []
    if not any(fnmatchcase(gpu.name, pattern) for pattern in chosen.unsupported):
        modules = chosen.generate(Packages.beside(out), gpu)
        _check(modules)
    with staged(out / chosen.name / gpu.name) as folder:
        for module in modules:
            (folder / f"{module.name}.ll").write_text(module.ir, encoding="utf-8")
    print(f"{chosen.name}/{gpu.name}: {len(modules)} files", file=sys.stderr)


def _check(modules: Sequence[Module]) -> None:
    if not modules or len({module.name for module in modules}) != len(modules):
        raise BuildError("the set is empty or repeats a name")
    for module in modules:
        undefined = re.findall(r"^declare [^@]*@(?!llvm\.)([^(]+)", module.ir, re.M)
        if undefined:
            raise BuildError(f"{module.name} has undefined functions: {', '.join(undefined)}")
