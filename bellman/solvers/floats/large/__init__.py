"""Large models, with Numba kernels on all cores. Importing this package loads Numba."""

from bellman.solvers.floats.large.certifying import residuals
from bellman.solvers.floats.large.searching import search

__all__ = ["residuals", "search"]
