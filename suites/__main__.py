"""Generate a suite's inputs. `cargo xtask` runs this for whatever its cache lacks."""

import argparse
import sys
from pathlib import Path

from .conformance import builder as conformance
from .corpus import builder as corpus
from .kernels import builder as kernels
from .llvm import Gpu
from .process import BuildError


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m suites", description=__doc__)
    suites = parser.add_subparsers(required=True)
    for name, builder in {"kernels": kernels, "conformance": conformance, "corpus": corpus}.items():
        suite = suites.add_parser(name, help=builder.__doc__)
        suite.add_argument("out", type=Path, metavar="OUT")
        suite.add_argument("--gpu", type=Gpu, required=True, help="such as gfx942 or gfx1100-wave64")
        builder.add_arguments(suite)
        suite.set_defaults(build=builder.build)
    arguments = parser.parse_args()
    try:
        arguments.build(arguments.out.resolve(), arguments.gpu, arguments)
    except (BuildError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
