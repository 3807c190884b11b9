import pickle
from fractions import Fraction
from itertools import pairwise

import gymnasium
import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Interval, Rational

import bellman
from bellman import MDP, discount_ranges, examples, optimal_discounts, strategies
from bellman.errors import CheckFailedError, InputError, LimitError
from bellman.sensitivity import discounts, given_policy
from bellman.sensitivity.curves import Curves
from tests.sensitivity.models import GAMMA, fraction, inside, narrow_window, planted

HALF = Rational(1, 2)
seeded = settings(max_examples=80, derandomize=True, deadline=None, database=None)


def assert_agrees_with_the_solver(mdp, ranges):
    assert (ranges[0].low, ranges[-1].high) == (0, 1)
    for before, after in pairwise(ranges):
        assert before.high == after.low
        assert before.policy != after.policy
    for piece in ranges:
        ends = [fraction(end) for end in (piece.low, piece.high) if end.is_Rational and end < 1]
        for discount in inside(piece) + ends:
            assert bellman.check(mdp.replace(discount=discount), policy=piece.policy).optimal


def test_the_two_state_example_changes_at_ten_elevenths():
    early, late = ranges = discount_ranges(examples.two_state())
    assert (early.low, early.high, late.high) == (0, Rational(10, 11), 1)
    assert (early.policy, ranges.blackwell_policy) == ((1, 0), (0, 0))
    assert sympy.cancel(early.value(0) - (10 - GAMMA / (1 - GAMMA))) == 0
    assert late.interval == Interval.Ropen(Rational(10, 11), 1)


def test_the_forest_changes_at_a_radical():
    assert discount_ranges(examples.forest()).breakpoints == ((5 * sympy.sqrt(2) - 5) / 9,)


def test_a_window_that_a_grid_of_samples_misses():
    ranges, ends = discount_ranges(narrow_window()), (Rational("0.951"), Rational("0.954"))
    assert ranges.breakpoints == ends
    assert [piece.policy[0] for piece in ranges] == [0, 1, 0]
    expected = Interval(0, ends[0]) | Interval.Ropen(ends[1], 1)
    assert optimal_discounts(narrow_window(), [0, 0, 0, 0]) == expected


def test_a_tangency_is_no_breakpoint_but_an_isolated_point():
    for point in (HALF, sympy.sqrt(2) / 2, sympy.CRootOf(sympy.sympify("x**3 + x - 1"), 0)):
        mdp = planted(-(sympy.minimal_polynomial(point, GAMMA) ** 2))
        (piece,) = discount_ranges(mdp)
        assert piece.optimal_actions(0) == ("stop",)
        assert optimal_discounts(mdp, ["go", *piece.policy[1:]]) == sympy.FiniteSet(point)


def test_a_tie_at_0_or_at_1_makes_no_piece():
    mdp = planted(-GAMMA * (1 - GAMMA))
    (piece,) = discount_ranges(mdp)
    assert optimal_discounts(mdp, ["go", *piece.policy[1:]]) == sympy.FiniteSet(0)


def test_a_piece_narrower_than_any_double_is_found():
    low, high = HALF, HALF + Rational(1, 10**400)
    ranges = discount_ranges(planted((GAMMA - low) * (high - GAMMA)))
    assert ranges.breakpoints == (low, high)
    assert "3 pieces" in repr(ranges)


@seeded
@given(st.dictionaries(st.integers(0, 8), st.integers(1, 3), max_size=4), st.sampled_from([-1, 1]))
def test_planted_roots_cut_exactly_where_the_sign_changes(powers, sign):
    gain = sign * sympy.prod((8 * GAMMA - root) ** power for root, power in powers.items())
    mdp, crossings = planted(gain), [r for r in sorted(powers) if powers[r] % 2 and 0 < r < 8]
    ranges = discount_ranges(mdp)
    assert ranges.breakpoints == tuple(Rational(root, 8) for root in crossings)
    where = optimal_discounts(mdp, ["go", *ranges[0].policy[1:]])
    for point in (Rational(i, 16) for i in range(17)):
        assert (point in where) == (point < 1 and sympy.S(gain).subs(GAMMA, point) >= 0)


