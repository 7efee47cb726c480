"""Print {name: IR} as JSON, optimized unless the argument is `raw`. DEV=NULL:AMDLLVM:<gpu> selects the target."""

import ctypes
import json
import sys
from collections.abc import Callable

from tinygrad import Context, Device, Tensor, dtypes, nn
from tinygrad.dtype import DType
from tinygrad.runtime.autogen import llvm
from tinygrad.runtime.support.compiler_llvm import cerr, expect

MATRIX_CORE_GPUS = ("gfx942", "gfx950", "gfx1100", "gfx1200")


def t(*shape: int, dtype: DType = dtypes.float) -> Tensor:
    return Tensor.empty(*shape, dtype=dtype)


def f16(*shape: int) -> Tensor:
    return t(*shape, dtype=dtypes.half)


def bf16(*shape: int) -> Tensor:
    return t(*shape, dtype=dtypes.bfloat16)


def i32(*shape: int) -> Tensor:
    return t(*shape, dtype=dtypes.int)


def without_matrix_cores() -> Tensor:
    with Context(TC=0):
        return (f16(512, 1024) @ f16(1024, 512)).realize()


def conv_weight_gradient() -> Tensor:
    weight = t(32, 16, 3, 3)
    loss = (t(16, 16, 28, 28).conv2d(weight, padding=1) * t(16, 32, 28, 28)).sum()
    return loss.gradient(weight)[0]


def adam_update() -> Tensor:
    weight, grad, m, v = (t(1024, 1024) for _ in range(4))
    return weight - 1e-3 * m.lerp(grad, 0.1) / (v.lerp(grad.square(), 1e-3).sqrt() + 1e-8)


def dequantize_matvec() -> Tensor:
    packed = t(4096, 128, 16, dtype=dtypes.uint8)
    nibbles = (packed & 15).cat(packed >> 4, dim=-1).cast(dtypes.half) - 8
    return f16(1, 4096) @ (nibbles * f16(4096, 128, 1)).reshape(4096, 4096).T


def embedding() -> Tensor:
    layer = nn.Embedding(32000, 512)
    layer.weight = t(32000, 512)
    return layer(i32(8, 128))


WORKLOADS: dict[str, Callable[[], Tensor]] = {
    "matmul_f32": lambda: t(1024, 1024) @ t(1024, 1024),
    "matmul_f16": lambda: f16(1024, 1024) @ f16(1024, 1024),
    "matmul_bf16": lambda: bf16(1024, 1024) @ bf16(1024, 1024),
    "matmul_f16_no_tc": without_matrix_cores,
    "matmul_i8": lambda: t(256, 512, dtype=dtypes.int8).dot(t(512, 256, dtype=dtypes.int8)),
    "matvec_q4": dequantize_matvec,
    "linear_gelu": lambda: t(128, 768).linear(t(768, 3072), t(3072)).gelu(),
    "conv7x7": lambda: t(8, 3, 224, 224).conv2d(t(64, 3, 7, 7), stride=2, padding=3).relu(),
    "conv3x3": lambda: t(8, 64, 56, 56).conv2d(t(64, 64, 3, 3), t(64), padding=1).relu(),
    "conv1x1_f16": lambda: f16(8, 256, 16, 16).conv2d(f16(512, 256, 1, 1)),
    "conv_depthwise": lambda: t(8, 96, 56, 56).conv2d(t(96, 1, 5, 5), groups=96, padding=2).silu(),
    "conv_transposed": lambda: t(4, 64, 32, 32).conv_transpose2d(t(64, 32, 4, 4), stride=2),
    "conv_gradient": conv_weight_gradient,
    "max_pool": lambda: t(8, 64, 112, 112).max_pool2d(3, stride=2, padding=1),
    "resize": lambda: t(1, 3, 240, 320).interpolate((224, 224)),
    "softmax": lambda: t(512, 1024).softmax(),
    "layernorm": lambda: t(512, 768).layernorm() * t(768) + t(768),
    "attention": lambda: Tensor.scaled_dot_product_attention(
        f16(2, 8, 256, 64), f16(2, 8, 256, 64), f16(2, 8, 256, 64), is_causal=True
    ),
    "cross_entropy": lambda: t(256, 1000).sparse_categorical_crossentropy(i32(256)),
    "sum": lambda: t(1 << 22).sum(),
    "argmax": lambda: t(4, 32000).argmax(-1),
    "cumsum": lambda: t(16384).cumsum(),
    "sort": lambda: t(64, 8).sort()[0],
    "embedding": embedding,
    "randn": lambda: Tensor.randn(256, 1024),
    "adam": adam_update,
    "sin_pow_f64": lambda: t(65536, dtype=dtypes.double).pow(t(65536, dtype=dtypes.double)).sin(),
}


def optimize(source: str) -> str:
    """Do what tinygrad's compiler does to `source`, up to code generation."""
    compiler = Device.default.renderer.compiler
    data = source.encode()
    buffer = llvm.LLVMCreateMemoryBufferWithMemoryRangeCopy(data, len(data), b"tinygrad")
    module, error = llvm.LLVMModuleRef(), cerr()
    expect(llvm.LLVMParseIRInContext(compiler.context, buffer, module, error), error)
    failed = llvm.LLVMRunPasses(module, compiler.passes, compiler.target_machine, compiler.pbo)
    expect(failed, "failed to run passes")
    return ctypes.string_at(llvm.LLVMPrintModuleToString(module)).decode()


def main() -> None:
    renderer = Device.default.renderer
    if renderer.target.arch not in MATRIX_CORE_GPUS:
        renderer.tensor_cores = []  # tinygrad would assume gfx1100's

    sources: list[str] = []

    def capture(source: str) -> bytes:
        sources.append(source)
        return b""

    renderer.compiler.compile_cached = capture
    modules: dict[str, str] = {}
    for name, workload in WORKLOADS.items():
        sources.clear()
        workload().realize()
        for index, source in enumerate(sources):
            ir = source if sys.argv[1:] == ["raw"] else optimize(source)
            modules[name if len(sources) == 1 else f"{name}_{index}"] = ir
    json.dump(modules, sys.stdout)


if __name__ == "__main__":
    main()
