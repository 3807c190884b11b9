"""How a search is getting on, and when it should stop. The error bound does not rest on this."""

import math

from bellman.model.floats import EPSILON, TINY, FloatForm, Floats
from bellman.solvers.floats.certificate import LARGEST_VALUE, magnitude


class Progress:
    """Follows the span of Tv − v down to a goal, or to where rounding hides further gains."""

    def __init__(self, form: FloatForm, discount: float, goal: float) -> None:
        self.form, self._discount, self.goal = form, discount, goal
        self._spans = [math.inf]
        self._least = math.inf
        self.idle_rounds = 0  # since the span last fell well below the least before it

    @property
    def span(self) -> float:
        return self._spans[-1]

    @property
    def rounds(self) -> int:
        return len(self._spans) - 1

    def span_of(self, low: float, high: float) -> float:
        """The end of an episode is one more state, whose residual is 0."""
        return max(high, 0) - min(low, 0) if self.form.can_end else high - low

    def is_done(self, values: Floats, low: float, high: float) -> bool:
        """Record a round whose residuals lie between `low` and `high`."""
        before, span = self.span, self.span_of(low, high)
        self._spans.append(span)
        self.idle_rounds = 0 if span < self._least / 2 else self.idle_rounds + 1
        self._least = min(self._least, span)
        if not self.goal < span < LARGEST_VALUE:
            return True
        if span < before / 2:
            return False
        size = magnitude(values) + max(-low, high)
        return not span > 4 * (self.form.longest_row + 8) * EPSILON * size + TINY

    def drags(self, rounds: int) -> bool:
        """Whether this many rounds did little more than as many plain backups are sure to."""
        expected = (0.98 * self._discount) ** rounds * max(self._spans[-rounds - 1 :])
        return self.span > expected

    def target(self, changed: float) -> float:
        """The span to evaluate a policy to, when this share of its actions is new.

        While rounds bring nothing it tightens, towards plain policy iteration, which cannot cycle.
        """
        reduction = min(max(changed, 0.01), 0.15) * 0.5**self.idle_rounds if changed else 0
        target = self.span * max(reduction, 1e-10)
        return target if target > 20 * self.goal else 0.7 * self.goal
