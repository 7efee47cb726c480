"""Small divergent kernels with expected results."""
