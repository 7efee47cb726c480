"""Triton's softmax, matmul and attention, compiled by wavelane and run on its emulator.

python triton_kernels.py gfx942
"""

import sys

import numpy as np
import triton
import triton.language as tl
from numpy.typing import NDArray
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

import wavelane.triton

wavelane.triton.install()

GPU = sys.argv[1] if len(sys.argv) > 1 else "gfx1100"
TARGET = GPUTarget("hip", GPU, 64 if GPU.startswith("gfx9") else 32)


@triton.jit
def softmax(out: tl.tensor, x: tl.tensor, WIDTH: tl.constexpr) -> None:
    column = tl.arange(0, triton.next_power_of_2(WIDTH))
    at = tl.program_id(0) * WIDTH + column
    row = tl.load(x + at, column < WIDTH, other=-float("inf"))
    exponentials = tl.exp(row - tl.max(row, 0))
    tl.store(out + at, exponentials / tl.sum(exponentials, 0), column < WIDTH)


@triton.jit
def matmul(out: tl.tensor, a: tl.tensor, b: tl.tensor, SIZE: tl.constexpr) -> None:
    tile = tl.arange(0, 32)
    row, column = (tl.program_id(0) * 32 + tile)[:, None], (tl.program_id(1) * 32 + tile)[None, :]
    total = tl.zeros((32, 32), tl.float32)
    for start in range(0, SIZE, 32):
        inner = start + tile
        total = tl.dot(tl.load(a + row * SIZE + inner[None, :]), tl.load(b + inner[:, None] * SIZE + column), total)
    tl.store(out + row * SIZE + column, total)


@triton.jit
def attention(out: tl.tensor, q: tl.tensor, k: tl.tensor, v: tl.tensor, LENGTH: tl.constexpr) -> None:
    tile = tl.arange(0, 32)[:, None] * 32 + tl.arange(0, 32)[None, :]
    queries = tl.load(q + tl.program_id(0) * 32 * 32 + tile)
    peak = tl.full((32,), -float("inf"), tl.float32)
    norm = tl.zeros((32,), tl.float32)
    total = tl.zeros((32, 32), tl.float32)
    for start in range(0, LENGTH * 32, 32 * 32):
        scores = tl.dot(queries, tl.trans(tl.load(k + start + tile)))
        new_peak = tl.maximum(peak, tl.max(scores, 1))
        exponentials, decay = tl.exp(scores - new_peak[:, None]), tl.exp(peak - new_peak)
        total = tl.dot(exponentials.to(tl.float16), tl.load(v + start + tile), total * decay[:, None])
        norm = norm * decay + tl.sum(exponentials, 1)
        peak = new_peak
    tl.store(out + tl.program_id(0) * 32 * 32 + tile, total / norm[:, None])


Floats = NDArray[np.floating]


def verify(kernel: triton.JITFunction, programs: list[int], inputs: list[Floats], size: int, expected: Floats) -> None:
    arrays = [np.zeros(expected.shape, np.float32), *inputs]
    types = [f"*fp{8 * array.itemsize}" for array in arrays] + ["constexpr"]
    source = ASTSource(kernel, dict(zip(kernel.arg_names, types, strict=True)), {kernel.arg_names[-1]: size})
    wavelane.triton.emulate(triton.compile(source, TARGET), programs, *arrays)
    np.testing.assert_allclose(arrays[0], expected, rtol=2e-3, atol=2e-3)
    print(f"{kernel.__name__} matches NumPy on {GPU}.")


def numpy_softmax(x: Floats) -> Floats:
    return np.asarray(np.exp(x) / np.exp(x).sum(1, keepdims=True))


random = np.random.default_rng(0)
x = random.normal(0, 3, (8, 300)).astype(np.float32)
verify(softmax, [8], [x], 300, numpy_softmax(x))
a, b = random.normal(0, 1, (2, 96, 96)).astype(np.float16)
verify(matmul, [3, 3], [a, b], 96, a.astype(np.float32) @ b)
q, k, v = random.normal(0, 0.5, (3, 96, 32)).astype(np.float16)
verify(attention, [3], [q, k, v], 96, numpy_softmax(q.astype(np.float32) @ k.T) @ v)
