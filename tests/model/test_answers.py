"""Policies and values as people give them, through the operators, `evaluate` and `check`."""

from fractions import Fraction

import numpy as np
import pytest

import bellman
from bellman import MDP
from bellman.errors import InputError

MACHINE = MDP(
    {
        "ok": {"run": [(0.9, "ok", 10), (0.1, "worn", 10)]},
        "worn": {"run": [(1, "worn", 4)], "fix": [(1, "ok", -5)]},
    },
    discount=0.9,
)
OPTIMUM = [Fraction(9550, 109), Fraction(8050, 109)]


@pytest.mark.parametrize(
    "policy",
    [
        {"worn": {"run": 0.5, "fix": "1/2"}, "ok": "run"},
        ["run", {"run": Fraction(1, 2), "fix": 0.5}],
        [[1], np.float32([0.5, 0.5])],
    ],
)
def test_stochastic_policies(policy):
    values = bellman.evaluate(MACHINE, policy).values
    assert list(values) == [Fraction(5455, 64), Fraction(4405, 64)]


def test_actions_that_are_tuples_are_not_read_as_probabilities():
    mdp = MDP({"s": {(0, 1): [(1, "s", 0)], (1, 0): [(1, "s", 1)]}}, 0.5)
    assert bellman.check(mdp, policy=[[0, 1]]).policy_loss == 2
    assert bellman.check(mdp, policy=np.array(bellman.solve(mdp).policy)).optimal


@pytest.mark.parametrize(
    "policy",
    [
        np.eye(3, dtype=bool)[[2]],
        [(0, 0, 1)],
        [np.array(2)],
        [np.float32([1e-3, 1e-3, 0.998]).tolist()],
    ],
)
def test_policies_as_arrays(policy):
    mdp = MDP([[[(1, 0, reward)] for reward in (0, 0, 1)]], 0)
    assert bellman.evaluate(mdp, policy).value(0) == pytest.approx(1, abs=0.003)


def test_a_large_easy_model_is_judged_exactly_when_floats_cannot_tell():
    mdp = MDP([[[(1, None, reward, True)] for reward in (1, 1, 0)]] * 3000, 0.9)
    assert bellman.check(mdp, values=[1] * 3000, policy=[1] * 3000).optimal is True


def test_the_operators_agree_in_floats():
    policy = ["run", {"run": 0.25, "fix": 0.75}]
    assert list(bellman.backup(MACHINE, [10, 0])) == [Fraction("18.1"), 4]
    assert list(bellman.policy_backup(MACHINE, policy, [20, 0])) == [Fraction("26.2"), 10.75]
    assert bellman.backup(MACHINE, [10, 0], exact=False) == pytest.approx([18.1, 4])
    assert bellman.policy_backup(MACHINE, policy, [20, 0], exact=False) == pytest.approx(
        [26.2, 10.75]
    )
    assert bellman.greedy_actions(MACHINE, [10, 0]) == (("run",), ("run", "fix"))
    assert bellman.greedy_policy(MACHINE, OPTIMUM) == ("run", "fix")


def test_check_measures_and_advises():
    judged = bellman.check(MACHINE, [OPTIMUM[0], 74], {"ok": "run", "worn": "run"})
    assert judged.optimal is False
    assert (judged.value_error, judged.worst_state) == (74 - OPTIMUM[1], "worn")
    assert (judged.policy_loss, judged.improvement) == (OPTIMUM[1] - 40, ("worn", "fix"))
    assert "action 'fix' in state 'worn'" in str(judged)
    assert bellman.check(MACHINE, OPTIMUM, ["run", "fix"]).optimal is True


def test_rounded_values_are_close_but_not_called_optimal():
    judged = bellman.check(MACHINE, [round(float(value), 6) for value in OPTIMUM])
    assert not judged.optimal
    assert judged.within(1e-6)
    assert not judged.within(1e-9)


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ({"policy": {"ok": "fix", "worn": "fix"}}, ["'ok'", "'fix'", "('run',)"]),
        ({"policy": {"ok": "run"}}, ["'worn'", "missing"]),
        ({"policy": {"ok": "run", "worn": "run", "new": "run"}}, ["'new'"]),
        ({"policy": ["run", None]}, ["'worn'", "None"]),
        ({"policy": ["run", {"run": 0.5, "fix": 0.4}]}, ["'worn'", "0.9"]),
        ({"policy": ["run", {"run": 1.5, "fix": -0.5}]}, ["'worn'", "'fix'", "-0.5"]),
        ({"policy": "run"}, ["'run'"]),
        ({"values": [1]}, ["1 item", "2 states"]),
        ({"values": [1, float("nan")]}, ["'worn'", "nan"]),
        ({"values": np.zeros((2, 1))}, ["(2, 1)"]),
        ({}, ["nothing to check"]),
    ],
)
def test_bad_answers_are_named(answer, words):
    with pytest.raises(InputError) as caught:
        bellman.check(MACHINE, **answer)
    assert all(word in str(caught.value) for word in words), caught.value
