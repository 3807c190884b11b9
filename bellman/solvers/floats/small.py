"""The search on small models, in NumPy alone: policy iteration with rough or exact evaluation."""

import numpy as np

from bellman.model.floats import FloatForm, Floats
from bellman.solvers.floats.policies import following
from bellman.solvers.floats.progress import Progress

_ALWAYS_FACTOR = 120  # states up to which a dense solve costs no more than a few sweeps
_PATIENCE = 8  # rounds that policy iteration seldom needs more than


def search(form: FloatForm, discount: float, goal: float) -> Floats:
    """Values whose residuals span at most `goal`, if rounding allows."""
    tiny = form.n_states <= _ALWAYS_FACTOR
    values, progress = np.zeros(form.n_states), Progress(form, goal)
    while True:
        best, pairs = form.greedy(form.reward + discount * form.expect(values))
        residual = best - values
        if progress.is_done(values, residual.min(), residual.max()):
            return values
        chain = following(form, pairs)
        step = None if tiny else _sweep(chain, discount, residual, progress)
        values = values + (_factor(chain, discount, residual) if step is None else step)
        if step is None and progress.rounds > _PATIENCE:
            # News that travels one state a round, as down a corridor, is cheaper by backups.
            for _ in range(_sweeps_per_factoring(form)):
                values = form.largest(form.reward + discount * form.expect(values))


def _sweep(
    chain: FloatForm, discount: float, residual: Floats, progress: Progress
) -> Floats | None:
    """Roughly Σ (γP)^k residual, or None if that converges too slowly to beat factoring."""
    target, budget = max(progress.span / 30, progress.goal / 2), _sweeps_per_factoring(chain)
    total, term = residual.copy(), residual
    for _ in range(budget // 4):
        for _ in range(4):
            term = discount * chain.expect(term)
            term = chain.largest(term) if chain.can_end else term
            total += term
        if progress.span_of(term.min(), term.max()) <= target:
            return total
    return None


def _factor(chain: FloatForm, discount: float, residual: Floats) -> Floats:
    """The solution of (I − γP) x = residual."""
    n = chain.n_states
    rows = np.flatnonzero(chain.acting).repeat(np.diff(chain.first_outcome))
    matrix = np.bincount(rows * n + chain.successor, -discount * chain.probability, n * n)
    matrix[:: n + 1] += 1
    return np.linalg.solve(matrix.reshape(n, n), residual) * chain.acting


def _sweeps_per_factoring(form: FloatForm) -> int:
    """From the rough cost of each in nanoseconds."""
    n = form.n_states
    return 1 + (n**3 // 100 + 8 * n**2) // (5000 + 2 * len(form.successor) + 8 * len(form.reward))
