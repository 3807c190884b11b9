"""Seeded models on which floating point goes wrong, and exact figures to hold answers against."""

import math
import random
from fractions import Fraction

import bellman
from bellman.operators import q_value

DISCOUNTS = [0, "1e-400", "1/3", 0.9, 0.99, 0.9999, 1 - 2**-30, "0.999999999999"]
SCALES = [1, 1, 1, 1e-320, 1e-300, 1e-30, 1e-7, 1e9, 1e30, 1e250]


def models(count):
    return [model(seed) for seed in range(count)]


def model(seed):
    dice = random.Random(seed)
    n, scale, can_end = dice.randint(1, 6), dice.choice(SCALES), dice.random() < 0.5
    offset, style = (
        dice.choice([0, 0, 0, 1e6, -1e12]),
        dice.choice([_thirds, _blurred, _printed, _rare]),
    )
    number = dice.choice([float, float, Fraction])

    def action():
        chances, cancelling = style(dice), dice.choice([0, 0, 0, 0, 1e10])
        pays = [offset + dice.choice([0, 1, -1, dice.uniform(-5, 5)]) for _ in chances]
        if len(chances) > 1 and min(chances[:2]) > 1e-3:
            pays[0] += cancelling / chances[0]
            pays[1] -= cancelling / chances[1]
        return [
            (chance, dice.randrange(n), number(scale * pay), can_end and dice.random() < 0.2)
            for chance, pay in zip(chances, pays, strict=True)
        ]

    table = [[action() for _ in range(dice.randint(not can_end, 3))] for _ in range(n)]
    return bellman.MDP(table, dice.choice(DISCOUNTS), minimize=dice.random() < 0.3)


def _thirds(dice):
    weights = [dice.randint(1, 3) for _ in range(dice.randint(1, 4))]
    return [Fraction(weight, sum(weights)) for weight in weights]


def _blurred(dice):
    """Doubles as far from the fractions that they mean as the rule for reading them allows."""
    way = dice.choice([-4, 4])
    return [float(p) + dice.choice([way, way, -way]) * math.ulp(p) for p in _thirds(dice)]


def _printed(dice):
    """Rows that miss 1, by a few ulps or by enough to be rescaled."""
    weights, digits = (
        [dice.random() + 0.01 for _ in range(dice.randint(1, 30))],
        dice.choice([14, 17]),
    )
    return [round(weight / sum(weights), digits) for weight in weights]


def _rare(dice):
    rare = Fraction(1, 10 ** dice.choice([9, 17, 320, 400]))
    return [1 - rare, rare]


def mixed_policy(mdp, seed):
    dice = random.Random(seed)

    def mixture(actions):
        weights = [dice.choice([1, 2, 10**20]) for _ in actions]
        return {a: Fraction(w, sum(weights)) for a, w in zip(actions, weights, strict=True)}

    return [mixture(mdp.actions(state)) for state in mdp.states]


def distance(floats, exact):
    return max(abs(Fraction(a) - b) for a, b in zip(floats.tolist(), exact, strict=True))


def exact_advantages(mdp, values):
    exact = [Fraction(value) for value in values.tolist()]
    return [
        q_value(row, mdp.discount, exact) - here
        for rows, here in zip(mdp.rows, exact, strict=True)
        for row in rows
    ]
