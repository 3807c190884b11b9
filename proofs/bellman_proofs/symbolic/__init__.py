"""Derivations in SymPy, in small models whose every number is a symbol.

>>> derivation = derive("best-mixture")
>>> derivation.sizes, derivation.held
('3 actions', True)
"""

from importlib import import_module

from bellman.errors import InputError
from bellman_proofs.symbolic.record import Derivation, Step

__all__ = ["CLAIM_IDS", "Derivation", "Step", "derive"]

# Each claim is a function of the same name in this module, which loads SymPy.
_MODULES = {
    "contraction": "fixed_points",
    "unique-fixed-point": "fixed_points",
    "policy-improvement": "policies",
    "affine-invariance": "rewards",
    "deterministic-optimum": "policies",
    "best-mixture": "policies",
    "matrix-form": "policies",
    "policy-evaluation": "fixed_points",
    "myopic": "rewards",
    "contraction-mapping": "mappings",
    "contraction-examples": "mappings",
    "detours": "rewards",
    "reward-shaping": "rewards",
}
CLAIM_IDS = tuple(_MODULES)


def derive(claim: str) -> Derivation:
    """Check the claim's derivation now, step by step."""
    if claim not in _MODULES:
        raise InputError(f"There is no derivation of {claim!r}. Use one of {', '.join(CLAIM_IDS)}.")
    module = import_module(f"{__name__}.{_MODULES[claim]}")
    derivation: Derivation = getattr(module, claim.replace("-", "_"))()
    return derivation
