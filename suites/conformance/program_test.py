"""Reading the format of piglit's cl-program-tester (see tests/cl/doc_program.cl there)."""

import re
import shlex
from dataclasses import dataclass, field
from itertools import cycle
from pathlib import Path

from .scalars import BY_OPENCL_NAME, Number, Scalar

MAX_ELEMENTS = 1 << 20

_ARGUMENT = re.compile(
    r"(?P<index>\d+) (?P<buffer>buffer )?(?P<type>[a-z]+)(?P<width>\d*)(?: ?\[(?P<length>\d+)\])?"
    r" (?P<repeat>repeat )?(?P<data>.+?)(?: tolerance (?P<tolerance>\S+)(?P<ulp> ulp)?)?"
)


class Unsupported(Exception):
    """A file or test cannot become a case; the message says why."""


@dataclass
class Test:
    """A [test] section, with the [config] section's settings as defaults."""

    settings: dict[str, str]
    inputs: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Program:
    source: str
    options: list[str]
    """Options for the OpenCL compiler, -cl-std included."""
    tests: dict[str, Test]
    """By a name that is unique and safe as a file name."""


@dataclass(frozen=True)
class Argument:
    """An arg_in or arg_out line."""

    index: int
    scalar: Scalar
    is_buffer: bool
    count: int
    """Scalars in memory: a 3-vector takes four."""
    elements: list[Number | None] | None
    """None for NULL; an element is None where it pads a 3-vector."""
    ulp: int | None
    tolerance: Number | None

    @property
    def size(self) -> int:
        return self.count * self.scalar.size


def read(path: Path) -> Program:
    """Read a .cl file with a comment header, or a .program_test file and its source."""
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".program_test":
        config, tests = _sections(text)
        source = (path.parent / config["program_source_file"]).read_text(encoding="utf-8")
    else:
        config, tests = _sections(text[text.index("/*!") + 3 : text.index("!*/")])
        source = text
    standard = "CL2.0" if int(config.get("clc_version_min", "10")) >= 20 else "CL1.2"
    options = [f"-cl-std={standard}", *shlex.split(config.get("build_options", ""))]
    return Program(source, options, {_name(n, test): test for n, test in enumerate(tests, 1)})


def parse_argument(line: str) -> Argument:
    match = _ARGUMENT.fullmatch(line)
    if not match or match["type"] not in BY_OPENCL_NAME or match["data"] == "random":
        raise Unsupported(f"cannot convert the argument '{line[:60]}'")
    scalar = BY_OPENCL_NAME[match["type"]]
    width, length = int(match["width"] or 1), int(match["length"] or 1)
    stride = 4 if width == 3 else width
    count = length * stride
    if count > MAX_ELEMENTS:
        raise Unsupported(f"a buffer has {count} elements")

    elements = None
    if match["data"].upper() != "NULL":
        values = [scalar.parse(literal) for literal in match["data"].split()]
        if not match["repeat"] and len(values) != length * width:
            raise Unsupported(f"{len(values)} values given for {length * width} elements")
        stream = cycle(values)
        elements = [next(stream) if i % stride < width else None for i in range(count)]

    limit = match["tolerance"]
    return Argument(
        index=int(match["index"]),
        scalar=scalar,
        is_buffer=bool(match["buffer"]),
        count=count,
        elements=elements,
        ulp=int(limit) if match["ulp"] else None,
        tolerance=(float if scalar.is_float else int)(limit) if limit and not match["ulp"] else None,
    )


def _sections(header: str) -> tuple[dict[str, str], list[Test]]:
    joined = re.sub(r"\\[ \t]*\n", " ", re.sub(r"#.*", "", header))
    config: dict[str, str] = {}
    tests: list[Test] = []
    for line in (" ".join(raw.split()) for raw in joined.splitlines()):
        key, colon, value = (part.strip() for part in line.partition(":"))
        if line in ("", "[config]"):
            continue
        if line == "[test]":
            tests.append(Test({k: v for k, v in config.items() if k != "name"}))
        elif not colon:
            raise Unsupported(f"cannot read the header line '{line[:60]}'")
        elif key == "arg_in":
            tests[-1].inputs.append(value)
        elif key == "arg_out":
            tests[-1].outputs.append(value)
        else:
            (tests[-1].settings if tests else config)[key] = value
    return config, tests


def _name(number: int, test: Test) -> str:
    title = test.settings.get("name") or test.settings["kernel_name"]
    words = re.findall(r"[a-z0-9_]+", title.lower())
    return "-".join([f"{number:03}", *words])[:64].rstrip("-")
