"""Running the scripts of scripts/ against packages from PyPI."""

import json
import os
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..process import run

SCRIPTS = Path(__file__).resolve().with_name("scripts")


def run_script(
    script: str,
    arguments: Sequence[str],
    imports: Sequence[Path],
    env: Mapping[str, str] | None = None,
) -> dict[str, str]:
    """Run a script that sees only `imports`, and return the {name: text} it prints as JSON."""
    with tempfile.TemporaryDirectory() as home:
        isolation = {
            "PYTHONPATH": os.pathsep.join(map(str, imports)),
            "PYTHONHASHSEED": "0",
            "HOME": home,
            "XDG_CACHE_HOME": home,
        }
        command = [sys.executable, "-B", "-S", str(SCRIPTS / script), *arguments]
        output = run(command, cwd=Path(home), env={**isolation, **(env or {})})
    texts: dict[str, str] = json.loads(output)
    return texts
