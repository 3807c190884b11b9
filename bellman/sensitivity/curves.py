"""A policy's values, and what each action would gain on them, as functions of one parameter."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

from flint import fmpq_poly, fmpz_poly

from bellman.model import Row
from bellman.sensitivity.algebraic import from_flint, to_flint


@dataclass(frozen=True)
class Curves:
    """State s is worth `numerators[s] / denominator`, to be maximised.

    The denominator is positive wherever the parameter may lie.
    """

    numerators: tuple[fmpz_poly, ...]
    denominator: fmpz_poly

    @classmethod
    def reduced(cls, numerators: Sequence[fmpz_poly], denominator: fmpz_poly) -> Self:
        """In lowest terms, given a denominator that is positive at 0."""
        common = denominator
        for numerator in numerators:
            common = common.gcd(numerator)
        if common[0] < 0:
            common = -common
        return cls(tuple(numerator // common for numerator in numerators), denominator // common)

    def at(self, point: Fraction, states: Sequence[int]) -> list[Fraction]:
        x = to_flint(point)
        below = self.denominator(x)
        return [from_flint(self.numerators[state](x) / below) for state in states]

    def gain(self, state: int, row: Row, reward: fmpq_poly, discount: fmpq_poly) -> fmpz_poly:
        """A polynomial with the sign of q − v, for this action and this reward of it."""
        future = fmpz_poly()
        for successor, weight in zip(row.successors, row.weights, strict=True):
            future += weight * self.numerators[successor]
        now = reward * self.denominator - self.numerators[state]
        return (row.total * now + discount * future).numer()
