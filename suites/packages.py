"""Third-party packages, unpacked into a cache. Nothing is installed on the system."""

import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .process import run, staged


@dataclass(frozen=True)
class Packages:
    """Each method fetches one pinned package on first use and returns its root folder."""

    cache: Path

    @classmethod
    def beside(cls, out: Path) -> "Packages":
        """The packages that all suites in the same parent folder share."""
        return cls(out.with_name("packages"))

    def debian(self, name: str, version: str, only: str = "*") -> Path:
        """The files of the package that match `only`. Needs `apt-get update` to have been run."""

        def fetch(root: Path) -> None:
            run(["apt-get", "download", f"{name}={version}"], cwd=root.parent)
            (archive,) = root.parent.glob("*.deb")
            unpack = 'dpkg-deb --fsys-tarfile "$0" | tar -x --wildcards "$1"'
            run(["sh", "-c", unpack, archive, only], cwd=root)

        return self._cached(name, version, fetch)

    def pypi(self, name: str, version: str) -> Path:
        """The package alone, without its dependencies."""

        def fetch(root: Path) -> None:
            options = ["--no-deps", "--no-compile", "--no-cache-dir", "--only-binary=:all:"]
            pip = [sys.executable, "-m", "pip", "install", *options]
            run([*pip, "--target", root, f"{name}=={version}"])

        return self._cached(name, version, fetch)

    def conda_forge(self, name: str, version: str) -> Path:
        """The package alone, without its dependencies."""

        def fetch(root: Path) -> None:
            options = ["--yes", "--no-deps", "--always-copy", "--channel", "conda-forge"]
            folders = ["--root-prefix", str(root.parent / "mamba"), "--prefix", str(root)]
            root.rmdir()  # micromamba makes the folder itself
            run(["micromamba", "create", *options, *folders, f"{name}=={version}"])

        return self._cached(name, version, fetch)

    def _cached(self, name: str, version: str, fetch: Callable[[Path], None]) -> Path:
        root = self.cache / re.sub(r"[^\w.-]", "_", f"{name}-{version}")
        if not root.is_dir():
            print(f"  fetching {name} {version}", file=sys.stderr)
            with staged(root) as stage:
                fetch(stage)
        return root


def embedded_strings(binary: Path) -> list[str]:
    """The long C strings of `binary`: libraries often carry their OpenCL source that way."""
    chunks = re.findall(rb"[\t\n\r\x20-\xff]{500,}(?=\0)", binary.read_bytes())
    return [chunk.decode(errors="replace") for chunk in chunks]
