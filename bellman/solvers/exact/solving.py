"""Policy iteration in integers."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property

import numpy as np

from bellman import checker
from bellman.errors import CheckFailedError, InputError
from bellman.model import MDP, Row
from bellman.model.answers import Mixture
from bellman.model.numbers import ratio
from bellman.model.rows import END
from bellman.operators import q_value
from bellman.solvers.answers import Evaluation, Solution
from bellman.solvers.exact.linear import solve_chain


class ExactEvaluation(Evaluation):
    def __init__(self, mdp, vector):
        self.mdp, self.vector = mdp, vector

    @cached_property
    def values(self):
        N, D = self.vector
        return np.array([ratio(self.mdp.sign * n, D) for n in N], object)

    def _q(self, index, position):
        m = self.mdp
        return m.sign * q_value(m.rows[index][position], m.discount, m.sign * self.values)


class ExactSolution(ExactEvaluation, Solution):
    def optimal_actions(self, state):
        i = self.mdp.index(state)
        return tuple(self.mdp.graph.actions[i][a] for a in self.best[i])


def solve(mdp: MDP) -> Solution:
    if mdp.discount == 1:
        raise InputError("The discount is 1. Give one below 1.")
    choices = [0 if rows else -1 for rows in mdp.rows]
    while True:
        v = solve_chain([r[c] if r else END for r, c in zip(mdp.rows, choices)], mdp.discount)
        new = []
        for rows, c in zip(mdp.rows, choices):
            q = [q_value(r._replace(reward=r.reward * v[1]), mdp.discount, v[0]) for r in rows]
            new.append(q.index(max(q)) if q and max(q) > q[c] else c)
        if new == choices:
            break
        choices = new
    best = checker.confirm_optimal(mdp.rows, mdp.discount, *v, choices)
    if best is None:
        raise CheckFailedError
    out = ExactSolution(mdp, v)
    out.best, out.choices = best, [b[0] if b else -1 for b in best]
    return out


def mixed(rows: Sequence[Row], mixture: Mixture) -> Row:
    """The one row that takes these actions with these probabilities."""
    if len(mixture) < 2:
        return rows[mixture[0][0]] if mixture else END
    total = math.lcm(*(chance.denominator * rows[action].total for action, chance in mixture))
    weights: dict[int, int] = {}
    for action, chance in mixture:
        row = rows[action]
        share = total // (chance.denominator * row.total) * chance.numerator
        for successor, weight in zip(row.successors, row.weights, strict=True):
            weights[successor] = weights.get(successor, 0) + share * weight
    reward = sum((chance * rows[action].reward for action, chance in mixture), Fraction(0))
    return Row(tuple(weights), tuple(weights.values()), total, reward)


def evaluate(mdp: MDP, policy: Sequence[Mixture]) -> Evaluation:
    v = solve_chain(list(map(mixed, mdp.rows, policy)), mdp.discount)
    if not checker.confirm_values(mdp.rows, mdp.discount, *v, policy):
        raise CheckFailedError
    return ExactEvaluation(mdp, v)
