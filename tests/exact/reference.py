"""Slow, plain answers that share nothing with the solvers, and seeded models to try them on."""

import itertools
import math
import random
from fractions import Fraction

from gmpy2 import mpq

from bellman import MDP


def gauss(matrix, right):
    rows = [[*row, entry] for row, entry in zip(matrix, right, strict=True)]
    for column in range(len(rows)):
        pivot = next(i for i in range(column, len(rows)) if rows[i][column])
        rows[column], rows[pivot] = rows[pivot], rows[column]
        rows[column] = [entry / rows[column][column] for entry in rows[column]]
        for i, row in enumerate(rows):
            if i != column:
                rows[i] = [a - row[column] * b for a, b in zip(row, rows[column], strict=True)]
    return [row[-1] for row in rows]


def policy_values(mdp, policy):
    """For states numbered from 0. At discount 1, by classifying the chain's closed classes."""
    size = mdp.n_states
    P, r = [[Fraction(0)] * size for _ in range(size)], [Fraction(0)] * size
    for state, action in enumerate(policy):
        for chance, successor, reward, ends in (
            mdp.outcomes(state, action) if mdp.actions(state) else ()
        ):
            r[state] += chance * reward
            if not ends:
                P[state][successor] += chance
    reach = [{s} | {t for t in range(size) if P[s][t]} for s in range(size)]
    for _ in range(size):
        reach = [set().union(*(reach[t] for t in own)) for own in reach]
    closed = {s for s in range(size) if all(s in reach[t] and sum(P[t]) == 1 for t in reach[s])}
    closed = closed if mdp.discount == 1 else set()
    matrix = [
        [Fraction(s == t) - (s not in closed) * mdp.discount * P[s][t] for t in range(size)]
        for s in range(size)
    ]
    values = gauss(matrix, r)
    return [-math.inf if any(r[t] for t in reach[s] & closed) else values[s] for s in range(size)]


def all_policies(mdp):
    return list(itertools.product(*(mdp.actions(state) or [None] for state in mdp.states)))


def small_model(seed, discount, rewards=(-2, -1, 0, 0, 0, 1)):
    generator = random.Random(seed)
    size = generator.randint(1, 4)

    def action():
        weights = [generator.randint(1, 3) for _ in range(generator.choice([1, 1, 2]))]
        reward = generator.choice(rewards)
        return [
            (Fraction(w, sum(weights)), generator.randrange(size), reward, generator.random() < 0.2)
            for w in weights
        ]

    counts = [generator.choice([0, 1, 2, 2, 3, 3]) for _ in range(size)]
    return MDP([[action() for _ in range(count)] for count in counts], discount)


def random_model(size, discount, weight=9, reward=lambda g: g.randint(-9, 9), near=None, seed=0):
    """Three actions with three successors each, anywhere or within `near` of their state."""
    generator = random.Random(seed)

    def successor(state):
        if near is None:
            return generator.randrange(size)
        return min(max(state + generator.randint(-near, near), 0), size - 1)

    def action(state):
        weights, paid = [generator.randint(1, weight) for _ in range(3)], reward(generator)
        return [(Fraction(w, sum(weights)), successor(state), paid) for w in weights]

    return MDP([[action(state) for _ in range(3)] for state in range(size)], discount)


def is_fixed_point(mdp, values):
    """By plain fractions, from the model's public table."""
    v = {s: mpq(*value.as_integer_ratio()) for s, value in zip(mdp.states, values, strict=True)}
    discount = mpq(mdp.discount)

    def q(outcomes):
        return sum(
            mpq(p) * (mpq(r) + (0 if ends else discount * v[t])) for p, t, r, ends in outcomes
        )

    return all(v[s] == max(map(q, own.values()), default=0) for s, own in mdp.table().items())
