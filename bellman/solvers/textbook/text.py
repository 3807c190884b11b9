"""Printing a trace as a textbook would."""

from collections.abc import Sequence
from decimal import ROUND_CEILING, Context, Decimal
from fractions import Fraction
from typing import TypeVar

from bellman.model.text import decimal_text, fraction_text

T = TypeVar("T")


def places_text(number: Fraction | float, places: int) -> str:
    """Rounded to so many decimal places, halves away from zero.

    >>> places_text(Fraction(-1, 8), 2), places_text(Fraction(-1, 800), 2), places_text(2.5, 0)
    ('-0.13', '0.00', '3')
    """
    units = int(abs(Fraction(number)) * 10**places + Fraction(1, 2))
    digits = fraction_text(units).zfill(places + 1)
    sign = "-" if number < 0 and units else ""
    return f"{sign}{digits[:-places]}.{digits[-places:]}" if places else sign + digits


def bound_text(bound: float) -> str:
    """To two digits, rounded up, so that it is still a bound.

    >>> bound_text(0.001), bound_text(0.001001)
    ('0.001', '0.0011')
    """
    rounded = Context(prec=2, rounding=ROUND_CEILING).plus(Decimal(str(bound)))
    return decimal_text(Fraction(rounded) if rounded.is_finite() else bound)


def abridged(items: Sequence[T], most: int | None) -> list[T | None]:
    """The first items and the last two, with None for those left out.

    >>> abridged(range(9), 5)
    [0, 1, 2, None, 7, 8]
    """
    if most is None or len(items) <= most:
        return list(items)
    return [*items[: most - 2], None, *items[-2:]]
