"""CLBlast, a tuned BLAS: the kernel sources inside its shared library."""

import re

from ...llvm import Gpu
from ...packages import Packages, embedded_strings
from ..model import Module, Set
from ..opencl import Program, compile_all, defines, rocm_library

_PRECISIONS = {"f16": 16, "f32": 32, "f64": 64, "c32": 3232}
_AMD = defines(USE_CL_MAD=1, USE_STAGGERED_INDICES=1)
_GEMM = defines(MWG=64, NWG=64, KWG=32, MDIMC=8, NDIMC=8, MDIMA=8, NDIMB=8, KWI=2, VWM=4, VWN=4, SA=1, SB=1)
_DIRECT = defines(WGD=32, MDIMCD=8, NDIMCD=8, MDIMAD=8, NDIMBD=8, KWID=2, VWMD=2, VWND=2)

# Output name: a function from each source string that it needs, precisions, options.
_ROUTINES = {
    "amax": (["Xamax"], ["f32"], ["-DROUTINE_AMAX"]),
    "axpy": (["Xaxpy"], ["f16", "f32"], ["-DVW=4"]),
    "dot": (["Xdot"], ["f32", "f64"], []),
    "nrm2": (["Xnrm2"], ["c32"], []),
    "gbmv": (["Xgemv"], ["f32"], ["-DROUTINE_GBMV"]),
    "hpmv": (["Xgemv"], ["c32"], ["-DROUTINE_HPMV"]),
    "trsv": (["trsv_forward"], ["f32", "f64"], ["-DROUTINE_TRSV"]),
    "her2": (["Xher2"], ["c32"], ["-DROUTINE_HER2"]),
    "invert": (["TripleMatMul16Part1Lower+InvertDiagonalBlock"], ["f32"], ["-DROUTINE_INVERT"]),
    "im2col": (["Xim2col"], ["f32"], []),
    "col2im": (["Xcol2im"], ["f32"], []),
    "gemm": (["GlobalToLocalA", "XgemmBody"], ["f16", "f32", "f64"], _GEMM),
    "gemm_direct": (["XgemmDirectNN"], ["f32"], _DIRECT),
}


def generate(packages: Packages, gpu: Gpu) -> list[Module]:
    root = packages.debian("libclblast1", "1.5.3-3")
    strings = sorted(embedded_strings(next(root.rglob("libclblast.so.1.*"))), key=len)
    common = next(text for text in strings if "#define PRECISION 32" in text)

    def defining(functions: str) -> str:
        patterns = [re.compile(rf"void {function}\(") for function in functions.split("+")]
        return next(text for text in strings if all(each.search(text) for each in patterns))

    programs = [
        Program(
            f"{name}_{precision}",
            "\n".join([common, *map(defining, parts)]),
            [*defines(PRECISION=_PRECISIONS[precision]), *_AMD, *options],
        )
        for name, (parts, precisions, options) in _ROUTINES.items()
        for precision in precisions
    ]
    return compile_all(programs, gpu, rocm_library(packages))


SET = Set("clblast", generate)
