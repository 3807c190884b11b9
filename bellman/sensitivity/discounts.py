"""The discount as the variable."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import chain, pairwise
from typing import Any, NamedTuple

import sympy
from flint import fmpq_poly, fmpz_poly

from bellman.errors import CheckFailedError
from bellman.model import MDP, Label, Row
from bellman.model.answers import read_policy
from bellman.model.text import number_text
from bellman.sensitivity.algebraic import Point, between, roots, sign_at, to_flint
from bellman.sensitivity.curves import Curves
from bellman.sensitivity.limits import require_solvable
from bellman.sensitivity.numbers import Expr, to_sympy
from bellman.sensitivity.ranges import Ranges
from bellman.sensitivity.resolvent import discount_curves
from bellman.sensitivity.sweep import Family, Gains, Progress, distinct
from bellman.solvers import check, require_model
from bellman.solvers.exact.chains import chosen, mixed

_GAMMA = fmpq_poly([0, 1])


class Discounts(Family):
    """One model at every discount from 0 up to 1."""

    name, letter = "gamma", "γ"
    low, high, excluded = Fraction(0), Fraction(1), (Fraction(1),)

    def __init__(self, mdp: MDP) -> None:
        require_model(mdp)
        require_solvable(mdp)
        self.mdp = mdp

    def at(self, point: Fraction) -> MDP:
        return self.mdp.replace(discount=point)

    def curves(self, choices: Sequence[int]) -> Curves:
        return discount_curves(chosen(self.mdp.rows, choices), self.mdp.n_pairs)

    def gains(self, curves: Curves) -> Gains:
        def gain(state: int, row: Row) -> fmpz_poly:
            return _simplified(curves.gain(state, row, fmpq_poly([to_flint(row.reward)]), _GAMMA))

        return [[gain(state, row) for row in rows] for state, rows in enumerate(self.mdp.rows)]


class DiscountRanges(Ranges):
    @property
    def blackwell_policy(self) -> tuple[Label, ...]:
        """Optimal at every discount that is near enough to 1."""
        return self[-1].policy


class Span(NamedTuple):
    """A closed interval, but for a discount of 1. It may be a single point."""

    low: Point
    high: Point


def discount_ranges(mdp: MDP, *, progress: Progress | None = None) -> DiscountRanges:
    """Cut [0, 1) at each discount where the optimal policy changes. The model's own is ignored.

    >>> from bellman import examples
    >>> [(piece.low, piece.high, piece.policy) for piece in discount_ranges(examples.two_state())]
    [(0, 10/11, (1, 0)), (10/11, 1, (0, 0))]
    """
    return DiscountRanges(Discounts(mdp), progress)


def optimal_discounts(mdp: MDP, policy: Any) -> Expr:
    """The discounts below 1 at which the policy is optimal in every state, as a SymPy set.

    >>> from bellman import examples
    >>> optimal_discounts(examples.two_state(), [{0: 0.5, 1: 0.5}, 0])
    {10/11}
    """
    spans = optimal_spans(mdp, policy)
    return sympy.Union(
        *(sympy.Interval(*map(to_sympy, span), right_open=span.high == 1) for span in spans)
    )


def optimal_spans(mdp: MDP, policy: Any) -> list[Span]:
    """Where no action gains on the policy's own values. The exact solver confirms each span."""
    family = Discounts(mdp)
    curves = discount_curves(list(map(mixed, mdp.rows, read_policy(mdp, policy))), mdp.n_pairs)
    spans = [Span(family.low, family.high)]
    for gain in distinct(chain(*family.gains(curves))):
        spans = [part for span in spans for part in _where_not_positive(gain, span) if part.low < 1]
    for low, high in spans:
        probe = low if low == high else between(low, high)
        if isinstance(probe, Fraction) and not check(family.at(probe), policy=policy).optimal:
            raise CheckFailedError(
                f"The polynomials and the exact solver disagree at {number_text(probe)}."
            )
    return spans


def _where_not_positive(gain: fmpz_poly, span: Span) -> list[Span]:
    if span.low == span.high:
        return [span] if sign_at(gain, span.low) <= 0 else []
    cuts = [span.low, *roots(gain, *span), span.high]
    parts = [Span(span.low, span.low)] if sign_at(gain, span.low) <= 0 else []
    for low, high in pairwise(cuts):
        if sign_at(gain, between(low, high)) < 0:
            parts[-1] = Span(parts[-1].low, high)  # it is not positive at `low` either
        elif sign_at(gain, high) == 0:
            parts.append(Span(high, high))
    return parts


def _simplified(gain: fmpz_poly) -> fmpz_poly:
    """Without its positive factors 1 − γ, which most gains have and which slow the search."""
    while gain and not gain(1):
        gain //= fmpz_poly([1, -1])
    return gain // gain.content() if gain else gain
