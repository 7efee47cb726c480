"""Write OUT/GPU/NAME/{kernel.cl,kernel.ll,TEST.json} for piglit's OpenCL program tests."""

import argparse
import json
import os
import re
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from ..llvm import Gpu
from ..packages import Packages
from ..process import staged
from . import launch, program_test, suite
from .program_test import Unsupported
from .toolchain import Toolchain

_NEEDS_RUNTIME = re.compile(r"\b(image\dd\w*_t|sampler_t|printf)\b")
_LISTS = Path(__file__).parent


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--opt", type=int, choices=[0, 2], default=2, help="clang's -O level (default: 2)")
    parser.add_argument("--sample", type=int, help="only this many files, evenly spread")


def build(out: Path, gpu: Gpu, arguments: argparse.Namespace) -> None:
    cases = suite.read_cases(_LISTS)
    count = min(arguments.sample or len(cases), len(cases))
    cases = [cases[index * len(cases) // count] for index in range(count)]
    package = Packages.beside(out).debian("piglit", "0~git20220119-124bca3c9-1", only="*/piglit/*tests/cl/*")
    (piglit,) = package.glob("usr/lib/*/piglit")
    with staged(out / gpu.name) as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        toolchain = Toolchain(gpu, arguments.opt, scratch=folder.parent)
        toolchain.prepare()
        launches = sum(pool.map(_Builder(piglit, suite.read_errata(_LISTS), toolchain, folder).build, cases))
    print(f"conformance/{gpu.name}: {launches} launches", file=sys.stderr)


@dataclass(frozen=True)
class _Builder:
    piglit: Path
    errata: list[suite.Erratum]
    toolchain: Toolchain
    out: Path

    def build(self, case: suite.Case) -> int:
        """Make the case's folder and count its launches; a case with none leaves no folder."""
        directory = self.out / case.name
        directory.mkdir()
        try:
            self._fill(directory, case)
        except Unsupported as reason:
            print(f"  skipped {case.name}: {reason}", file=sys.stderr)
        launches = len(list(directory.glob("*.json")))
        if not launches:
            shutil.rmtree(directory)
        return launches

    def _fill(self, directory: Path, case: suite.Case) -> None:
        suite.reject_if_skipped(self.errata, case.name)
        program = program_test.read(self.piglit / case.path)
        if feature := _NEEDS_RUNTIME.search(program.source):
            raise Unsupported(f"uses {feature[0]}")

        (directory / "kernel.cl").write_text(program.source, encoding="utf-8")
        signatures = self.toolchain.signatures(self.toolchain.compile(directory, program.options + case.options))
        for test_name, test in program.tests.items():
            name = f"{case.name}/{test_name}"
            try:
                suite.reject_if_skipped(self.errata, name)
                converted = launch.convert(test, program.source, signatures)
            except Unsupported as reason:
                print(f"  skipped {name}: {reason}", file=sys.stderr)
                continue
            suite.amend(self.errata, name, converted)
            text = json.dumps(converted, separators=(",", ":"), allow_nan=False)
            (directory / f"{test_name}.json").write_text(text + "\n", encoding="utf-8")
