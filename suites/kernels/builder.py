"""Write OUT/GPU/NAME/{kernel.ll,launch.json} for each divergent/NAME.cl."""

import argparse
import json
import random
import struct
import subprocess
import tempfile
from pathlib import Path

from .. import llvm
from ..process import run, staged

_LANES = 256
_WORKGROUP = 64
_DATA_WORDS = 4096
_OPTIONS = ["-O2", "-ffp-contract=off", f"-DDATA_WORDS={_DATA_WORDS}u"]

_GPU_ENTRY = f"""
__attribute__((reqd_work_group_size({_WORKGROUP}, 1, 1)))
kernel void NAME(global const uint *restrict data, global uint *restrict out) {{
  uint id = __builtin_amdgcn_workgroup_id_x() * {_WORKGROUP} + __builtin_amdgcn_workitem_id_x();
  out[id] = work(data, id);
}}
"""
_CPU_PRELUDE = """
#include <stdbool.h>
#include <stdio.h>
#define global
typedef unsigned char uchar;
typedef unsigned uint;
typedef unsigned long ulong;
"""
_CPU_ENTRY = f"""
int main(void) {{
  static uint data[DATA_WORDS];
  if (fread(data, sizeof data, 1, stdin) != 1) return 1;
  for (uint id = 0; id < {_LANES}; id++) printf("%u\\n", work(data, id));
}}
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--clang", type=int, help="keep this clang's text and bitcode as they are")


def build(out: Path, gpu: llvm.Gpu, arguments: argparse.Namespace) -> None:
    with staged(out / gpu.name) as folder:
        for path in sorted(Path(__file__).with_name("divergent").glob("*.cl")):
            name, source = path.stem, path.read_text(encoding="utf-8")
            (folder / name).mkdir()
            _write_ir(folder / name, source, gpu, arguments.clang)
            (folder / name / "launch.json").write_text(json.dumps(_launch(name, source)), encoding="utf-8")


def _write_ir(case: Path, source: str, gpu: llvm.Gpu, clang: int | None) -> None:
    command = [*gpu.clang(clang or llvm.VERSION), *_OPTIONS, "-nogpulib", f"-DNAME={case.name}", "-xcl", "-"]
    ir = run([*command, "-S", "-o", "-"], stdin=source + _GPU_ENTRY)
    if clang:
        run([*command, "-c", "-o", case / "kernel.bc"], stdin=source + _GPU_ENTRY)
    else:
        ir = llvm.keep_only([case.name], ir)
    (case / "kernel.ll").write_text(ir, encoding="utf-8")


def _launch(name: str, source: str) -> dict[str, object]:
    generator = random.Random(name)
    data = [generator.getrandbits(32) for _ in range(_DATA_WORDS)]
    return {
        "kernel": name,
        "grid": [_LANES, 1, 1],
        "workgroup": [_WORKGROUP, 1, 1],
        "args": [
            {"type": "u32", "buffer": data},
            {"type": "u32", "count": _LANES, "expect": _run_on_cpu(source, data)},
        ],
    }


def _run_on_cpu(source: str, data: list[int]) -> list[int]:
    with tempfile.TemporaryDirectory() as folder:
        program = f"{folder}/reference"
        checks = ["-fsanitize=undefined", "-fsanitize-trap=undefined"]
        command = [llvm.tool("clang"), *_OPTIONS, *checks, "-xc", "-", "-o", program]
        run(command, stdin=_CPU_PRELUDE + source + _CPU_ENTRY)
        printed = subprocess.check_output(program, input=struct.pack(f"<{len(data)}I", *data))
    return [int(word) for word in printed.split()]
