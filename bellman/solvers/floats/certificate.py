"""The trusted step: from any values at all, bounds on the exact model's optimum.

The advantage of a pair is A(s,a) = q_v(s,a) − v(s). If every state's largest advantage lies in
[low, high], an interval that holds 0 if episodes can end, then v + low/(1−γ) ≤ v* ≤ v + high/(1−γ).
docs/error-bound.md derives this, and the allowance for rounding.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from bellman.model.floats import EPSILON, SLACK_PER_OUTCOME, TINY, FloatForm, Floats
from bellman.model.graph import Indices
from bellman.model.numbers import to_float

LARGEST_VALUE = 1e290  # adding such values to a finite reward cannot overflow

_BLOCK = 2**18  # transitions at a time, which keeps the temporary arrays small


class Rates(NamedTuple):
    """What every pair's advantage is computed with."""

    discount: float
    decay: float  # 1 − γ, rounded only once
    slack: float
    underflow: float


class Residuals(NamedTuple):
    """Bounds on the largest advantage, over all states, and pairs with advantage `low` or more."""

    low: float
    high: float
    pairs: Indices


class Estimate(NamedTuple):
    values: Floats
    error_bound: float
    pairs: Indices  # the policy
    loss_bound: float


def is_in_range(values: Floats) -> bool:
    return magnitude(values) <= LARGEST_VALUE


def rates(form: FloatForm, discount: Fraction, largest_value: float) -> Rates:
    return Rates(float(discount), float(1 - discount), form.slack, TINY * (1 + largest_value))


def advantage(
    rates: Rates, reward: Any, reward_size: Any, ending: Any, here: Any, drift: Any, spread: Any
) -> tuple[Any, Any]:
    """A pair's advantage and the size of its terms, for arrays and for single numbers alike.

    `here` is v(s), `drift` is Σ p(t) (v(t) − v(s)), and `spread` adds the same terms unsigned.
    Differences keep the size near that of the rewards, however large the values are.
    """
    lost = (rates.decay + rates.discount * ending) * here
    size = abs(reward_size) + spread + abs(lost) + rates.underflow
    return reward + (rates.discount * drift - lost), size


def allowance(rates: Rates, n_outcomes: Any, size: Any) -> Any:
    """The most by which a computed advantage can differ from the exact model's."""
    return (rates.slack + SLACK_PER_OUTCOME * n_outcomes) * size


def advantages(form: FloatForm, rates: Rates, values: Floats, states: range) -> tuple[Floats, ...]:
    """The advantage, size and allowance of each pair of these states."""
    first_pair = form.first_pair[states.start : states.stop + 1]
    pairs = slice(first_pair[0], first_pair[-1])
    first_outcome = form.first_outcome[pairs.start : pairs.stop + 1]
    outcomes, counts = slice(first_outcome[0], first_outcome[-1]), np.diff(first_outcome)
    here = values[states.start : states.stop].repeat(np.diff(first_pair))
    terms = values.take(form.successor[outcomes]) - here.repeat(counts)
    terms *= form.probability[outcomes]
    starts = first_outcome[:-1] - outcomes.start
    drift, spread = np.add.reduceat(terms, starts), np.add.reduceat(np.abs(terms), starts)
    given = form.reward[pairs], form.reward_size[pairs], form.ending[pairs]
    gain, size = advantage(rates, *given, here, drift, spread)
    return gain, size, allowance(rates, counts, size)


def all_advantages(form: FloatForm, discount: Fraction, values: Floats) -> tuple[Floats, ...]:
    common = rates(form, discount, magnitude(values))
    parts = [advantages(form, common, values, states) for states in _blocks(form)]
    return tuple(np.concatenate(arrays) for arrays in zip(*parts, strict=True))


def residuals(form: FloatForm, discount: Fraction, values: Floats) -> Residuals:
    gain, _, error = all_advantages(form, discount, values)
    surely, pairs = form.greedy(gain - error)
    return Residuals(float(surely.min()), float(form.largest(gain + error).max()), pairs)


def conclude(form: FloatForm, discount: Fraction, values: Floats, found: Residuals) -> Estimate:
    """Centre the values between their bounds. They must be in range, and 0 where terminal."""
    low, high = (min(found.low, 0), max(found.high, 0)) if form.can_end else found[:2]
    if not max(-low, high) <= LARGEST_VALUE * float(1 - discount):
        return Estimate(values, math.inf, found.pairs, math.inf)
    below, above = Fraction(low) / (1 - discount), Fraction(high) / (1 - discount)
    shift = float((below + above) / 2)
    error = round_up(max(above - Fraction(shift), Fraction(shift) - below))
    centred = Estimate(shift * form.acting, error, found.pairs, round_up(above - below))
    return added(values, centred)


def relative_to(form: FloatForm, discount: Fraction, base: Floats) -> FloatForm:
    """The model that pays the advantages at `base`. Its values are the old ones less `base`."""
    gain, size, _ = all_advantages(form, discount, base)
    return replace(form, reward=gain, reward_size=size + np.abs(gain))


def added(base: Floats, correction: Estimate) -> Estimate:
    """An estimate of `base` plus what `correction` estimates."""
    values = base + correction.values
    error = sum_up(correction.error_bound, EPSILON / 2 * magnitude(values), TINY)
    return correction._replace(values=values, error_bound=error)


def magnitude(values: Floats) -> float:
    """max |v|, or NaN if there is one."""
    return float(max(values.max(initial=0), -values.min(initial=0)))


def round_up(number: Fraction) -> float:
    nearest = to_float(number)
    return nearest if nearest >= number else math.nextafter(nearest, math.inf)


def sum_up(*terms: float) -> float:
    """A double that is at least the exact sum."""
    return math.nextafter(math.fsum(terms), math.inf)


def _blocks(form: FloatForm) -> Iterator[range]:
    step = max(1, _BLOCK * form.n_states // max(1, len(form.successor)))
    edges = [*range(0, form.n_states, step), form.n_states]
    return (range(start, stop) for start, stop in pairwise(edges))
