"""A first guess at the optimal policy, in floats. Nothing depends on its being right."""

from fractions import Fraction

import numpy as np

from bellman.model import MDP
from bellman.model.floats import Floats
from bellman.model.graph import Indices, offsets
from bellman.solvers.exact.linear.factors import float_solver

_LARGEST_DISCOUNT = 1 - 1e-7  # nearer to 1, rounding hides the gaps between actions
_ROUNDS = 100
_SWEEPS = 8  # between evaluations: they cost less than one, and save several


def guess_policy(mdp: MDP) -> list[int]:
    """A position among each state's actions, found by policy iteration with lookahead."""
    choices = np.zeros(mdp.n_states, np.intp)
    if mdp.n_pairs:
        with np.errstate(all="ignore"):
            guide = _Guide(mdp)
            choices[guide.live] = guide.search() - guide.first_pair
    return list(choices.tolist())


class _Guide:
    def __init__(self, mdp: MDP) -> None:
        self.form, self.size = mdp.floats, mdp.n_states
        self.discount = min(float(mdp.discount), _LARGEST_DISCOUNT)
        self.reward = _rewards_near_one(mdp)
        counts = np.diff(self.form.first_pair)
        self.live = np.flatnonzero(counts)
        self.first_pair, self.counts = self.form.first_pair[self.live], counts[self.live]

    def search(self) -> Indices:
        q = self.reward
        for _ in range(_ROUNDS):
            for _ in range(_SWEEPS):
                q = self.q(self.best(q))
            pairs = self.greedy(q)
            if (values := self.evaluate(pairs)) is None:
                break
            q = self.q(values)
            if not (self.best(q)[self.live] - q[pairs]).max() > 1e-14 * np.abs(values).max():
                break
        return pairs

    def q(self, values: Floats) -> Floats:
        return self.reward + self.form.expect(self.discount * values)

    def best(self, q: Floats) -> Floats:
        values = np.zeros(self.size)
        values[self.live] = np.maximum.reduceat(q, self.first_pair)
        return values

    def greedy(self, q: Floats) -> Indices:
        beaten = q < self.best(q)[self.live].repeat(self.counts)
        return np.minimum.reduceat(np.where(beaten, len(q), np.arange(len(q))), self.first_pair)

    def evaluate(self, pairs: Indices) -> Floats | None:
        form, diagonal = self.form, np.arange(self.size)
        counts = form.first_outcome[pairs + 1] - form.first_outcome[pairs]
        starts = offsets(counts)
        taken = np.arange(starts[-1]) + (form.first_outcome[pairs] - starts[:-1]).repeat(counts)
        solve = float_solver(
            np.concatenate([diagonal, self.live.repeat(counts)]),
            np.concatenate([diagonal, form.successor[taken]]),
            np.concatenate([np.ones(self.size), -self.discount * form.probability[taken]]),
            self.size,
        )
        reward = np.zeros(self.size)
        reward[self.live] = self.reward[pairs]
        return solve(reward) if solve else None


def _rewards_near_one(mdp: MDP) -> Floats:
    """Scaling keeps the optimal policies, and brings rewards of 1e400 or 1e-400 within range."""
    if 1e-100 < np.abs(mdp.floats.reward).max() < 1e100:
        return mdp.floats.reward
    rewards = [row.reward for rows in mdp.rows for row in rows]
    largest = max(map(abs, rewards)) or Fraction(1)
    return np.array([float(reward / largest) for reward in rewards])
