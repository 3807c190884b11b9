"""Auditing someone else's solver: pose models, judge the answers, shrink and explain a failure.

`bellman.audit` is the way in. The solver runs in a worker process, which imports this package,
so nothing heavy is imported here.
"""

from bellman.auditing.contract import Contract

__all__ = ["Contract"]
