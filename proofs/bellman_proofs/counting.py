"""There are finitely many choices of actions, so a long enough list of them repeats one."""

from bellman.logic.expression import Expression, define, define_recursively, function, integer
from bellman.logic.lemma import Proof, lemma
from bellman.logic.notation import every, indicator, some, total, within
from bellman_proofs.letters import L, N, d, e, i, j, k, m, t, z
from bellman_proofs.sums import sum_monotone, sum_nonnegative, sum_of_ones

choices = define_recursively(
    "choices",
    [k],
    "The number of ways to choose an action in each of the first k states.",
    on=k,
    base=integer(1),
    step=lambda so_far: so_far * m(k - 1),
)
code = define_recursively(
    "code",
    [d, k],
    "The number whose digits are the actions chosen in the first k states.",
    on=k,
    base=integer(0),
    step=lambda so_far: so_far * m(k - 1) + d(k - 1),
)
Distinct = define(
    "Distinct",
    [z, k, N],
    every(j, within(z(j), N) & every(i.below(j), z(i) != z(j))),
    "z(0), …, z(k − 1) are different numbers below N.",
)


def _digits(choice: Expression) -> Expression:
    return every(i, within(choice(i), m(i)))


@lemma(given=[L >= 0, i + 1 <= j], shows=[i * L + L <= j * L])
def carry(proof: Proof) -> None:
    """A higher leading digit outweighs a whole last digit."""
    proof.conclude("Multiply by L.", algebra=True)


@lemma(given=[_digits(d)], shows=[within(code(d, k), choices(k))])
def code_is_in_range(proof: Proof) -> None:
    """A code is below the number of choices."""
    proof.induct(k)
    proof.conclude(
        "The leading digits are in range, and so is the last.",
        carry(i=code(d, k - 1), j=choices(k - 1), L=m(k - 1)),
        carry(i=-1, j=code(d, k - 1), L=m(k - 1)),
        unfold=[code, choices],
    )


@lemma(given=[_digits(d), _digits(e), code(d, k) == code(e, k)], shows=[every(i, d(i) == e(i))])
def code_is_unique(proof: Proof) -> None:
    """Different choices have different codes."""
    proof.induct(k)
    proof.conclude(
        "Neither has higher leading digits than the other, so the last digits agree too.",
        carry(i=code(d, k - 1), j=code(e, k - 1), L=m(k - 1)),
        carry(i=code(e, k - 1), j=code(d, k - 1), L=m(k - 1)),
        unfold=[code],
    )


_hole = t.below(N)


def _taken(count: Expression) -> Expression:
    """1 for each number that is among the first values of z."""
    return function(t, indicator(some(i.below(count), z(i) == t)))


@lemma(given=[Distinct(z, k, N)], shows=[k <= total(_hole, _taken(k)(t))])
def each_takes_a_hole(proof: Proof) -> None:
    """k different numbers take up k places."""
    proof.induct(k)
    fewer = proof.step(
        "All but the last are different too.", Distinct(z, k - 1, N), unfold=[Distinct]
    )
    new = proof.step(
        "The last number takes a new place.",
        (k <= 0) | (within(z(k - 1), N) & (_taken(k)(z(k - 1)) == _taken(k - 1)(z(k - 1)) + 1)),
        unfold=[Distinct],
    )
    proof.conclude(
        "The other places stay taken, so the count rises by at least 1.",
        fewer,
        new,
        sum_monotone(f=_taken(k - 1), g=_taken(k), k=N),
        sum_nonnegative(f=_taken(k), k=N),
    )


@lemma(given=[Distinct(z, k, N), N >= 0], shows=[k <= N])
def pigeonhole(proof: Proof) -> None:
    """There are at most N different numbers below N."""
    proof.conclude(
        "Each place is taken at most once.",
        each_takes_a_hole,
        sum_monotone(f=_taken(k), g=1, k=N),
        sum_of_ones(k=N),
    )
