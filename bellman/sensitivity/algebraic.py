"""Real roots of integer polynomials: found, compared and rounded without floating point.

Roots are isolated by bisection with Descartes' rule of signs.
"""

import copyreg
import math
from fractions import Fraction
from functools import cached_property, total_ordering
from itertools import pairwise
from typing import Any, TypeAlias

from flint import fmpq, fmpq_poly, fmpz_poly

from bellman.model.numbers import coprime_ratio

_SHIFT = fmpz_poly([1, 1])

# FLINT's polynomials do not pickle by themselves, and answers should cross between processes.
copyreg.pickle(fmpz_poly, lambda polynomial: (fmpz_poly, (list(map(int, polynomial.coeffs())),)))


@total_ordering
class Root:
    """The one root of an irreducible polynomial, of degree 2 or more, between two fractions.

    It is irrational, so it equals no fraction and every comparison ends.
    """

    def __init__(self, polynomial: fmpz_poly, low: Fraction, high: Fraction) -> None:
        self.polynomial = polynomial if polynomial.leading_coefficient() > 0 else -polynomial
        self.low, self.high = low, high

    @cached_property
    def _rises(self) -> bool:
        return _sign_at_fraction(self.polynomial, self.high) > 0

    def narrow(self) -> None:
        middle = (self.low + self.high) / 2
        if (_sign_at_fraction(self.polynomial, middle) > 0) == self._rises:
            self.high = middle
        else:
            self.low = middle

    def rank(self) -> int:
        """How many real roots of the polynomial are smaller."""
        return len(_isolate(self.polynomial, Fraction(-_bound(self.polynomial)), self.low))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Root) or self.polynomial != other.polynomial:
            return False
        low, high = max(self.low, other.low), min(self.high, other.high)
        return low < high and sign_at(self.polynomial, low) != sign_at(self.polynomial, high)

    def __lt__(self, other: "Point") -> bool:
        return self != other and _separate(self, other)


Point: TypeAlias = Root | Fraction | float  # the only floats are ±inf


def bracket(point: Point) -> tuple[Any, Any]:
    return (point.low, point.high) if isinstance(point, Root) else (point, point)


def between(low: Point, high: Point) -> Fraction:
    """A short fraction well inside the interval."""
    _separate(low, high)
    start, stop = bracket(low)[1], bracket(high)[0]
    if start == -math.inf:
        start = -1 if stop == math.inf else stop - abs(stop) - 2
    if stop == math.inf:
        stop = start + abs(start) + 2
    middle = Fraction(start + stop, 2)
    return middle.limit_denominator(math.ceil(Fraction(4, stop - start)))


def approximate(point: Point, digits: int = 20) -> Fraction | float:
    """Right to at least this many significant digits, and to as many of its distance from 1."""
    if not isinstance(point, Root):
        return point
    while (point.high - point.low) * 10**digits > min(abs(point.low), abs(1 - point.low)):
        point.narrow()
    return point.low


def roots(polynomial: fmpz_poly, low: Point, high: Point, *, crossing: bool = False) -> list[Point]:
    """Those strictly between `low` and `high`, in order. With `crossing`, only changes of sign."""
    start, stop = bracket(low)[0], bracket(high)[1]
    if polynomial.degree() < 1 or (polynomial.degree() > 1 and not _most(polynomial, start, stop)):
        return []
    found: list[Point] = []
    for factor, power in polynomial.factor()[1]:
        if crossing and power % 2 == 0:
            continue
        if factor.degree() == 1:
            found.append(from_flint(fmpq(-factor[0], factor[1])))
        else:
            found += _isolate(factor, start, stop)
    return sorted(root for root in found if low < root < high)


def sign_at(polynomial: fmpz_poly, point: Point) -> int:
    if isinstance(point, float):
        far = Fraction(_bound(polynomial))
        return _sign_at_fraction(polynomial, far if point > 0 else -far)
    if not isinstance(point, Root):
        return _sign_at_fraction(polynomial, point)
    if polynomial.gcd(point.polynomial).degree() > 0:
        return 0
    while _most(polynomial, point.low, point.high):
        point.narrow()
    return _sign_at_fraction(polynomial, (point.low + point.high) / 2)


def to_flint(number: Fraction) -> fmpq:
    return fmpq(number.numerator, number.denominator)


def from_flint(number: Any) -> Fraction:
    return coprime_ratio(int(number.numerator), int(number.denominator))


def _sign_at_fraction(polynomial: fmpz_poly, point: Fraction) -> int:
    value = polynomial(to_flint(point))
    return (value > 0) - (value < 0)


def _separate(one: Point, other: Point) -> bool:
    """Narrow two different points until there is room between them. True if `one` is smaller."""
    while True:
        (low, high), (other_low, other_high) = bracket(one), bracket(other)
        if high < other_low or other_high < low:
            return bool(high < other_low)
        irrational = [point for point in (one, other) if isinstance(point, Root)]
        max(irrational, key=lambda root: root.high - root.low).narrow()


def _most(polynomial: fmpz_poly, low: Fraction, high: Fraction) -> int:
    """At least the number of roots strictly between, and exactly it if that gives 0 or 1."""
    if low >= 0 and _sign_changes(polynomial) <= 1:  # one positive root at most, and a simple one
        signs = _sign_at_fraction(polynomial, low), _sign_at_fraction(polynomial, high)
        if 0 not in signs:
            return int(signs[0] != signs[1])
    on_unit = fmpq_poly(polynomial)(fmpq_poly([to_flint(low), to_flint(high - low)])).numer()
    return _sign_changes(fmpz_poly(on_unit.coeffs()[::-1])(_SHIFT))


def _sign_changes(polynomial: fmpz_poly) -> int:
    signs = [coefficient > 0 for coefficient in polynomial.coeffs() if coefficient]
    return sum(one != other for one, other in pairwise(signs))


def _isolate(irreducible: fmpz_poly, low: Fraction, high: Fraction) -> list[Root]:
    found, waiting = [], [(low, high)] if low < high else []
    while waiting:
        start, stop = waiting.pop()
        count = _most(irreducible, start, stop)
        if count == 1:
            found.append(Root(irreducible, start, stop))
        elif count:
            middle = between(start, stop)
            waiting += [(middle, stop), (start, middle)]
    return found


def _bound(polynomial: fmpz_poly) -> int:
    """A power of two above the size of every root (Fujiwara)."""
    *lower, top = (int(coefficient).bit_length() for coefficient in polynomial.coeffs())
    exponents = (-((top - 1 - bits) // gap) for gap, bits in enumerate(reversed(lower), 1))
    return 2 << max([0, *exponents])
