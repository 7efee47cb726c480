"""Print {name: optimized IR} as JSON for the processor and the wave size that the arguments give."""

import json
import sys

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit
def vector_add(x: tl.tensor, y: tl.tensor, out: tl.tensor, n: tl.tensor, BLOCK: tl.constexpr) -> None:
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.load(x + i, i < n) + tl.load(y + i, i < n), i < n)


@triton.jit
def softmax(x: tl.tensor, out: tl.tensor, n: tl.tensor, BLOCK: tl.constexpr) -> None:
    column = tl.arange(0, BLOCK)
    i = tl.program_id(0) * n + column
    row = tl.load(x + i, column < n, other=-float("inf"))
    weights = tl.exp(row - tl.max(row, 0))
    tl.store(out + i, weights / tl.sum(weights, 0), column < n)


@triton.jit
def layernorm(
    x: tl.tensor, gain: tl.tensor, bias: tl.tensor, out: tl.tensor, n: tl.tensor, BLOCK: tl.constexpr
) -> None:
    column = tl.arange(0, BLOCK)
    inside = column < n
    i = tl.program_id(0) * n + column
    row = tl.load(x + i, inside, other=0.0).to(tl.float32)
    centered = tl.where(inside, row - tl.sum(row, 0) / n, 0.0)
    normal = centered * tl.rsqrt(tl.sum(centered * centered, 0) / n + 1e-5)
    tl.store(out + i, normal * tl.load(gain + column, inside) + tl.load(bias + column, inside), inside)


@triton.jit
def matmul(
    a: tl.tensor,
    b: tl.tensor,
    out: tl.tensor,
    m: tl.tensor,
    n: tl.tensor,
    k: tl.tensor,
    BLOCK: tl.constexpr,
    STEP: tl.constexpr,
) -> None:
    row = (tl.program_id(0) * BLOCK + tl.arange(0, BLOCK))[:, None]
    column = (tl.program_id(1) * BLOCK + tl.arange(0, BLOCK))[None, :]
    total = tl.zeros((BLOCK, BLOCK), tl.float32)
    for start in range(0, k, STEP):
        inner = start + tl.arange(0, STEP)
        left = tl.load(a + row * k + inner[None, :], (row < m) & (inner[None, :] < k), other=0.0)
        right = tl.load(b + inner[:, None] * n + column, (inner[:, None] < k) & (column < n), other=0.0)
        total = tl.dot(left, right, total)
    tl.store(out + row * n + column, total, (row < m) & (column < n))


@triton.jit
def flash_attention(
    q: tl.tensor,
    k: tl.tensor,
    v: tl.tensor,
    out: tl.tensor,
    scale: tl.tensor,
    length: tl.tensor,
    BLOCK: tl.constexpr,
    HEAD: tl.constexpr,
) -> None:
    row = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    head = tl.program_id(1) * length * HEAD + tl.arange(0, HEAD)[None, :]
    queries = tl.load(q + head + row[:, None] * HEAD)
    peak = tl.full((BLOCK,), -float("inf"), tl.float32)
    norm = tl.zeros((BLOCK,), tl.float32)
    total = tl.zeros((BLOCK, HEAD), tl.float32)
    for start in range(0, (tl.program_id(0) + 1) * BLOCK, BLOCK):
        column = start + tl.arange(0, BLOCK)
        scores = tl.dot(queries, tl.trans(tl.load(k + head + column[:, None] * HEAD))) * scale
        scores = tl.where(row[:, None] >= column[None, :], scores, -1e6)
        new_peak = tl.maximum(peak, tl.max(scores, 1))
        weights = tl.exp2(scores - new_peak[:, None])
        decay = tl.exp2(peak - new_peak)
        values = tl.load(v + head + column[:, None] * HEAD)
        total = tl.dot(weights.to(values.dtype), values, total * decay[:, None])
        norm = norm * decay + tl.sum(weights, 1)
        peak = new_peak
    tl.store(out + head + row[:, None] * HEAD, total / norm[:, None])


