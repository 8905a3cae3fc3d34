"""The numba kernels, and the only code besides `support/jit.py` that imports numba or llvmlite.

Import a kernel inside the function that runs it: loading numba takes longer than a recommendation.
"""
