"""Values from linear algebra alone: the oracle that keeps the laws from being circular."""

from fractions import Fraction
from itertools import pairwise, product
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq, fmpq_mat

from bellman.laws.definitions import Array, Definitions
from bellman.model.numbers import coprime_ratio

MAX_POLICIES = 512
MAX_STATES = 12


class Enumeration(NamedTuple):
    """Every deterministic policy, as the pairs that it takes, and a row of values for each."""

    pairs: list[tuple[int, ...]]
    values: Array

    @property
    def best(self) -> Array:
        """In each state, the most that any of the policies is worth."""
        best: Array = self.values.max(axis=0)
        return best

    @property
    def is_optimal(self) -> Array:
        """Whether each policy is worth that in all states at once."""
        optimal: Array = (self.values == self.best).all(axis=1)
        return optimal


def enumerate_policies(model: Definitions) -> Enumeration | None:
    """None if there are too many policies or states."""
    if len(model.acting) > MAX_STATES or _count_policies(model) > MAX_POLICIES:
        return None
    spans = pairwise(model.first_pair.tolist())
    policies = list(product(*(range(first, last) for first, last in spans if first < last)))
    equations = _Equations(model)
    values = [equations.values(dict.fromkeys(pairs, 1)) for pairs in policies]
    return Enumeration(policies, np.array(values, object))


def policy_values(model: Definitions, policy: Array) -> Array:
    """(I − γP_π)⁻¹ r_π."""
    return _Equations(model).values(_shares(policy))


def occupancy(model: Definitions, policy: Array) -> Array:
    """The discounted number of times that each pair is taken, summed over all starting states."""
    matrix, _ = _Equations(model).system(_shares(policy))
    starts = fmpq_mat(matrix.nrows(), 1, [1] * matrix.nrows())
    visits: Array = model.at_pairs(_fractions(matrix.transpose().solve(starts))) * policy
    return visits


class _Equations:
    def __init__(self, model: Definitions) -> None:
        self.size = len(model.acting)
        self.states = model.at_pairs(np.arange(self.size)).tolist()
        self.rewards = list(map(_flint, model.reward))
        discount = _flint(model.discount)
        weights = [discount * _flint(chance) for chance in model.probability]
        moves = list(zip(model.successor.tolist(), weights, strict=True))
        self.moves = [moves[a:b] for a, b in pairwise(model.first_outcome.tolist())]

    def system(self, shares: dict[int, Any]) -> tuple[fmpq_mat, fmpq_mat]:
        """I − γP_π and r_π, for the policy that gives each pair its share."""
        matrix, rewards = fmpq_mat(self.size, self.size), fmpq_mat(self.size, 1)
        for state in range(self.size):
            matrix[state, state] = 1
        for pair, share in shares.items():
            state = self.states[pair]
            rewards[state, 0] += share * self.rewards[pair]
            for successor, weight in self.moves[pair]:
                matrix[state, successor] -= share * weight
        return matrix, rewards

    def values(self, shares: dict[int, Any]) -> Array:
        matrix, rewards = self.system(shares)
        return _fractions(matrix.solve(rewards))


def _count_policies(model: Definitions) -> float:
    return float(np.diff(model.first_pair)[model.acting].prod(dtype=float))


def _shares(policy: Array) -> dict[int, fmpq]:
    return {pair: _flint(share) for pair, share in enumerate(policy) if share}


def _flint(number: Fraction | int) -> fmpq:
    return fmpq(number.numerator, number.denominator)


def _fractions(column: fmpq_mat) -> Array:
    return np.array([coprime_ratio(int(x.p), int(x.q)) for x in column.entries()], object)
