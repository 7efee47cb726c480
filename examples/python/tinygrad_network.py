"""A small network and its gradients in tinygrad, compiled by wavelane and run on its emulator.

DEV=NULL:AMDLLVM:gfx1100 python tinygrad_network.py
"""

from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from tinygrad import Tensor

import wavelane.tinygrad

wavelane.tinygrad.install(emulate=True)

random = np.random.default_rng(0)
shapes = [(8, 3, 10, 10), (4, 3, 3, 3), (4 * 8 * 8, 16), (8, 16)]
images, filters, weights, targets = (random.normal(0, 0.3, shape).astype(np.float32) for shape in shapes)

parameters = [Tensor(filters), Tensor(weights)]
output = (Tensor(images).conv2d(parameters[0]).relu().flatten(1) @ parameters[1]).softmax()
gradients = (output * Tensor(targets)).sum().gradient(*parameters)

# The same in NumPy, with the gradients derived by hand.
windows = sliding_window_view(images, (3, 3), axis=(2, 3))
features = np.maximum(np.einsum("ncyxij,fcij->nfyx", windows, filters), 0)
exponentials = np.exp(features.reshape(8, -1) @ weights)
probabilities = exponentials / exponentials.sum(1, keepdims=True)
at_logits = probabilities * (targets - (probabilities * targets).sum(1, keepdims=True))
at_features = (at_logits @ weights.T).reshape(features.shape) * (features > 0)
expected = [probabilities, np.einsum("nfyx,ncyxij->fcij", at_features, windows), features.reshape(8, -1).T @ at_logits]

for tensor, wanted in zip([output, *gradients], expected, strict=True):
    np.testing.assert_allclose(tensor.numpy(), wanted, rtol=1e-3, atol=1e-5)
assert "libLLVM" not in Path("/proc/self/maps").read_text()
print("The output and both gradients match NumPy.")
