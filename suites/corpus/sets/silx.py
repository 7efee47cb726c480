"""silx and pyFAI, X-ray data reduction: sorts, histograms, tomography and peak finding."""

import re
from collections.abc import Mapping
from pathlib import Path

from ...llvm import Gpu
from ...packages import Packages
from ..model import Module, Set
from ..opencl import Program, compile_all, defines, rocm_library

_SITE = "usr/lib/python3/dist-packages"
_SIZES = defines(NIMAGE=2048 * 2048, WORKGROUP_SIZE=256)

# Output name: the files that the host program concatenates.
_SILX = {
    "median_filter": "preprocess bitonic medfilt",
    "image": "image/cast image/map image/max_min image/histogram",
    "convolution": "convolution",
    "backprojection": "backproj array_utils",
    "projection": "proj array_utils",
    "linalg": "linalg",
    "byte_offset": "codec/byte_offset",
}
_SILX_OPTIONS = defines(NB_COLOR=3, USED_CONV_MODE=0, DONT_USE_TEXTURES=1)
_PYFAI = {
    "integrate_csr": "doubleword preprocess memset ocl_azim_CSR",
    "integrate_lut": "doubleword preprocess memset ocl_azim_LUT",
    "histogram": "deactivate_atomic64 doubleword preprocess ocl_histo",
    "separate": "doubleword bitonic separate sigma_clip",
    "peak_picker": "simple_peak_picker",
    "peakfinder8": "doubleword preprocess memset ocl_azim_CSR peak_finder peakfinder8",
    "pixel_split": "ocl_hist_pixelsplit",
}
_PYFAI_OPTIONS = defines(NBINS=1000, BINS=1000, NLUT=64, ON_CPU=0, EPS="1e-7f")


def _silx_folder(packages: Packages) -> Path:
    return packages.debian("python3-silx", "1.1.0+dfsg-5") / _SITE / "silx/resources/opencl"


def _programs(table: Mapping[str, str], folders: list[Path], options: list[str]) -> list[Program]:
    def read(stem: str) -> str:
        """Like the packages' own loader, which drops the #include lines meant for editors."""
        file = next(path for folder in folders if (path := folder / f"{stem}.cl").is_file())
        return re.sub(r"^#include .*", "", file.read_text(encoding="utf-8"), flags=re.M)

    return [Program(name, "\n".join(map(read, stems.split())), [*_SIZES, *options]) for name, stems in table.items()]


def _silx(packages: Packages, gpu: Gpu) -> list[Module]:
    programs = _programs(_SILX, [_silx_folder(packages)], _SILX_OPTIONS)
    return compile_all(programs, gpu, rocm_library(packages))


def _pyfai(packages: Packages, gpu: Gpu) -> list[Module]:
    folder = packages.debian("python3-pyfai", "0.21.3+dfsg1-4") / _SITE / "pyFAI/resources/openCL"
    programs = _programs(_PYFAI, [folder, _silx_folder(packages)], _PYFAI_OPTIONS)
    return compile_all(programs, gpu, rocm_library(packages))


SILX = Set("silx", _silx)
PYFAI = Set("pyfai", _pyfai)
