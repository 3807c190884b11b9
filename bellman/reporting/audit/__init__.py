"""Audit a solver, or a folder of them, and report."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

from bellman.auditing.auditor import Auditor
from bellman.auditing.batches import audit_each, submissions
from bellman.auditing.plan import Plan
from bellman.auditing.shipping import Solver
from bellman.reporting.audit.reports import AuditReport, AuditTable
from bellman.reporting.terminal import progress

__all__ = ["AuditReport", "AuditTable", "audit", "audit_folder", "audit_many"]


def audit(solver: Solver, **options: Any) -> AuditReport:
    """Test a solver against exact answers and the theory, in a process of its own.

    `solver` is any callable, or "file.py:function", or "module:function". It returns values, a
    policy or both. What it is passed depends on `layout`:

        "sas"    P[state, action, next], R[state, action], discount     (the default)
        "ass"    P[action, state, next], R[state, action], discount
        "table"  Gymnasium's table[state][action] = [(p, next, reward, ends), ...], discount
        "mdp"    a bellman.MDP

    The other options are `tolerance` (1e-6) and the rest of `Contract`'s terms, or a whole
    `contract`; `seed` and `examples` for the generated models; and `models`, to pose only those.
    """
    with Auditor(solver, Plan.of(solver, **options)) as auditor, progress("Auditing") as advance:
        return AuditReport(**vars(auditor.run(advance)))


def audit_many(
    solvers: Mapping[str, Solver], *, jobs: int | None = None, **options: Any
) -> AuditTable:
    """Audit each of these named solvers, `jobs` at a time, and give one table."""
    plans: dict[object, Plan] = {}  # solvers under one contract share the exact answers
    entries = {}
    for name, solver in solvers.items():
        plan = Plan.of(solver, **options)
        entries[name] = solver, plans.setdefault(plan.contract, plan)
    with progress("Auditing") as advance:
        audits = audit_each(entries, jobs, advance)
    return AuditTable(tuple(AuditReport(**vars(result)) for result in audits))


def audit_folder(
    folder: str | PathLike[str], function: str, *, pattern: str = "*.py", **options: Any
) -> AuditTable:
    """Audit the function of this name in each file of a folder, with `audit_many`'s options."""
    return audit_many(submissions(folder, function, pattern), **options)
