"""Solving v = r + γPv exactly."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from bellman.model import Row


class Vector(NamedTuple):
    numerators: list[int]
    denominator: int


def solve_chain(chain: Sequence[Row], discount: Fraction) -> Vector:
    import flint

    n = len(chain)
    A, b = flint.fmpq_mat(n, n), flint.fmpq_mat(n, 1)
    for s, row in enumerate(chain):
        A[s, s] = 1
        b[s, 0] = flint.fmpq(row.reward.numerator, row.reward.denominator)
        for t, w in zip(row.successors, row.weights):
            A[s, t] -= flint.fmpq(w * discount.numerator, row.total * discount.denominator)
    x, d = A.solve(b).numer_denom()
    return Vector([int(e) for e in x.entries()], int(d))
