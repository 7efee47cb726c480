from collections.abc import Sequence
from os import PathLike

VERSION: str

def compile(
    ir: bytes,
    gpu: str | None,
    features: str,
    emit: str,
    link: Sequence[str | PathLike[str]],
    device_libraries: str | PathLike[str] | None,
) -> bytes: ...
def check(code_object: bytes) -> list[str]: ...
def run(
    code_object: bytes,
    kernel: str | None,
    sizes: tuple[Sequence[int], Sequence[int]],
    arguments: Sequence[int | tuple[bytes, bool] | None],
    dynamic_lds_bytes: int,
) -> list[bytes]: ...
def main(arguments: Sequence[str]) -> int: ...
