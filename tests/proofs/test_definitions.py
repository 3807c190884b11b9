"""The proved definitions are the product's: on its models they compute what its solvers do."""

from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bellman
from bellman import operators, strategies
from bellman.logic.evaluator import evaluate
from bellman_proofs.evaluation import vπ
from bellman_proofs.letters import v, π
from bellman_proofs.model import MDP, Policy, T, Tπ, q
from bellman_proofs.optimality import Optimal
from bellman_proofs.termination import v_star
from tests.proofs.models import as_table, as_variables

SEEDED = settings(max_examples=40, derandomize=True, database=None, deadline=None)
EVERY_FEATURE = bellman.MDP(
    {
        "fork": {
            "left": [("1/2", "loop", 1), ("1/2", "loop", 3)],
            "right": [("1/3", "done", 9), ("2/3", "fork", -1)],
            "quit": [(1, "loop", 5, True)],
        },
        "loop": {"stay": [("3/4", "loop", 1), ("1/4", "fork", 2, True)]},
        "done": {},
    },
    discount="9/10",
)


def entries(vector, variables):
    function = evaluate(vector, **variables)
    return [function(state) for state in range(variables["n"])]


def assert_agreement(mdp, policy, values):
    variables = as_variables(mdp) | {"π": as_table(mdp, policy), "v": [*values, 0]}
    best = bellman.solve(mdp)
    assert evaluate(MDP & Policy(π), **variables)
    assert entries(T(v), variables) == [*operators.backup(mdp, values), 0]
    assert entries(Tπ(π, v), variables) == [*operators.policy_backup(mdp, policy, values), 0]
    assert entries(vπ(π), variables) == [*bellman.evaluate(mdp, policy).values, 0]
    assert entries(v_star, variables) == [*best.values, 0]
    assert evaluate(Optimal(π), **variables) == bellman.check(mdp, policy=policy).optimal
    worth = evaluate(q(v_star), **variables)
    for s, state in enumerate(mdp.states):
        for a, action in enumerate(mdp.actions(state)):
            assert worth(s, a) == best.q(state, action)


@pytest.mark.parametrize("choice", ["right", {"left": Fraction(1, 3), "quit": Fraction(2, 3)}])
def test_uneven_actions_terminal_states_and_endings_are_covered(choice):
    assert_agreement(EVERY_FEATURE, {"fork": choice, "loop": "stay"}, [4, -7, 0])


@SEEDED
@given(st.data())
def test_definitions_agree_with_the_solvers(data):
    mdp = data.draw(strategies.mdps(max_states=3))
    assert_agreement(mdp, data.draw(strategies.policies(mdp)), data.draw(strategies.values(mdp)))


def test_a_solver_that_ignores_an_ending_would_be_noticed():
    table = EVERY_FEATURE.table()
    table["fork"]["quit"] = [(1, "loop", 5)]
    endless = bellman.solve(bellman.MDP(table, discount="9/10"))
    assert entries(v_star, as_variables(EVERY_FEATURE)) != [*endless.values, 0]


@pytest.mark.parametrize(
    "change",
    [
        {"γ": 1},
        {"γ": Fraction(-1, 2)},
        {"n": 0},
        {"m": [0]},
        {"P": [[[Fraction(1, 2)]]]},
        {"P": [[[2]]]},
        {"n": 2, "m": [1, 1], "P": [[[2, -1]], [[0, 1]]]},
    ],
)
def test_what_is_not_a_model(change):
    model = {"n": 1, "m": [1], "P": [[[1]]], "γ": Fraction(1, 2)}
    assert evaluate(MDP, **model)
    assert not evaluate(MDP, **model | change)
