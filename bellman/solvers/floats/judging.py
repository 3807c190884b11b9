"""Judging an answer on a model too large for exact arithmetic. Floats never confirm optimality."""

import math

import numpy as np

from bellman.model import MDP
from bellman.model.answers import read_policy
from bellman.model.column import Column
from bellman.model.floats import EPSILON, TINY, FloatForm, Floats
from bellman.model.numbers import ULPS
from bellman.solvers import exact
from bellman.solvers.answers import Improvement, Judgement
from bellman.solvers.floats.certificate import Estimate, all_advantages, magnitude, sum_up
from bellman.solvers.floats.estimating import estimate
from bellman.solvers.floats.policies import under_policy
from bellman.solvers.floats.solving import out_of_reach

_DEFAULT_ACCURACY = 1e-9  # of the largest best reward, and never coarser than this itself


def judge(mdp: MDP, values: Column | None, policy: object, tolerance: float | None) -> Judgement:
    """Without a tolerance, the figures are as fine as the default or as floats can make them."""
    if mdp.discount == 1 or exact.is_practical(mdp):
        return exact.judge(mdp, values, None if policy is None else read_policy(mdp, policy))
    chain = None if policy is None else under_policy(mdp, policy)
    best = _estimate(mdp, mdp.floats, tolerance)
    value_error = policy_loss = improvement = worst_state = None
    value_bound = loss_bound = 0.0
    if values is not None:
        errors = np.abs(mdp.sign * values.doubles() - best.values)
        value_error, worst_state = float(errors.max()), mdp.graph.states[int(errors.argmax())]
        # The given doubles stand for exact numbers, just as the model's do.
        misreading = (ULPS + 2) * EPSILON * (_finite_magnitude(errors) + magnitude(best.values))
        value_bound = sum_up(best.error_bound, misreading, TINY)
    if chain is not None:
        own = _estimate(mdp, chain, tolerance)
        policy_loss = max(float((best.values - own.values).max()), 0.0)
        loss_bound = sum_up(best.error_bound, own.error_bound, EPSILON * policy_loss)
        improvement = _sure_improvement(mdp, own)
    wrong = improvement or (value_error or 0) > value_bound or (policy_loss or 0) > loss_bound
    return Judgement(
        optimal=False if wrong else None,
        value_error=value_error,
        policy_loss=policy_loss,
        improvement=improvement,
        worst_state=worst_state if value_error else None,
        error_bound=max(value_bound, loss_bound),
    )


def _estimate(mdp: MDP, form: FloatForm, tolerance: float | None) -> Estimate:
    """Each of two estimates may use up a little under half of the tolerance."""
    if tolerance is None:
        scale = _finite_magnitude(form.largest(form.reward))
        found = estimate(form, mdp.discount, _DEFAULT_ACCURACY * min(scale, 1) + TINY)
    else:
        found = estimate(form, mdp.discount, 0.4 * tolerance)
    if found is None or found.error_bound > 0.4 * (math.inf if tolerance is None else tolerance):
        raise out_of_reach(mdp, tolerance, found.error_bound / 0.4 if found else None)
    return found


def _sure_improvement(mdp: MDP, own: Estimate) -> Improvement | None:
    """The pair whose advantage over the policy is largest, if it is surely positive."""
    gain, _, error = all_advantages(mdp.floats, mdp.discount, own.values)
    with np.errstate(over="ignore"):
        surely = gain - error
    if not surely.max(initial=0) > sum_up(own.error_bound, own.error_bound):
        return None
    return Improvement(*mdp.graph.pair_labels(int(surely.argmax())))


def _finite_magnitude(numbers: Floats) -> float:
    return magnitude(numbers[np.isfinite(numbers)])
