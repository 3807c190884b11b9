"""Models whose breakpoints are known by construction, and points to try."""

from fractions import Fraction

import sympy

from bellman import MDP

GAMMA = sympy.Symbol("gamma")


def planted(polynomial):
    """In state 0, "go" is worth this polynomial in γ and "stop" is worth 0."""
    first, *later = sympy.Poly(polynomial, GAMMA).all_coeffs()[::-1]
    table = {0: {"stop": [(1, None, 0, True)], "go": [(1, 1, first)]}}
    table |= {s: {"on": [(1, s + 1, reward)]} for s, reward in enumerate(later, 1)}
    return MDP(table | {len(later) + 1: {}}, discount=0)


def narrow_window():
    """Action 1 is better in state 0 only between 0.951 and 0.954."""
    successors = [[3, 1], [2, 2], [3, 3], [3, 3]]
    rewards = [[0, -0.907254], [1.905, 1.905], [-1, -1], [0, 0]]
    table = [
        [[(1, t, reward)] for t, reward in zip(*row, strict=True)]
        for row in zip(successors, rewards, strict=True)
    ]
    return MDP(table, discount=0.9)


def fraction(number):
    rational = sympy.Rational(number.evalf(40)) if not number.is_Rational else number
    return Fraction(rational.p, rational.q)


def inside(piece):
    """Rational points across a piece, two of them very near its ends."""
    low = None if piece.low.is_infinite else fraction(piece.low)
    high = (low or 0) + 1000 if piece.high.is_infinite else fraction(piece.high)
    low = high - 2000 if low is None else low
    shares = Fraction(1, 10**9), Fraction(1, 3), 1 - Fraction(1, 10**9)
    return [low + (high - low) * share for share in shares]
