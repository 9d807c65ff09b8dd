"""A circuit as a differentiable function of tensors, written once for NumPy, PyTorch and JAX."""
