"""Serial numba kernels that release the GIL and check no bounds."""
