"""Exact solvers, machine-checked theory and solver audits for finite Markov decision processes.

The public names are listed in `__init__.pyi`. Each loads on first use, so that a small job does
not wait for SymPy, SciPy or Numba.
"""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
