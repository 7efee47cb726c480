"""One module per origin. Each pins its packages and exports a `Set`."""

from . import (
    builtins,
    clblast,
    darktable,
    hashcat,
    ockl,
    pyopencl,
    sasmodels,
    silx,
    tinygrad,
    triton,
)

ALL = (
    builtins.LIBCLC,
    builtins.OCML,
    clblast.SET,
    darktable.SET,
    hashcat.SET,
    ockl.SET,
    pyopencl.SET,
    sasmodels.SET,
    silx.PYFAI,
    silx.SILX,
    tinygrad.OPTIMIZED,
    tinygrad.RAW,
    triton.SET,
    triton.NEWEST,
)
