"""Audits as text."""

from collections import Counter
from collections.abc import Sequence
from textwrap import indent

from bellman.auditing.results import Audit, Finding, Status
from bellman.model.text import counted

_LONGEST_TEST = 60  # lines


def outcome(audit: Audit) -> str:
    if audit.load_error:
        return "not loaded"
    return "passed" if audit.ok else "failed" if audit.findings else "undecided"


def headline(audit: Audit) -> str:
    counts = Counter(verdict.status for verdict in audit.verdicts)
    if audit.load_error:
        return audit.load_error
    if audit.ok:
        models = counted(max(verdict.models for verdict in audit.verdicts), "model")
        return f"Passed {counted(counts[Status.PASSED], 'check')} on {models}."
    if audit.findings:
        failed = counted(counts[Status.FAILED], "check")
        return f"Found {counted(len(audit.findings), 'fault')}, which failed {failed}."
    return "Found no fault, but could not judge everything: this is not a pass."


def gist(audit: Audit) -> str:
    """For one cell of a table."""
    if audit.findings:
        return " ".join(f"[{finding.checks[0]}] {finding.cause}" for finding in audit.findings)
    undecided = (v.summary for v in audit.verdicts if v.status is Status.UNDECIDED)
    return next(undecided, headline(audit))


def tally(audits: Sequence[Audit]) -> str:
    counts = Counter(map(outcome, audits))
    return (
        f"{counted(len(audits), 'solver')}: "
        + ", ".join(f"{n} {w}" for w, n in counts.most_common())
        + "."
    )


def verdict_rows(audit: Audit) -> list[tuple[str, str, str]]:
    """A failed check points to its finding, so that one fault is told once."""
    numbers = {check: n for n, found in enumerate(audit.findings, 1) for check in found.checks}
    return [
        (v.check, v.status, f"See finding {numbers[v.check]}." if v.check in numbers else v.summary)
        for v in audit.verdicts
    ]


def finding_text(finding: Finding) -> str:
    if finding.test.count("\n") > _LONGEST_TEST:
        return f"{finding}\nThe test to paste is long: see the saved report, or `finding.test`."
    return f"{finding}\nA test to paste:\n\n{indent(finding.test.rstrip(), '    ')}"


def audit_text(audit: Audit) -> str:
    lines = [f"Audit of {audit.solver}: {audit.contract}, seed {audit.seed}", ""]
    lines += [f"  {check:<12} {status:<13} {why}" for check, status, why in verdict_rows(audit)]
    for number, finding in enumerate(audit.findings, start=1):
        lines += ["", f"Finding {number}: {finding_text(finding)}"]
    return "\n".join([*lines, "", *filter(None, [audit.documented, *audit.notes]), headline(audit)])


def table_text(audits: Sequence[Audit]) -> str:
    width = max((len(audit.solver) for audit in audits), default=0)
    rows = []
    for audit in audits:
        remark = "" if audit.ok else audit.documented
        rows.append(
            f"{audit.solver:<{width}}  {outcome(audit):<10}  {gist(audit)} {remark}".rstrip()
        )
    return "\n".join([*rows, "", tally(audits)])
