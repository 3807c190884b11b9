"""Derivations in SymPy, in small models whose every number is a symbol."""

from bellman_proofs.symbolic.record import Derivation, Step

__all__ = ["Derivation", "Step"]
