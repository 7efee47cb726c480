"""Compiles a divergent kernel and runs it on a NumPy array."""

from pathlib import Path

import numpy as np

import wavelane

ir = (Path(__file__).parent.parent / "collatz.ll").read_text()
code = wavelane.compile(ir, gpu="gfx1100")

steps = np.zeros(32, np.uint32)
wavelane.run(code, steps, grid=32, workgroup=32)
print(steps)
assert steps[27 - 1] == 111
