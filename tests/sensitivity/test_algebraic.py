import math
import random
from fractions import Fraction

import pytest
import sympy
from flint import fmpz_poly

from bellman.sensitivity.algebraic import approximate, between, roots, sign_at
from bellman.sensitivity.numbers import exact_text, point_text, to_sympy

X = fmpz_poly([0, 1])


@pytest.mark.parametrize("seed", range(25))
def test_roots_are_those_that_sympy_finds(seed):
    pick = random.Random(seed)
    factors = [[pick.randint(-9, 9) for _ in range(pick.randint(1, 6))] + [3] for _ in range(3)]
    polynomial = math.prod(fmpz_poly(factor) ** pick.randint(1, 2) for factor in factors)
    theirs = sympy.Poly(list(map(int, polynomial.coeffs()))[::-1], sympy.Symbol("x"))
    expected = [(root, power) for root, power in theirs.real_roots(multiple=False) if -2 < root < 3]
    for crossing in (False, True):
        found = roots(polynomial, Fraction(-2), Fraction(3), crossing=crossing)
        wanted = [float(root) for root, power in expected if power % 2 or not crossing]
        assert [float(to_sympy(root)) for root in found] == pytest.approx(wanted)
        assert [float(approximate(root)) for root in found] == pytest.approx(wanted)


def test_roots_closer_than_any_double_are_ordered_and_parted():
    big = 10**200
    low, high = roots((2 * big * X - big) ** 2 - 2, Fraction(0), Fraction(1))
    assert low < Fraction(1, 2) < high
    assert low != high
    assert low < between(low, high) < high


def test_one_root_found_twice_is_equal_to_itself():
    (one,) = roots(2 * X**2 - 1, Fraction(0), Fraction(1))
    (other,) = roots((1 - 2 * X**2) * (X**2 + 1), Fraction(2, 3), Fraction(5))
    assert one == other
    assert not one < other
    assert [sign_at(p, one) for p in (4 * X**4 - 1, 99 * X - 70, 70 - 99 * X)] == [0, 1, -1]


def test_text_is_exact_where_that_is_short():
    (cubic,) = roots(X**3 + X - 1, Fraction(0), Fraction(1))
    (square,) = roots(2 * X**2 - 1, Fraction(0), Fraction(1))
    texts = {
        "≈0.682328 (a root of γ^3 + γ - 1)": cubic,
        "√2/2 ≈ 0.707107": square,
        "0.951": Fraction(951, 1000),
        "≈0.333333": Fraction(10**5000, 3 * 10**5000 + 1),
        "-∞": -math.inf,
    }
    for text, point in texts.items():
        assert point_text(point) == exact_text(to_sympy(point)) == text
