"""The laws in doubles, as on a model too large for exact ones."""

import numpy as np
import pytest

import bellman
from bellman import examples
from bellman.laws import LAWS
from bellman.laws.comparison import at_most, below, equal
from bellman.laws.float_case import FloatCase
from bellman.laws.subject import Subject
from tests.laws import faults

IN_FLOATS = [name for name, law in LAWS.items() if not law.exact_only]


def test_the_laws_hold_within_their_allowance():
    for mdp, inputs in faults.generated()[::5]:
        case = FloatCase(mdp, inputs=type(inputs)(seed=inputs.seed))
        assert case.is_telling
        assert not [found for name in IN_FLOATS if (found := LAWS[name].run(case).witness)]


@pytest.mark.parametrize(
    ("name", "part"),
    [
        ("unique-fixed-point", "solve"),
        ("affine-invariance", "solve"),
        ("myopic", "solve"),
        ("policy-improvement", "evaluate"),
        ("deterministic-optimum", "evaluate"),
    ],
)
@pytest.mark.parametrize("error", [1e-5, np.nan])
def test_a_small_error_or_nan_is_seen(name, part, error):
    def wrong(*arguments, **options):
        return getattr(bellman, part)(*arguments, **options).values + error

    case = FloatCase(examples.frozen_lake(), Subject(**{part: wrong}))
    assert LAWS[name].run(case).witness


def test_the_allowance_follows_the_size_of_the_values():
    case = FloatCase(examples.machine())  # rewards up to 10, and so values up to 100
    assert (case.tolerance, case.allowance) == pytest.approx((1e-8, 16e-8))
    assert case.with_rewards(case.model.reward * 5).tolerance == case.tolerance


@pytest.mark.parametrize("compare", [at_most, below, equal])
def test_a_comparison_may_miss_by_the_allowance_and_no_more(compare):
    assert compare("", np.array([1.4, 1.6]), 1.0).misses(0.5).tolist() == [False, True]


@pytest.mark.parametrize(
    ("reward", "discount"), [("1e400", "0.5"), ("1e-250", "0.5"), (1, "0.99999999")]
)
def test_doubles_are_not_trusted_at_the_extremes(reward, discount):
    assert not FloatCase(bellman.MDP([[[(1, 0, reward)]]], discount)).is_telling
