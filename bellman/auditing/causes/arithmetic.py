"""Numbers too coarse for the tolerance."""

from fractions import Fraction

import numpy as np

from bellman.auditing.causes.evidence import DIVERGENCE, Cause, Evidence


def _returned(evidence: Evidence) -> list[Fraction]:
    """The values returned on the models whose true values no short decimal can hold."""
    return [
        value
        for question, answer in evidence.answers
        for value, right in zip(answer.values or (), question.expected, strict=False)
        if 10**15 % right.denominator
    ]


def coarse_numbers(evidence: Evidence) -> Cause | None:
    values = _returned(evidence)
    if len(set(values)) < 5:
        return None
    if all(value.denominator == 1 for value in values):
        return Cause(
            "The values are held in an integer array, which cuts off their fractions. "
            "Create it with dtype=float.",
            DIVERGENCE,
        )
    # A solver that stops after a sweep or two returns short decimals too, but far-off ones.
    error = max(
        abs(a - b)
        for q, answer in evidence.answers[:3]
        for a, b in zip(answer.values or (), q.expected, strict=False)
    )
    for places in range(1, 9):
        if error < 10 ** (1 - places) and all(round(float(v), places) == v for v in values):
            return Cause(f"The values are rounded to {places} decimal places.")
    return _single_precision(evidence) if error < 1 else None


def is_single(evidence: Evidence) -> bool:
    with np.errstate(over="ignore"):
        doubles = np.array(_returned(evidence), float)
        return len(set(doubles)) >= 5 and bool((doubles.astype(np.float32) == doubles).all())


def _single_precision(evidence: Evidence) -> Cause | None:
    """Either every value is a float32, or every error is of the size that float32 inputs give."""
    if evidence.subject.contract.precision == "float32":
        return None
    errors = [
        (answer.values[0] - q.expected[0]) / q.rounding * (1 if q.expected[0] > 0 else -1)
        for q, answer in evidence.answers
        if answer.values and q.rounding and q in evidence.failing
    ]
    # Sweeps that stop early fall short, whereas rounding errs both ways.
    is_noise = len(errors) > 5 and -(2**18) < min(errors) < -1 < 1 < max(errors) < 2**18
    if not is_single(evidence) and not is_noise:
        return None
    return Cause(
        "It computes in float32, which holds about 7 digits. Use float64, or state "
        'precision="float32".',
        DIVERGENCE,
    )
