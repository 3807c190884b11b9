"""The search on small models, in NumPy alone: policy iteration with rough or exact evaluation."""

import math
from typing import cast

import numpy as np

from bellman.model.floats import FloatForm, Floats
from bellman.model.graph import Indices
from bellman.solvers.floats.certificate import Guess
from bellman.solvers.floats.policies import following
from bellman.solvers.floats.progress import Progress

_ALWAYS_FACTOR = 80  # states up to which a dense solve costs no more than a few sweeps
_NARROWEST_BLOCK = 24
_PATIENCE = 3  # rounds with hardly a smaller span, after which news is spread by backups
_USUAL_ROUNDS = 12
_WINDOW = 3  # sweeps between looks at their progress


def search(form: FloatForm, discount: float, goal: float) -> Guess:
    """Values whose residuals span at most `goal`, if rounding allows."""
    values, progress = np.zeros(form.n_states), Progress(form, discount, goal)
    mixes, before = form.n_states > _ALWAYS_FACTOR, np.full(form.n_states, -1)
    while True:
        best, pairs = form.greedy(form.reward + discount * form.expect(values))
        residual, changed = best - values, np.count_nonzero(pairs != before) / form.n_states
        if progress.is_done(values, residual.min(), residual.max()):
            return Guess(values, pairs)
        chain, before = following(form, pairs), pairs
        step = _sweep(chain, discount, residual, progress, changed) if mixes else None
        mixes = step is not None
        values += _factor(chain, discount, residual) if step is None else step
        if progress.drags(_PATIENCE) or progress.rounds > _USUAL_ROUNDS:
            # News that travels one state a round, as down a corridor, is cheaper by backups.
            for _ in range(min(4 * progress.rounds, _sweeps_per_factoring(form))):
                values = form.largest(form.reward + discount * form.expect(values))


def _sweep(
    chain: FloatForm, discount: float, residual: Floats, progress: Progress, changed: float
) -> Floats | None:
    """Roughly Σ (γP)^k residual, or None if that converges too slowly to beat factoring."""
    slow = 0.1 ** (_WINDOW / min(_sweeps_per_factoring(chain) / 2, 40))
    target, span = progress.target(changed), math.inf
    total, term = residual.copy(), residual
    while span > target:
        for _ in range(_WINDOW):
            expected = discount * chain.expect(term)
            term = chain.largest(expected) if chain.can_end else expected
            total += term
        before, span = span, progress.span_of(term.min(), term.max())
        if not span < slow * before:
            return None
    return total


def _factor(chain: FloatForm, discount: float, residual: Floats) -> Floats:
    """The solution of x = residual + γP x."""
    n, moves = chain.n_states, chain.acting[chain.successor] & (chain.probability > 0)
    rows = np.flatnonzero(chain.acting).repeat(np.diff(chain.first_outcome))[moves]
    columns, weights = chain.successor[moves], discount * chain.probability[moves]
    width = int(np.abs(rows - columns).max(initial=_NARROWEST_BLOCK))
    if n > max(3 * width, _ALWAYS_FACTOR):
        return _factor_band(rows, columns, weights, residual, width)
    matrix = np.bincount(rows * n + columns, weights, n * n).reshape(n, n)
    return cast(Floats, np.linalg.solve(np.eye(n) - matrix, residual))


def _factor_band(
    rows: Indices, columns: Indices, weights: Floats, residual: Floats, width: int
) -> Floats:
    """Write each block of states in turn in terms of the next block, then substitute back."""
    count = math.ceil(len(residual) / width)
    places = 3 * width * rows + columns - (rows // width - 1) * width
    blocks = np.bincount(places, weights, 3 * count * width**2).reshape(count, width, 3 * width)
    paid = np.append(residual, np.zeros(-len(residual) % width)).reshape(count, width)
    identity, solved = np.eye(width), [np.zeros((width, width + 1))]  # a constant, then weights
    for block, constant in zip(blocks, paid, strict=True):
        returning = block[:, :width] @ solved[-1]
        right = np.column_stack([constant + returning[:, 0], block[:, 2 * width :]])
        within = identity - block[:, width : 2 * width] - returning[:, 1:]
        solved.append(np.linalg.solve(within, right))
    values = [np.zeros(width)]
    for equations in solved[:0:-1]:
        values.append(equations[:, 0] + equations[:, 1:] @ values[-1])
    return np.concatenate(values[:0:-1])[: len(residual)]


def _sweeps_per_factoring(form: FloatForm) -> int:
    """From the rough cost of each in nanoseconds."""
    n, sweep = form.n_states, 4000 + 2 * len(form.successor) + 8 * len(form.reward)
    return 8 + (n**3 // 100 + 8 * n**2) // sweep