@seeded
@given(strategies.mdps(min_states=2, max_states=6), st.booleans())
def test_pieces_and_their_values_agree_with_the_solver(mdp, minimize):
    mdp = mdp.replace(minimize=minimize)
    ranges = discount_ranges(mdp)
    assert_agrees_with_the_solver(mdp, ranges)
    for piece in ranges:
        point = inside(piece)[0]
        values = [value.subs(ranges.symbol, point) for value in piece.values]
        assert values == list(bellman.solve(mdp.replace(discount=point)).values)
        assert ranges.at(point) is piece
        assert piece.interval.is_subset(optimal_discounts(mdp, piece.policy))


@seeded
@given(st.data())
def test_a_given_policy_is_optimal_exactly_where_the_checker_says(data):
    mdp = data.draw(strategies.mdps(max_states=3, max_actions=2))
    policy = data.draw(strategies.policies(mdp))
    where = optimal_discounts(mdp, policy)
    breakpoints = [fraction(point) for point in discount_ranges(mdp).breakpoints]
    for point in [*breakpoints, *(Fraction(i, 7) for i in range(7))]:
        assert (point in where) == bellman.check(mdp.replace(discount=point), policy=policy).optimal


def test_the_grid():
    ranges = discount_ranges(examples.forbidden_grid())
    assert len(ranges) == 8
    assert_agrees_with_the_solver(examples.forbidden_grid(), ranges)


def test_the_large_lake_on_both_sides_of_each_breakpoint():
    lake = MDP.from_gymnasium(gymnasium.make("FrozenLake8x8-v1"), discount=0.9)
    ranges = discount_ranges(lake)
    assert len(ranges) == 26
    for before, after in pairwise(ranges):
        below = Fraction(int(float(after.low) * 10**8), 10**8)
        assert bellman.check(lake.replace(discount=below), policy=before.policy)
        above = lake.replace(discount=below + Fraction(1, 10**8))
        assert not bellman.check(above, policy=before.policy)


def test_rows_of_doubles_with_unlike_denominators():
    random = np.random.default_rng(3)
    P, R = random.dirichlet([0.2] * 12, (12, 3)), random.random((12, 3))
    mdp = MDP.from_arrays(P, R, discount=0.9)
    ranges = discount_ranges(mdp)
    assert len(ranges) > 1
    assert_agrees_with_the_solver(mdp, ranges)


def test_a_model_with_nothing_to_choose():
    (piece,) = discount_ranges(MDP({"end": {}}, discount=1))
    assert (piece.policy, piece.values) == ((None,), (0,))


def test_wrong_polynomials_are_caught_by_the_solver(monkeypatch):
    right = discounts.discount_curves

    def doubled(chain, n_pairs):
        curves = right(chain, n_pairs)
        return Curves(curves.numerators, 2 * curves.denominator)

    monkeypatch.setattr(discounts, "discount_curves", doubled)
    with pytest.raises(CheckFailedError):
        discount_ranges(examples.forest())


def test_a_wrong_span_is_caught_by_the_solver(monkeypatch):
    monkeypatch.setattr(given_policy, "_where_not_positive", lambda gain, span: [span])
    with pytest.raises(CheckFailedError):
        optimal_discounts(examples.two_state(), [0, 0])


@pytest.mark.parametrize("size", [600, 3000])
def test_a_model_that_would_take_too_long_is_refused(size):
    ring = {
        s: {a: [(0.37, (s + 1) % size, s), (0.63, (s - a) % size, 0)] for a in (1, 2)}
        for s in range(size)
    }
    with pytest.raises(LimitError, match="Use a smaller model"):
        discount_ranges(MDP(ring, discount=0.9))


def test_bad_input_is_named():
    with pytest.raises(InputError, match="not a model"):
        discount_ranges("forest")
    with pytest.raises(InputError, match="no action 'burn'"):
        optimal_discounts(examples.forest(), ["burn"] * 3)
    with pytest.raises(InputError, match=r"1 is outside the range.*\[0, 1\)"):
        discount_ranges(examples.forest()).at(1)


def test_ranges_show_themselves_report_progress_and_pickle():
    mdp = MDP({"<b>": {"now": [(1, None, 2, True)], "on": [(1, "<b>", 1)]}}, discount=0.9)
    found = []
    ranges = discount_ranges(mdp, progress=found.append)
    assert found == [1, 2]
    assert repr(ranges).splitlines()[-1] == "  from 0.5  <b>: now → on"
    assert repr(ranges[1]) == "<Piece [0.5, 1): ('on',)>"
    assert "&lt;b&gt;: now → on" in ranges._repr_html_()
    assert pickle.loads(pickle.dumps(ranges)).breakpoints == (HALF,)