@triton.jit
def histogram(
    keys: tl.tensor,
    weights: tl.tensor,
    counts: tl.tensor,
    sums: tl.tensor,
    n: tl.tensor,
    BLOCK: tl.constexpr,
    BINS: tl.constexpr,
) -> None:
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    key = tl.load(keys + i, i < n, other=0)
    tl.atomic_add(counts + tl.arange(0, BINS), tl.histogram(key, BINS), sem="relaxed")
    tl.atomic_add(sums + key, tl.load(weights + i, i < n), i < n)


@triton.jit
def collatz(seeds: tl.tensor, out: tl.tensor, n: tl.tensor, BLOCK: tl.constexpr) -> None:
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    value = tl.load(seeds + i, i < n, other=1)
    steps = tl.zeros((BLOCK,), tl.int32)
    while tl.max(value, 0) > 1:
        running = value > 1
        value = tl.where(running, tl.where(value % 2 == 0, value // 2, 3 * value + 1), value)
        steps += running.to(tl.int32)
    tl.store(out + i, steps, i < n)


@triton.jit
def sort_scan(x: tl.tensor, out: tl.tensor, BLOCK: tl.constexpr) -> None:
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.cumsum(tl.sort(tl.load(x + i), descending=True), 0))


@triton.jit
def dropout(x: tl.tensor, out: tl.tensor, rate: tl.tensor, seed: tl.tensor, n: tl.tensor, BLOCK: tl.constexpr) -> None:
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    kept = tl.where(tl.rand(seed, i) > rate, tl.load(x + i, i < n) / (1 - rate), 0.0)
    tl.store(out + i, kept, i < n)


# Output name: kernel, types of its run-time arguments, values of its constant arguments.
VARIANTS = {
    "vector_add": (vector_add, "*fp32 *fp32 *fp32 i32", [1024]),
    "softmax": (softmax, "*fp32 *fp32 i32", [2048]),
    "layernorm": (layernorm, "*bf16 *bf16 *bf16 *bf16 i32", [4096]),
    "matmul_f16": (matmul, "*fp16 *fp16 *fp16 i32 i32 i32", [128, 32]),
    "matmul_f32": (matmul, "*fp32 *fp32 *fp32 i32 i32 i32", [64, 16]),
    "flash_attention": (flash_attention, "*fp16 *fp16 *fp16 *fp16 fp32 i32", [64, 64]),
    "histogram": (histogram, "*i32 *fp32 *i32 *fp32 i32", [1024, 64]),
    "collatz": (collatz, "*i64 *i32 i32", [512]),
    "sort_scan": (sort_scan, "*fp32 *fp32", [512]),
    "dropout": (dropout, "*fp16 *fp16 fp32 i32 i32", [1024]),
}


def compile_to_ir(kernel: triton.JITFunction, types: list[str], constants: list[int], target: GPUTarget) -> str:
    # The launcher specializes the same way for aligned tensors under 2 GiB and round sizes.
    aligned = [["tt.divisibility", 16]]
    attrs = {
        (index,): [*aligned, ["tt.pointer_range", 32]] if kind.startswith("*") else aligned
        for index, kind in enumerate(types)
        if kind != "fp32"
    }
    signature = dict(zip(kernel.arg_names, types + ["constexpr"] * len(constants), strict=True))
    constexprs = dict(zip(kernel.arg_names[len(types) :], constants, strict=True))
    return str(triton.compile(ASTSource(kernel, signature, constexprs, attrs), target).asm["llir"])


if __name__ == "__main__":
    modules = {
        name: compile_to_ir(kernel, types.split(), constants, GPUTarget("hip", sys.argv[1], int(sys.argv[2])))
        for name, (kernel, types, constants) in VARIANTS.items()
    }
    json.dump(modules, sys.stdout)
