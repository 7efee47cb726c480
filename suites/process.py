"""Running external programs, and making folders that appear whole or not at all."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path


class BuildError(Exception):
    """A failure to show to the user as a message, without a traceback."""


def run(
    command: Sequence[str | Path],
    *,
    stdin: str = "",
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
) -> str:
    """Run `command`, with `env` added to the environment, and return what it prints."""
    words = [str(word) for word in command]
    try:
        done = subprocess.run(
            words,
            input=stdin,
            cwd=cwd,
            env={**os.environ, **(env or {})},
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
    except FileNotFoundError:
        raise BuildError(f"{words[0]} is missing; docs/testing.md lists what the suites need") from None
    if done.returncode != 0:
        raise BuildError(f"{' '.join(words)}\nexited with {done.returncode}:\n{done.stderr[-3000:]}")
    return done.stdout


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """An empty folder, alone in its parent, that replaces `folder` if the block succeeds."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".staged", dir=folder.parent) as scratch:
        stage = Path(scratch) / "root"
        stage.mkdir()
        yield stage
        shutil.rmtree(folder, ignore_errors=True)
        stage.rename(folder)
