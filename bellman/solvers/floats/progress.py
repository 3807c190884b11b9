"""When a search should stop. Nothing here affects whether the error bound holds."""

import math

from bellman.model.floats import EPSILON, TINY, FloatForm, Floats
from bellman.solvers.floats.certificate import LARGEST_VALUE, magnitude


class Progress:
    """Follows the span of Tv − v down to a goal, or to where rounding hides further gains."""

    def __init__(self, form: FloatForm, goal: float) -> None:
        self.form, self.goal = form, goal
        self.span = math.inf
        self.rounds = 0

    def span_of(self, low: float, high: float) -> float:
        """The end of an episode is one more state, whose residual is 0."""
        return max(high, 0) - min(low, 0) if self.form.can_end else high - low

    def is_done(self, values: Floats, low: float, high: float) -> bool:
        """Record a round whose residuals lie between `low` and `high`."""
        before, self.span = self.span, self.span_of(low, high)
        self.rounds += 1
        if not self.goal < self.span < LARGEST_VALUE:
            return True
        if self.span < before / 2:
            return False
        size = magnitude(values) + max(-low, high)
        return not self.span > 4 * (self.form.longest_row + 8) * EPSILON * size + TINY
