"""Finite sums and means."""

from bellman.logic.expression import Expression, Value, choose, define, function, variables
from bellman.logic.lemma import Proof, lemma
from bellman.logic.notation import SUM, Index, every, indicator, total, within
from bellman_proofs.letters import M, N, c, f, g, h, i, j, k, n, t, v, w, x, y

Distribution = define(
    "Distribution",
    [w, k],
    every(i, w(i) >= 0) & (total(i, w(i)) == 1),
    "A probability distribution over 0, …, k − 1.",
)


def dot(index: Index, weights: Expression, values: Expression) -> Expression:
    return total(index, weights(index) * values(index))


def point(at: Value) -> Expression:
    """The vector that is 1 at one index and 0 elsewhere."""
    index = Index(variables("i", "Int")[0], k)  # A new one: `at` may mention any of ours.
    return function(index, indicator(index == at))


@lemma(
    given=[every(i, f(i) <= g(i))],
    shows=[
        total(i, f(i)) <= total(i, g(i)),
        every(i, g(i) - f(i) <= total(j, g(j)) - total(j, f(j))),
    ],
)
def sum_monotone(proof: Proof) -> None:
    """Larger terms give a larger sum, by at least the gap in any one term."""
    proof.induct(k)
    proof.conclude("The last term only widens the gap.", unfold=[SUM])


@lemma(given=[every(i, f(i) == g(i))], shows=[total(i, f(i)) == total(i, g(i))])
def sum_congruent(proof: Proof) -> None:
    """Equal terms give equal sums."""
    proof.conclude("Each sum is at most the other.", sum_monotone, sum_monotone(f=g, g=f))


@lemma(
    given=[every(i, h(i) == x * f(i) + y * g(i))],
    shows=[total(i, h(i)) == x * total(i, f(i)) + y * total(i, g(i))],
)
def sum_linear(proof: Proof) -> None:
    """Summing is linear."""
    proof.induct(k)
    proof.conclude("Split the last term off each sum.", unfold=[SUM], algebra=True)


@lemma(given=[every(i, h(i) == 0)], shows=[total(i, h(i)) == 0])
def sum_of_zeros(proof: Proof) -> None:
    """Zeros add up to zero."""
    proof.conclude("Take both factors to be 0.", sum_linear(x=0, y=0))


@lemma(
    given=[every(i, f(i) >= 0)],
    shows=[total(i, f(i)) >= 0, every(i, f(i) <= total(j, f(j)))],
)
def sum_nonnegative(proof: Proof) -> None:
    """A sum of nonnegative terms is at least 0, and at least each term."""
    proof.conclude("Compare it with a sum of zeros.", sum_monotone(f=0, g=f), sum_of_zeros(h=0))


@lemma(
    given=[every(i, f(i) >= 0), k >= N],
    shows=[total(i.below(N), f(i)) <= total(i, f(i))],
)
def sum_of_fewer_terms(proof: Proof) -> None:
    """Leaving out nonnegative terms does not raise a sum."""
    proof.induct(k)
    proof.conclude("Either nothing is left out, or the last term is.", unfold=[SUM])


@lemma(given=[k >= 0], shows=[total(i, 1) == k])
def sum_of_ones(proof: Proof) -> None:
    """Ones add up to their number."""
    proof.induct(k)
    proof.conclude("Split off the last one.", unfold=[SUM])


@lemma(
    given=[every(i, h(i) == x * f(i) + y * g(i) + c)],
    shows=[dot(i, w, h) == x * dot(i, w, f) + y * dot(i, w, g) + c * total(i, w(i))],
)
def weighted_sum_linear(proof: Proof) -> None:
    """A weighted sum is linear in its values."""
    proof.induct(k)
    proof.conclude("Split the last term off each sum.", unfold=[SUM], algebra=True)


@lemma(
    given=[every(i, (w(i) == h(i)) & (f(i) == g(i)))],
    shows=[dot(i, w, f) == dot(i, h, g)],
)
def weighted_sum_congruent(proof: Proof) -> None:
    """Equal weights and values give equal weighted sums."""
    proof.conclude("The terms are equal.", sum_congruent(f=w * f, g=h * g))


