"""The traces against the definitions, and their bounds against the exact solver."""

from fractions import Fraction
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bellman import (
    evaluate,
    modified_policy_iteration,
    policy_evaluation,
    policy_iteration,
    solve,
    strategies,
    value_iteration,
)

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)


def models(**limits):
    build = st.tuples(strategies.mdps(**limits), st.booleans())
    return build.map(lambda drawn: drawn[0].replace(minimize=drawn[1]))


def plain_sweep(mdp, values, policy, in_place):
    old = dict(zip(mdp.states, values, strict=True))
    new, table = dict(old), []
    for state in mdp.states:
        seen = new if in_place else old
        q = {
            action: sum(
                o.probability * (o.reward + (0 if o.ends else mdp.discount * seen[o.successor]))
                for o in mdp.outcomes(state, action)
            )
            for action in mdp.actions(state)
        }
        if policy is None or not q:
            new[state] = (min if mdp.minimize else max)(q.values(), default=0)
        else:
            mixture = policy[state] if isinstance(policy[state], dict) else {policy[state]: 1}
            new[state] = sum(chance * q[action] for action, chance in mixture.items())
        table.append(q)
    return list(new.values()), tuple(table)


def distance(u, v):
    return max(abs(Fraction(a) - Fraction(b)) for a, b in zip(u, v, strict=True))


@quick
@given(models(), st.booleans(), st.booleans(), st.data())
def test_each_sweep_is_the_definition(mdp, in_place, evaluating, data):
    values = data.draw(strategies.values(mdp))
    policy = data.draw(strategies.policies(mdp)) if evaluating else None
    options = {
        "start": values,
        "in_place": in_place,
        "stop": "sum",
        "threshold": 0,
        "max_sweeps": 3,
    }
    exact, rough = (
        policy_evaluation(mdp, policy, exact=exact, **options)
        if evaluating
        else value_iteration(mdp, exact=exact, **options)
        for exact in (True, False)
    )
    assert (len(exact.sweeps), exact.iterates[0].tolist()) == (3, values)
    for sweep, float_sweep in zip(exact.sweeps, rough.sweeps, strict=True):
        after, q = plain_sweep(mdp, values, policy, in_place)
        assert (sweep.values.tolist(), sweep.q_table) == (after, q)
        assert sweep.change == sum(abs(a - b) for a, b in zip(after, values, strict=True))
        assert distance(float_sweep.values, after) < 1e-10
        values = after


@quick
@given(
    models(),
    st.sampled_from([value_iteration, policy_iteration, modified_policy_iteration]),
    st.fixed_dictionaries(
        {
            "stop": st.sampled_from(["error", "largest", "sum"]),
            "threshold": st.sampled_from([10, 0.01, 1e-18]),
            "in_place": st.booleans(),
            "ties": st.sampled_from(["keep", "first", "share"]),
            "exact": st.booleans(),
            "max_sweeps": st.sampled_from([1, 7, 60]),
        }
    ),
)
def test_the_bounds_hold_whatever_the_options(mdp, method, options):
    trace, best = method(mdp, **options), solve(mdp).values
    assert distance(trace.values, best) <= trace.error_bound
    assert distance(evaluate(mdp, trace.policy).values, best) <= trace.policy_loss_bound
    assert ("optimal" in trace.guarantee) == trace.optimal


@pytest.mark.parametrize("exact", [True, False])
@settings(quick, max_examples=25)
@given(models(max_discount=0.9), st.booleans(), st.booleans())
def test_the_default_rule_guarantees_the_threshold(exact, mdp, in_place, reset):
    options, best = {"threshold": 0.001, "in_place": in_place, "exact": exact}, solve(mdp).values
    for trace in (
        value_iteration(mdp, **options),
        modified_policy_iteration(mdp, 3, **options),
        policy_iteration(mdp, reset=reset, **options),
    ):
        assert distance(trace.values, best) <= trace.error_bound <= 0.001
    trace = policy_evaluation(mdp, "uniform", **options)
    assert distance(trace.values, evaluate(mdp, trace.policy).values) <= trace.error_bound <= 0.001


@quick
@given(models(), st.sampled_from(["keep", "first", "share"]), st.data())
def test_exact_policy_iteration_rises_to_the_optimum(mdp, ties, data):
    trace = policy_iteration(mdp, data.draw(strategies.policies(mdp)), ties=ties)
    assert trace.optimal
    assert trace.values.tolist() == solve(mdp).values.tolist()
    assert all((mdp.sign * (b - a) >= 0).all() for a, b in pairwise(trace.iterates))


@settings(quick, max_examples=25)
@given(models(), st.booleans())
def test_one_sweep_a_round_is_value_iteration(mdp, in_place):
    options = {"max_sweeps": 6, "in_place": in_place}
    ours, theirs = modified_policy_iteration(mdp, 1, **options), value_iteration(mdp, **options)
    assert [v.tolist() for v in ours.iterates] == [v.tolist() for v in theirs.iterates]
