"""What a number means."""

import math
import random
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
import sympy

from bellman.errors import InputError, LimitError
from bellman.model.numbers import bare_number, exact, widen
from bellman.model.text import decimal_text, fraction_text, label_text, number_text, quote


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        (0.1, "1/10"),
        (0.1 + 0.2, "3/10"),
        (1 - 0.9, "1/10"),
        (0.3333333333333333, "1/3"),
        (0.33333333333333337, "1/3"),
        (-2 / 7, "-2/7"),
        (1 / 999983, "1/999983"),
        (1e-30, "1e-30"),
        (5e-324, "5e-324"),
        (1e300, "1e300"),
        (1 + 2**-40, "1.0000000000009095"),
        (123456789.123, "123456789.123"),
        (1e15 + 0.25, "1000000000000000.2"),
        (math.pi, "3.141592653589793"),
        (np.float32(0.1), "1/10"),
        (np.float32(1 / 3), "1/3"),
        (np.float32(100.0004), "100.0004"),
        (np.float32(0.12345), "0.12345"),
        (np.float32(0.54321), "44/81"),
        (np.float32(0), "0"),
        (np.float16(0.9), "9/10"),
        (np.longdouble(0.1), "1/10"),
        (np.int64(2**62 + 1), str(2**62 + 1)),
        (Decimal("0.3333333333333333"), "0.3333333333333333"),
        (sympy.Rational(-2, 6), "-1/3"),
        (" 1/3 ", "1/3"),
        ("0.3333333333333333", "0.3333333333333333"),
        ("−.5", "-1/2"),
        ("12.5 %", "1/8"),
        ("1E+400", "1e400"),
    ],
)
def test_meaning(given, meant):
    assert exact(given) == Fraction(meant)
    assert type(exact(given).numerator) is int


@pytest.mark.parametrize(
    "given",
    [
        math.nan,
        -math.inf,
        np.float32("inf"),
        Decimal("NaN"),
        "",
        ".",
        "1/0",
        "1_0",
        "٣",
        None,
        True,
        1j,
        [1],
    ],
)
def test_what_is_no_number(given):
    with pytest.raises(InputError, match=r"^Here: "):
        exact(given, "Here")


@pytest.mark.parametrize(
    "given", ["1e1000000000", Decimal("1e-1000000000"), "1" * 2_000_000], ids="abc"
)
def test_limits(given):
    with pytest.raises(LimitError):
        exact(given)


def test_only_15_to_17_bare_digits_are_a_double():
    assert exact(bare_number("0.33333333333333337")) == Fraction(1, 3)
    assert exact(bare_number("0.33333333333333")) == Fraction("0.33333333333333")
    assert exact(bare_number("0.333333333333333333")) == Fraction("0.333333333333333333")
    assert exact(bare_number("12345678901234567")) == 12345678901234567


def test_a_float_never_moves_more_than_a_few_ulps():
    generator = random.Random(0)
    for _ in range(3000):
        double = generator.uniform(-1, 1) * 10 ** generator.randint(-20, 20)
        assert abs(exact(double) - Fraction(double)) <= Fraction(9, 2) * Fraction(math.ulp(double))
    singles = np.random.default_rng(0).normal(size=3000).astype(np.float32)
    assert (np.abs(widen(singles) - singles) <= 4 * np.spacing(np.abs(singles))).all()


def test_decimals_are_rounded_correctly():
    generator = random.Random(0)
    for _ in range(1000):
        double = generator.uniform(-1, 1) * 10 ** generator.randint(-30, 30)
        assert Decimal(decimal_text(Fraction(double))) == Decimal(f"{double:.6g}")
    assert decimal_text(Fraction(0)) == "0"


def test_long_numbers_go_to_text_and_back():
    number = Fraction(7**9000, 3**9000)
    assert exact(fraction_text(number)) == number
    assert number_text(number).startswith("≈")
    assert len(quote([7**9000, number])) < 60


def test_control_characters_are_escaped():
    assert label_text("é\n\x1b\u202e") == r"é\n\x1b\u202e"
