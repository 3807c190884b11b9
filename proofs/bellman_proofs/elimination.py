"""The linear system x = b + Mx has a solution if the rows of M add up to less than 1.

The proof is Gaussian elimination, so it needs no limits. The vector b is column n of M.
"""

from bellman.logic.expression import Expression, define, define_recursively, function
from bellman.logic.lemma import Proof, lemma
from bellman.logic.notation import SUM, every, implies, maximum, total, within
from bellman_proofs.letters import M, f, i, j, k, n, s, t, v
from bellman_proofs.maxima import argmax, maximum_is_bound, maximum_is_reached
from bellman_proofs.sums import (
    dot,
    sum_of_fewer_terms,
    weighted_sum_congruent,
    weighted_sum_linear,
    weighted_sum_monotone,
)

Leaky = define(
    "Leaky",
    [M],
    every(s, every(t, M(s, t) >= 0) & (total(t, M(s, t)) < 1)),
    "A nonnegative matrix whose rows add up to less than 1.",
)
eliminate = define_recursively(
    "eliminate",
    [M, k, s, t],
    "The system x = b + Mx, with b as column n, once its first k unknowns are eliminated.",
    on=k,
    base=M(s, t),
    step=lambda E: E(s, t) + E(k - 1, t) / (1 - E(k - 1, k - 1)) * E(s, k - 1),
)

_column_index = j.below(n + 1)


def _column(rounds: Expression, index: Expression) -> Expression:
    return function(s, eliminate(M, rounds, s, index))


def _substituted(rounds: Expression) -> Expression:
    """Each column solves the system in which only the first unknowns appear on the right."""
    entry = M(s, j) + dot(i.below(rounds), M(s), _column(rounds, j))
    return every((s, _column_index), eliminate(M, rounds, s, j) == entry)


@lemma(
    given=[Leaky(M), k <= n, every(j, f(j) == dot(i, M(j), f))],
    shows=[every(j, f(j) <= 0)],
)
def maximum_principle(proof: Proof) -> None:
    """A vector that a leaky matrix leaves unchanged has no positive entry."""
    top, row = maximum(i, f(i)), M(argmax(f, k))
    weight = total(i, row(i))
    bounded = proof.step(
        "The largest entry is at most itself times the weight of its row, which is below 1.",
        implies(k >= 1, (top <= top * weight) & (weight < 1)),
        maximum_is_reached,
        maximum_is_bound,
        weighted_sum_monotone(w=row, g=top),
        weighted_sum_linear(w=row, h=top, x=0, y=0, c=top),
        sum_of_fewer_terms(f=row, N=k, k=n),
        unfold=[Leaky],
    )
    low = proof.step("So it is not positive.", implies(k >= 1, top <= 0), bounded, algebra=True)
    proof.conclude("Nor is any other entry.", low, maximum_is_bound)


_pivot = eliminate(M, k, k, k)


@lemma(given=[Leaky(M), within(k, n), _substituted(k)], shows=[_pivot != 1])
def pivot_is_safe(proof: Proof) -> None:
    """Elimination never divides by zero."""
    unit = proof.step(
        "Suppose that the pivot is 1. Multiplying by it then changes nothing.",
        implies(_pivot == 1, every(s, M(s, k) * _pivot == M(s, k))),
        algebra=True,
    )
    proof.conclude(
        "Its column would be unchanged by the first k + 1 rows of M, yet have a positive entry.",
        unit,
        maximum_principle(f=_column(k, k), k=k + 1),
        unfold=[SUM],
        at=[k],
    )


@lemma(given=[Leaky(M), within(k, n), _substituted(k)], shows=[_substituted(k + 1)])
def elimination_step(proof: Proof) -> None:
    """Eliminating one more unknown keeps the columns consistent."""
    factor = eliminate(M, k, k, j) / (1 - _pivot)
    new, old, pivots = _column(k + 1, j), _column(k, j), _column(k, k)
    update = proof.step(
        "Each new column is the old one plus a multiple of the pivot's column.",
        every(s, new(s) == old(s) + factor * pivots(s)),
        unfold=[eliminate],
    )
    diagonal = proof.step(
        "In the pivot's own row, the new entry is that multiple.",
        new(k) == factor,
        update,
        pivot_is_safe,
        algebra=True,
    )
    sums = proof.step(
        "Weight the new column by a row of M.",
        dot(i.below(k + 1), M(s), new)
        == dot(i, M(s), old) + factor * dot(i, M(s), pivots) + M(s, k) * factor,
        update,
        diagonal,
        weighted_sum_linear(w=M(s), h=new, x=1, f=old, y=factor, g=pivots, c=0),
        unfold=[SUM],
    )
    proof.conclude(
        "The old column and the pivot's column were both consistent.",
        update,
        sums,
        algebra=True,
    )


@lemma(given=[Leaky(M), k <= n], shows=[_substituted(k)])
def elimination_invariant(proof: Proof) -> None:
    """The columns are consistent after any number of eliminations."""
    proof.induct(k)
    start = proof.step(
        "At the start the sums are empty.",
        implies(k <= 0, _substituted(k)),
        unfold=[eliminate, SUM],
    )
    proof.conclude("Each step keeps it so.", start, elimination_step(k=k - 1))


@lemma(
    given=[Leaky(M), every(s, v(s) == eliminate(M, n, s, n))],
    shows=[every(s, v(s) == M(s, n) + dot(t, M(s), v))],
)
def elimination_solves(proof: Proof) -> None:
    """Once every unknown is eliminated, column n solves x = b + Mx."""
    proof.conclude(
        "Read the invariant at column n.",
        elimination_invariant(k=n),
        weighted_sum_congruent(w=M(s), h=M(s), f=v, g=_column(n, n), k=n),
        at=[n],
    )
