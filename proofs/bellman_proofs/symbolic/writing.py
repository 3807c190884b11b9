"""Checks become steps that a reader can follow."""

from collections.abc import Iterable

import sympy
from sympy.printing.latex import LatexPrinter

from bellman_proofs.symbolic.facts import Check, Expr
from bellman_proofs.symbolic.record import Step


class _Printer(LatexPrinter):  # type: ignore[misc]
    """Names are LaTeX already, and a difference reads best with what is subtracted last."""

    def _print_Symbol(self, symbol: Expr, style: str = "plain") -> str:
        return str(symbol.name)

    def _hprint_Function(self, name: str) -> str:
        return name if name.startswith("\\") else rf"\{name}"

    def _as_ordered_terms(self, total: Expr, order: object = None) -> list[Expr]:
        return sorted(total.as_ordered_terms(), key=lambda term: term.could_extract_minus_sign())


_latex = _Printer().doprint


def step(prose: str, checks: Iterable[Check], shown: int = 0) -> Step:
    """Checks that make one point. One of them is printed: the first that failed, if any did."""
    listed = list(checks)
    failed = [check for check in listed if not check.held]
    count = f" (One of {len(listed)} checks is shown.)" if len(listed) > 1 else ""
    return Step(prose + count, _formula(failed[0] if failed else listed[shown]), not failed)


def together(prose: str, *checks: Check) -> Step:
    """A few short formulas side by side, such as hypotheses and definitions."""
    return Step(prose, r",\quad ".join(map(_formula, checks)), all(check.held for check in checks))


def _formula(check: Check) -> str:
    left, right = _latex(sympy.S(check.left)), _latex(sympy.S(check.right))
    text = f"{left} {check.relation} {right}"
    if check.terms and check.terms != (check.left - check.right,):
        difference = _latex(check.left - check.right)
        terms = " + ".join(map(_bracketed, check.terms))
        text = f"{difference} = {terms} {check.relation} 0"
    if check.case:
        maximum, candidate = map(_latex, check.case)
        text = rf"\text{{if }} {maximum} = {candidate}: \quad {text}"
    return text


def _bracketed(term: Expr) -> str:
    is_loose = term.is_Add or term.could_extract_minus_sign()
    return rf"\left({_latex(term)}\right)" if is_loose else str(_latex(term))
