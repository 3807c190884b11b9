"""When probabilities that do not sum to 1 miss it only by rounding."""

import sys
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from gmpy2 import mpz, remove
from numpy.typing import NDArray

from bellman.model.column import Column
from bellman.model.graph import Graph
from bellman.model.text import number_text

LARGEST_MISS = Fraction(1, 200)


def validate(graph: Graph, probabilities: Column) -> None:
    """Refuse a negative probability, and a row that misses 1 by more than rounding."""
    entries, counts = probabilities.entries, np.diff(graph.first_outcome)
    if not len(counts):
        return
    if counts.min() == 0:
        raise graph.pair_error(int(counts.argmin()), sum_problem(Fraction(0)))
    if entries.min() < 0:
        first = int((entries < 0).argmax())
        value = number_text(entries[first])
        raise graph.outcome_error(first, f"the probability {value} is negative. Give 0 or more.")
    with np.errstate(over="ignore"):
        misses = np.abs(np.add.reduceat(entries, graph.first_outcome[:-1]) - 1)
    epsilon = probabilities.epsilon
    if epsilon and probabilities.holds_doubles and 1e-12 < misses.max() < 1:
        epsilon = max(epsilon, float_epsilon(entries))
    suspects = misses > _float_allowance(counts, epsilon) if epsilon else misses != 0
    for pair in np.flatnonzero(suspects).tolist():
        row = probabilities.fractions(graph.outcomes(pair))
        if not is_rounded(row, epsilon):
            raise graph.pair_error(pair, sum_problem(sum(row, Fraction(0))))


def is_rounded(row: Sequence[Fraction], epsilon: float = sys.float_info.epsilon) -> bool:
    """Whether rounding, of floats with this epsilon or of printed decimals, explains the sum.

    >>> is_rounded([Fraction("0.333")] * 3), is_rounded([Fraction("0.5"), Fraction("0.499")])
    (True, False)
    """
    miss = abs(sum(row, Fraction(0)) - 1)
    if miss <= (float(_float_allowance(len(row), epsilon)) if epsilon else 0):
        return True
    return miss < min(LARGEST_MISS, _print_allowance([entry for entry in row if entry]))


def float_epsilon(floats: NDArray[Any]) -> float:
    """Of their type; but probabilities computed in float32 keep its rounding as doubles."""
    was_single = floats.itemsize > 4 and (floats.clip(0, 2).astype(np.float32) == floats).all()
    return float(np.finfo(np.float32 if was_single else floats.dtype).eps)


def sum_problem(total: Fraction) -> str:
    return (
        f"the probabilities sum to {number_text(total)}, not 1. "
        "Correct them; a fraction such as 1/3 may be written as one."
    )


def _float_allowance(count: int | NDArray[Any], epsilon: float) -> Any:
    return np.clip((count + 8) * epsilon, 1e-12, float(LARGEST_MISS))


def _print_allowance(row: Sequence[Fraction]) -> Fraction:
    """Half a unit in the last printed place of each entry, if all were printed alike.

    Trailing zeros are gone by now, so the longest entry shows how many places, or how many
    significant digits, were printed. Three places count only if every entry shows them.
    Entries of four or more places may instead be cut off, as in 0.6666, by up to a whole unit.
    """
    decimals = [shape for entry in row if (shape := _decimal_shape(entry))]
    most_places = max((places for places, _ in decimals), default=0)
    most_digits = max((digits for _, digits in decimals), default=0)
    if most_digits < 3 or (most_places < 4 and any(places < 3 for places, _ in decimals)):
        return Fraction(0)
    printed = [min(most_places, places + most_digits - digits) for places, digits in decimals]
    if most_digits < 4:
        printed = [most_places] * len(decimals)
    rounded = sum((Fraction(1, 2 * 10**places) for places in printed), Fraction(0))
    full_length = sum(places == most_places >= 4 for places, _ in decimals)
    return max(rounded, Fraction(full_length, 10**most_places))


def _decimal_shape(number: Fraction) -> tuple[int, int] | None:
    """The places and significant digits of a decimal that terminates."""
    rest, twos = remove(number.denominator, 2)
    rest, fives = remove(rest, 5)
    if rest != 1:
        return None
    places = max(twos, fives)
    return places, len(str(mpz(10) ** places * number.numerator // number.denominator))
