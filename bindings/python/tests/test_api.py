"""The Python package, as installed."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import wavelane

SCALE = """
define amdgpu_kernel void @scale(ptr addrspace(1) %out, ptr addrspace(1) %in, float %factor) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr float, ptr addrspace(1) %in, i32 %id
  %to = getelementptr float, ptr addrspace(1) %out, i32 %id
  %value = load float, ptr addrspace(1) %from
  %scaled = fmul float %value, %factor
  store float %scaled, ptr addrspace(1) %to
  ret void
}
"""
CODE = wavelane.compile(SCALE, gpu="gfx942")


def test_strided_outputs_are_updated_and_inputs_may_be_read_only() -> None:
    table, values = np.zeros((4, 2), np.float32), np.arange(4, dtype=np.float32)
    values.flags.writeable = False
    wavelane.run(CODE, table[:, 1], values, np.float32(2), grid=4, workgroup=(4,))
    assert table.tolist() == [[0, 0], [0, 2], [0, 4], [0, 6]]


def test_threads_get_the_same_checked_code() -> None:
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(wavelane.compile, [SCALE] * 16, ["gfx942"] * 16)) == {CODE}
    assert wavelane.check(CODE) == []


def test_errors_have_a_kind_and_a_place() -> None:
    with pytest.raises(wavelane.Error, match="%unknown") as refusal:
        wavelane.compile(SCALE.replace("%value, %factor", "%value, %unknown"), "gfx1100")
    assert (refusal.value.kind, refusal.value.line) == ("input", 7)
    with pytest.raises(wavelane.Error, match="gfx1100") as refusal:
        wavelane.compile(SCALE, "gfx110")
    assert refusal.value.kind == "usage"


def test_bad_launches_are_refused() -> None:
    values = np.zeros(4, np.float32)
    with pytest.raises(wavelane.Error, match="args\\[1\\]") as stop:
        wavelane.run(CODE, values, values, np.float32(2), grid=5, workgroup=5)
    assert stop.value.kind == "fault"
    with pytest.raises(wavelane.Error, match="workgroup"):
        wavelane.run(CODE, values, values, np.float32(2), grid=4, workgroup=0)
    with pytest.raises(TypeError, match="argument 2"):
        wavelane.run(CODE, values, values, 2.0, grid=4, workgroup=4)  # type: ignore[arg-type]


def test_the_command_is_installed() -> None:
    command = ["wavelane", "compile", "-", "--gpu", "gfx942"]
    assert subprocess.run(command, input=SCALE.encode(), capture_output=True, check=True).stdout == CODE
