"""Exact solvers, machine-checked theory and solver audits for finite Markov decision processes.

Names load on first use: pytest imports this package in every project that has it installed.
"""

from importlib import import_module
from typing import Any

from bellman.errors import BellmanError

_HOMES = {
    "bellman.auditing": ["Contract"],
    "bellman.formats": ["load", "to_arrays", "to_pairs"],
    "bellman.model": ["MDP"],
    "bellman.operators": ["backup", "greedy_actions", "greedy_policy", "policy_backup", "q_values"],
    "bellman.pytest_plugin": ["parametrize_with_checks"],
    "bellman.reporting.audit": ["audit", "audit_folder"],
    "bellman.reporting.verification": ["verify"],
    "bellman.sensitivity": ["discount_ranges", "optimal_discounts", "reward_ranges"],
    "bellman.solvers": ["check", "evaluate", "solve"],
    "bellman.solvers.textbook": [
        "modified_policy_iteration",
        "policy_evaluation",
        "policy_iteration",
        "value_iteration",
    ],
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names}
_MODULES = {
    "examples": "bellman.examples",
    "laws": "bellman.laws",
    "operators": "bellman.operators",
    "strategies": "bellman.strategies",
    "transforms": "bellman.model.transforms",
}

__all__ = ["BellmanError", *_HOME_OF, *_MODULES]


def __getattr__(name: str) -> Any:
    if name in _HOME_OF:
        globals()[name] = getattr(import_module(_HOME_OF[name]), name)
    elif name in _MODULES:
        globals()[name] = import_module(_MODULES[name])
    else:
        raise AttributeError(f"module 'bellman' has no attribute {name!r}")
    return globals()[name]


def __dir__() -> list[str]:
    return sorted(__all__)
