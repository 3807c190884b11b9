"""The code that a law puts to the test."""

from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from bellman import operators, solvers
from bellman.model import MDP


def sweep_in_place(mdp: MDP, values: list[Fraction]) -> list[Fraction]:
    """Back up each state in order, from the newest values."""
    newest = [mdp.sign * value for value in values]
    for state, rows in enumerate(mdp.rows):
        q = [operators.q_value(row, mdp.discount, newest) for row in rows]
        newest[state] = max(q, default=Fraction(0))
    return [mdp.sign * value for value in newest]


@dataclass(frozen=True)
class Subject:
    """Functions with the signatures of bellman's own, which are the defaults.

    They are given values as a list of Fractions, and a policy as a list, both in state order.
    `solve` and `evaluate` may return bare values.
    """

    backup: Callable[..., Any] = field(default_factory=lambda: operators.backup)
    policy_backup: Callable[..., Any] = field(default_factory=lambda: operators.policy_backup)
    q_values: Callable[..., Any] = field(default_factory=lambda: operators.q_values)
    greedy_policy: Callable[..., Any] = field(default_factory=lambda: operators.greedy_policy)
    sweep_in_place: Callable[..., Any] = field(default_factory=lambda: sweep_in_place)
    solve: Callable[..., Any] = field(default_factory=lambda: solvers.solve)
    evaluate: Callable[..., Any] = field(default_factory=lambda: solvers.evaluate)
