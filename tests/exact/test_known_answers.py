"""Printed answers, Gymnasium's models, and inputs on which released solvers went wrong."""

from fractions import Fraction

import gymnasium
import pytest

import bellman
from bellman import MDP, examples

E = Fraction(1, 2**26)


def sure(successors, rewards, discount):
    """`successors[s][a]` is reached for certain, and `rewards[s][a]` paid."""
    rows = zip(successors, rewards, strict=True)
    return MDP([[[(1, t, r)] for t, r in zip(*row, strict=True)] for row in rows], discount)


def arrays(P, R, discount):
    return MDP.from_arrays(P, R, discount, layout="sas")


def over(denominator, *numerators):
    return [Fraction(numerator, denominator) for numerator in numerators]


TRAPS = {
    "one state": (sure([[0]], [[1]], 0.9), [10], (0,)),
    "small discount": (
        arrays([[[1, 0], [0.5, 0.5]], [[0.5, 0.5], [0.5, 0.5]]], [[-1, -1], [-3, 0]], 0.1),
        over(18, -19, -1),
        (1, 1),
    ),
    "a free action beside a cost": (sure([[0, 0]], [[0, -2]], 0.9), [0], (0,)),
    "costs in a cycle": (
        sure([[1, 1], [0, 1]], [[-5, -1], [-4, -4]], 0.9),
        over(19, -460, -490),
        (1, 0),
    ),
    "a slow investment": (sure([[0, 1], [1, 1]], [[0, -95], [1, 1]], 0.99), [4, 100], (1, 0)),
    "tiny rewards": (
        sure([[0, 1], [1, 1]], [[1e-7, -3e-7], [2e-7, 2e-7]], 0.9),
        over(10**7, 15, 20),
        (1, 0),
    ),
    "ties on unequal rows": (
        arrays([[[0.4, 0.6], [0.3, 0.7]], [[0.7, 0.3], [0.4, 0.6]]], [[1, 1], [1, 1]], 0.99),
        [100, 100],
        (0, 0),
    ),
    "a successor listed twice": (
        MDP([[[(1, 0, 1)], [(1, 1, 0)]], [[(0.5, 1, 2), (0.5, 1, 2)]]], 0.9),
        [18, 20],
        (1, 0),
    ),
    "uneven actions": (sure([[0, 1], [1]], [[-1, -1], [-1]], 0.9), [-10, -10], (0, 0)),
    "a gap below float32": (sure([[0, 0]], [[100, 100.0004]], 0.99), over(25, 250001), (1,)),
    "a swap": (sure([[1], [0]], [[1], [-1]], 0.9), over(19, 10, -10), (0, 0)),
}


@pytest.mark.parametrize("name", TRAPS)
def test_traps(name):
    mdp, values, policy = TRAPS[name]
    best = bellman.solve(mdp)
    assert (list(best.values), best.policy, best.error_bound) == (values, policy, 0)


@pytest.mark.parametrize("number", [Fraction, float])
def test_a_gap_that_rounding_hides(number):
    rewards = [[1, number(1 - E)], [number(1 + 3 * E)] * 2]
    mdp = sure([[0, 1], [0, 0]], rewards, number(1 - Fraction(1, 2**30)))
    assert bellman.solve(mdp).optimal_actions(0) == (1,)
    assert round(bellman.check(mdp, policy=[0, 0]).policy_loss) == 16


def test_textbook_models():
    assert list(bellman.solve(examples.three_state()).values) == over(531, 805, 115, 985)
    forest = examples.forest()
    assert list(bellman.solve(forest.replace(discount=0.9)).values) == over(250, 6561, 7371, 8371)
    assert bellman.solve(forest.replace(discount=0.96)).values[0] == Fraction(46656, 625)
    assert list(bellman.solve(examples.two_state().replace(discount=0.95)).values) == over(
        7, -60, -140
    )


@pytest.mark.parametrize(
    ("name", "discount", "state", "value"),
    [
        ("FrozenLake-v1", 0.9, 0, Fraction(4348890, 63127201)),
        ("FrozenLake-v1", 1, 0, Fraction(14, 17)),
        ("CliffWalking-v1", 0.9, 36, Fraction("-7.458134171671")),
        ("Taxi-v4", 0.99, 16, 20),
    ],
)
def test_gymnasium(name, discount, state, value):
    assert bellman.solve(MDP.from_gymnasium(gymnasium.make(name), discount)).value(state) == value


def test_the_gambler_never_stakes_nothing():
    def bets(capital):
        return [
            [("2/5", capital + stake, int(capital + stake == 8)), ("3/5", capital - stake, 0)]
            for stake in range(min(capital, 8 - capital) + 1)
        ]

    mdp = MDP([[], *map(bets, range(1, 8)), []], 1)
    best = bellman.solve(mdp)
    assert best.value(3) == best.q(3, 0) == Fraction(32, 125)
    assert all(0 not in best.optimal_actions(state) for state in mdp.states)
    assert list(bellman.evaluate(mdp, best.policy).values) == list(best.values)
    assert bellman.check(mdp, policy=dict.fromkeys(range(1, 8), 0)).policy_loss == best.value(7)
    assert not bellman.check(mdp, values=[0, *[1] * 7, 0]).optimal


def test_the_random_walk_on_sutton_and_bartos_grid():
    mdp = examples.small_grid()
    uniform = {state: dict.fromkeys(mdp.actions(state), 0.25) for state in mdp.states}
    half = [0, -14, -20, -22, -14, -18, -20, -20]
    assert list(bellman.evaluate(mdp, uniform).values) == half + half[::-1]
