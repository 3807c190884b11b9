from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bellman import MDP, examples, solve, strategies, transforms
from bellman.errors import InputError

seeded = settings(max_examples=40, derandomize=True, deadline=None, database=None)
models = st.builds(lambda mdp, costs: mdp.replace(minimize=costs), strategies.mdps(), st.booleans())


def optimal_actions(mdp):
    return list(map(solve(mdp).optimal_actions, mdp.states))


@seeded
@given(models, st.fractions(Fraction(1, 9), 9), strategies.rewards())
def test_an_affine_change_keeps_the_optimal_actions(mdp, scale, shift):
    changed = transforms.affine(mdp, scale, shift)
    assert optimal_actions(changed) == optimal_actions(mdp)
    for state in set(mdp.states) - set(mdp.terminal_states):
        expected = scale * solve(mdp).value(state) + shift / (1 - mdp.discount)
        assert solve(changed).value(state) == expected


@seeded
@given(models, st.data())
def test_shaping_keeps_the_optimal_actions(mdp, data):
    potential = [data.draw(strategies.rewards()) if mdp.actions(s) else 0 for s in mdp.states]
    changed = transforms.shaped(mdp, potential)
    assert optimal_actions(changed) == optimal_actions(mdp)
    assert list(solve(changed).values + potential) == list(solve(mdp).values)


@seeded
@given(models)
def test_an_absorbing_end_and_rewards_for_costs_keep_the_values(mdp):
    endless, values = transforms.absorbing(mdp), solve(mdp).values
    assert not endless.can_end
    assert list(map(solve(endless).value, mdp.states)) == list(values)
    assert list(solve(transforms.as_rewards(mdp)).values) == list(mdp.sign * values)


def test_the_added_end_takes_a_name_that_is_free():
    mdp = MDP({"end": {"go": [(1, None, 1, True)]}}, discount=0.5)
    assert transforms.absorbing(mdp).states == ("end", "end'")


@pytest.mark.parametrize(("cost", "value"), [(20, -120), (-2, 10)])
def test_a_plain_step_cost_changes_the_cliffs_policy(cost, value):
    changed = transforms.with_step_cost(examples.cliff(), cost)
    assert solve(changed).value(36) == value
    assert optimal_actions(changed) != optimal_actions(examples.cliff())


def test_a_step_cost_raises_a_models_costs():
    mdp = MDP({"s": {"go": [(1, None, 1, True)]}}, discount=1, minimize=True)
    assert solve(transforms.with_step_cost(mdp, 2)).value("s") == 3


def test_a_new_discount_changes_the_policy():
    mdp = examples.two_state()
    assert solve(transforms.with_discount(mdp, "1/2")).policy != solve(mdp).policy


def test_shaping_at_discount_1_keeps_the_policy_where_every_loop_loses():
    mdp = examples.four_by_three()
    potential = [sum(state) if mdp.actions(state) else 0 for state in mdp.states]
    potential = [Fraction(height, 1000) for height in potential]
    assert optimal_actions(transforms.shaped(mdp, potential)) == optimal_actions(mdp)


def test_shaping_at_discount_1_may_not_price_a_free_loop():
    mdp = MDP({"s": {"idle": [(1, "s", 0)], "leave": [(1, None, 1, True)]}}, discount=1)
    with pytest.raises(InputError, match="state 's' is 5"):
        transforms.shaped(mdp, [5])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda: transforms.affine(examples.machine(), 0), "The scale is 0"),
        (lambda: transforms.affine(examples.machine(), -1), "The scale is -1"),
        (lambda: transforms.affine(examples.small_grid(), 1, 2), "no total at discount 1"),
        (lambda: transforms.shaped(examples.frozen_lake(), [1] * 16), "terminal state 5 is 1"),
        (lambda: transforms.with_discount(examples.machine(), None), "The discount: None"),
        (lambda: transforms.with_discount(examples.machine(), 2), "The discount is 2"),
    ],
)
def test_a_change_that_breaks_its_promise_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        change()
