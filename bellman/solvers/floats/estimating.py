"""Search, certify, and search again for a correction while rounding is what stands in the way."""

import math
from fractions import Fraction

import numpy as np

from bellman.model.floats import FloatForm
from bellman.solvers.floats import certificate, small
from bellman.solvers.floats.certificate import Estimate

SMALLEST_DECAY = Fraction(1, 10**13)  # nearer to 1, a discount is lost in the rounding of a row

_AIM = 0.9  # of the tolerance, which leaves the rest for rounding


def estimate(form: FloatForm, discount: Fraction, tolerance: float) -> Estimate | None:
    """Both bounds within `tolerance`, or else the best that floats can do, if anything."""
    if 1 - discount < SMALLEST_DECAY or not math.isfinite(certificate.magnitude(form.reward_size)):
        return None
    with np.errstate(all="ignore"):
        best = _attempt(form, discount, tolerance)
        while best and _worst(best) > tolerance and certificate.is_in_range(best.values):
            rest = certificate.relative_to(form, discount, best.values)
            correction = _attempt(rest, discount, max(tolerance / 2, _finest(best)))
            if correction is None:
                break
            before, best = best, min(best, certificate.added(best.values, correction), key=_worst)
            if _worst(best) > _worst(before) / 2:
                break
    return best


def _attempt(form: FloatForm, discount: Fraction, tolerance: float) -> Estimate | None:
    goal = _AIM * tolerance * float(1 - discount)
    values = small.search(form, float(discount), goal)
    if not certificate.is_in_range(values):
        return None
    found = certificate.conclude(
        form, discount, values, certificate.residuals(form, discount, values)
    )
    return found if math.isfinite(_worst(found)) else None


def _worst(found: Estimate) -> float:
    return max(found.error_bound, found.loss_bound)


def _finest(found: Estimate) -> float:
    """A correction finer than the spacing of the values would be lost when it is added."""
    return math.ulp(certificate.magnitude(found.values))