@lemma(
    given=[every(i, w(i) >= 0), every(i, f(i) <= g(i))],
    shows=[dot(i, w, f) <= dot(i, w, g)],
)
def weighted_sum_monotone(proof: Proof) -> None:
    """With nonnegative weights, larger values give a larger weighted sum."""
    proof.conclude("Each term grows.", sum_monotone(f=w * f, g=w * g), algebra=True)


@lemma(
    given=[Distribution(w, k), every(i, h(i) == x * f(i) + c)],
    shows=[dot(i, w, h) == x * dot(i, w, f) + c],
)
def mean_affine(proof: Proof) -> None:
    """Scaling and shifting the values scales and shifts their mean."""
    proof.conclude(
        "The weights add up to 1.", weighted_sum_linear(y=0), unfold=[Distribution], algebra=True
    )


@lemma(given=[Distribution(w, k)], shows=[total(i, w(i) * c) == c])
def mean_of_constant(proof: Proof) -> None:
    """The mean of a constant is that constant."""
    proof.conclude("Scale by 0 and shift.", mean_affine(h=c, x=0))


@lemma(
    given=[Distribution(w, k), every(i, f(i) <= g(i) + c)],
    shows=[dot(i, w, f) <= dot(i, w, g) + c],
)
def mean_shift(proof: Proof) -> None:
    """If no value exceeds its counterpart by more than c, then neither does the mean."""
    proof.conclude(
        "Compare f with g + c, whose mean is that of g plus c.",
        weighted_sum_monotone(g=g + c),
        mean_affine(h=g + c, x=1, f=g),
        unfold=[Distribution],
    )


@lemma(given=[Distribution(w, k), every(i, f(i) <= c)], shows=[dot(i, w, f) <= c])
def mean_at_most(proof: Proof) -> None:
    """A mean is at most any upper bound of its values."""
    proof.conclude("Compare with the constant.", mean_shift(g=c, c=0), mean_of_constant)


@lemma(given=[Distribution(w, k), every(i, c <= f(i))], shows=[c <= dot(i, w, f)])
def mean_at_least(proof: Proof) -> None:
    """A mean is at least any lower bound of its values."""
    proof.conclude("Compare with the constant.", mean_shift(f=c, g=f, c=0), mean_of_constant)


@lemma(
    given=[every(i, h(i) == choose(i == j, c, 0))],
    shows=[total(i, h(i)) == choose(within(j, k), c, 0)],
)
def sum_of_one_term(proof: Proof) -> None:
    """A sum with one term that is not zero is that term."""
    proof.induct(k)
    proof.conclude("The term is the last one, or an earlier one, or absent.", unfold=[SUM])


@lemma(given=[within(j, k)], shows=[Distribution(point(j), k), dot(i, point(j), f) == f(j)])
def point_mass(proof: Proof) -> None:
    """All weight on one index is a distribution, and its mean is the value there."""
    term = proof.step(
        "Every other term vanishes.",
        every(i, point(j)(i) * f(i) == choose(i == j, f(i), 0)),
        algebra=True,
    )
    proof.conclude(
        "Both sums have a single term.",
        term,
        sum_of_one_term(h=point(j), c=1),
        sum_of_one_term(h=point(j) * f, c=f(j)),
        unfold=[Distribution],
    )


def _column(rows: Expression) -> Expression:
    """Entry t of the weighted sum of the first rows of M."""
    return total(i.below(rows), w(i) * M(i, t))


@lemma(shows=[total(i, w(i) * dot(t, M(i), v)) == total(t, _column(k) * v(t))])
def sums_swap(proof: Proof) -> None:
    """The product of a row vector, a matrix and a column vector is associative."""
    proof.induct(k)
    now, before = (function(t, _column(rows) * v(t)) for rows in (k, k - 1))
    proof.conclude(
        "Split the last row off both sides.",
        sum_of_zeros(h=now, k=n),
        sum_linear(h=now, x=1, f=before, y=w(k - 1), g=M(k - 1) * v, k=n),
        unfold=[SUM],
        algebra=True,
    )
