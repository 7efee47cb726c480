"""hashcat: hashes and ciphers. Large, unrolled integer code."""

from ...llvm import Gpu
from ...packages import Packages
from ..model import Module, Set
from ..opencl import Program, compile_all, defines, rocm_library

# Output name: kernel file. a0 interprets rules, a1 combines words, a3 expands masks.
_FILES = {
    "markov": "markov_le",
    "rule_engine": "amp_a0",
    "md5_mask": "m00000_a3-optimized",
    "sha1_combine": "m00100_a1-optimized",
    "sha256_rules": "m01400_a0-pure",
    "sha512_mask": "m01700_a3-optimized",
    "sha3_mask": "m17400_a3-optimized",
    "descrypt": "m01500_a1-pure",
    "bcrypt": "m03200-pure",
    "md5crypt": "m00500-pure",
    "scrypt": "m08900-pure",
    "rc4_office": "m09700_a3-optimized",
    "aes_keepass": "m13400-pure",
    "pkzip_inflate": "m17200_a3-pure",
}

# What hashcat's host program defines for an AMD GPU under ROCm.
_DEVICE = defines(VENDOR_ID=1, DEVICE_TYPE=4, LOCAL_MEM_TYPE=1, VECT_SIZE=1, CUDA_ARCH=0, HAS_VPERM=1, HAS_VBFE=1)
_HASH = defines(DGST_R0=0, DGST_R1=1, DGST_R2=2, DGST_R3=3, DGST_ELEM=4, ATTACK_MODE=0)
_EXTRA = {
    "bcrypt": defines(FIXED_LOCAL_SIZE=16),
    "rc4_office": defines(FIXED_LOCAL_SIZE=64),
    "scrypt": defines(SCRYPT_N=16384, SCRYPT_R=8, SCRYPT_P=1, SCRYPT_TMTO=2, SCRYPT_TMP_ELEM=64),
}


def generate(packages: Packages, gpu: Gpu) -> list[Module]:
    folder = packages.debian("hashcat-data", "6.2.6+ds1-1") / "usr/share/hashcat/OpenCL"
    includes = ["-DKERNEL_STATIC", "-DXM2S(x)=#x", "-DM2S(x)=XM2S(x)", "-DINCLUDE_PATH=."]
    options = [f"-I{folder}", *includes, *_DEVICE, *_HASH]
    programs = [
        Program(name, f'#include "{file}.cl"\n', [*options, *_EXTRA.get(name, [])]) for name, file in _FILES.items()
    ]
    return compile_all(programs, gpu, rocm_library(packages))


SET = Set("hashcat", generate)
