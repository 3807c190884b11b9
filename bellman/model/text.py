"""Numbers and labels as text, however long the number and whatever the label holds."""

import reprlib
from decimal import MAX_EMAX, MIN_EMIN, ROUND_CEILING, Context, Decimal
from fractions import Fraction

from gmpy2 import mpq, mpz

LONG_BITS = 2000  # below the fewest digits that Python can be set to refuse printing


class LongFraction(Fraction):
    """A fraction that prints although it may be past Python's limit on digits."""

    __slots__ = ()

    def __str__(self) -> str:
        return fraction_text(self)

    def __repr__(self) -> str:
        return f"Fraction({mpz(self.numerator)}, {mpz(self.denominator)})"


def fraction_text(number: Fraction | int) -> str:
    """`p/q` in full, or `p` for a whole number."""
    return str(mpq(number.numerator, number.denominator))


def decimal_text(number: Fraction | float, digits: int = 6) -> str:
    """Rounded to `digits` significant digits, at any magnitude.

    >>> decimal_text(Fraction(9550, 109)), decimal_text(Fraction(10) ** 400), decimal_text(100)
    ('87.6147', '1e+400', '100')
    """
    if isinstance(number, float):
        return f"{number + 0.0:.{digits}g}"
    top, bottom = mpz(number.numerator), mpz(number.denominator)
    shift = digits + 3 - top.num_digits() + bottom.num_digits()
    leading, rest = divmod(abs(top) * 10 ** max(shift, 0), bottom * 10 ** max(-shift, 0))
    # A last digit of 1 marks what was cut off, so that the rounding below is right.
    truncated = Decimal(f"{'-' if top < 0 else ''}{leading}{int(rest > 0)}e{-shift - 1}")
    rounded = Context(prec=digits, Emin=MIN_EMIN, Emax=MAX_EMAX).normalize(truncated)
    return f"{rounded:f}" if -5 < rounded.adjusted() < digits else f"{rounded:e}"


def number_text(number: Fraction | float, width: int = 24) -> str:
    """For a sentence: exact if that fits in `width` characters, else marked as rounded.

    >>> number_text(Fraction(9, 10)), number_text(Fraction(1, 3)), number_text(Fraction(1, 3**99))
    ('0.9', '1/3', '≈5.82098e-48')
    """
    if isinstance(number, float):
        return repr(float(number))
    short = number.numerator.bit_length() + number.denominator.bit_length() < 8 * width
    if short and 10**width % number.denominator == 0:
        text = decimal_text(number, 3 * width)
    else:
        text = fraction_text(number) if short else ""
    return text if 0 < len(text) <= width else f"≈{decimal_text(number)}"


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


def label_text(label: object) -> str:
    r"""A label on one line, its control characters escaped so that no terminal obeys them.

    >>> label_text("a\x1b[2J"), label_text((1, 2))
    ('a\\x1b[2J', '(1, 2)')
    """
    text = str(label)
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


class _Quoter(reprlib.Repr):
    def repr_int(self, number: int, level: int) -> str:
        return number_text(Fraction(number))

    def repr_Fraction(self, number: Fraction, level: int) -> str:
        return number_text(number)

    repr_LongFraction = repr_Fraction


_quoter = _Quoter()
_quoter.maxstring = _quoter.maxother = 60
_quoter.maxtuple = _quoter.maxlist = 10


def quote(value: object) -> str:
    """Anything that a user gave, short enough for an error message."""
    return label_text(_quoter.repr(value))


def counted(count: int, noun: str) -> str:
    """`1 state`, `2,000 states`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
