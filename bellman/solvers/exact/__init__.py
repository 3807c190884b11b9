"""Exact solves. Floats may guide the search, and the independent checker has the last word."""

from bellman.solvers.exact.budget import is_affordable, is_practical
from bellman.solvers.exact.evaluating import evaluate
from bellman.solvers.exact.judging import judge
from bellman.solvers.exact.solving import solve

__all__ = ["evaluate", "is_affordable", "is_practical", "judge", "solve"]
