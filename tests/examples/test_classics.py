import pickle
from fractions import Fraction

import gymnasium
import pytest

from bellman import MDP, evaluate, examples, solve
from bellman.errors import InputError


@pytest.mark.parametrize(
    ("name", "state", "value"),
    [
        ("three-state", "A", Fraction(805, 531)),
        ("machine", "ok", Fraction(9550, 109)),
        ("two-state", 0, Fraction(-60, 7)),
        ("forest", 0, Fraction(6561, 250)),
        ("corridor", 0, 1000 * Fraction(999, 1000) ** 252),
        ("gambler", 50, Fraction(2, 5)),
        ("cliff", 36, Fraction("-7.458134171671")),
        ("frozen-lake", 0, Fraction(4348890, 63127201)),
        ("forbidden-grid", (1, 1), Fraction("5.832")),
        ("small-grid", 3, -3),
    ],
)
def test_known_values(name, state, value):
    assert solve(examples.named(name)).value(state) == value


def test_four_by_three_has_the_books_utilities():
    best = solve(examples.four_by_three())
    printed = {(1, 1): 0.812, (1, 3): 0.918, (2, 3): 0.660, (3, 1): 0.705, (3, 4): 0.388}
    assert {cell: round(float(best.value(cell)), 3) for cell in printed} == printed


def test_small_grid_has_the_books_values_for_the_uniform_policy():
    grid = examples.small_grid()
    uniform = [dict.fromkeys(grid.actions(s), "1/4") for s in grid.states]
    top = [0, -14, -20, -22, -14, -18, -20, -20]
    assert evaluate(grid, uniform).values.tolist() == top + top[::-1]


def test_forbidden_grid_has_the_books_values_for_always_right():
    values = evaluate(examples.forbidden_grid(), ["right"] * 25).values
    assert [round(float(v), 1) for v in values[15:20]] == [-7.5, -7.2, -9.1, -9.0, -10.0]


def test_a_stake_of_zero_is_offered_only_on_request():
    assert examples.gambler(8).actions(3) == (1, 2, 3)
    free = examples.gambler(8, zero_stake=True)
    assert (free.actions(3), free.terminal_states) == ((0, 1, 2, 3), (0, 8))
    assert solve(free).value(3) == Fraction(32, 125)


def test_frozen_lake_is_gymnasiums():
    theirs = solve(MDP.from_gymnasium(gymnasium.make("FrozenLake-v1"), 0.9))
    lake = examples.frozen_lake()
    ours = solve(lake)
    for state in lake.states:
        for number, move in enumerate(lake.actions(state)):
            assert ours.q(state, move) == theirs.q(state, number)


@pytest.mark.parametrize("name", ["frozen-lake", "Frozen_Lake", "FrozenLake"])
def test_names_ignore_case_and_separators(name):
    assert examples.named(name) == examples.frozen_lake()


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(InputError, match=r"'lake'.*three-state.*four-by-three"):
        examples.named("lake")


@pytest.mark.parametrize(
    "build",
    [
        lambda: examples.gambler(1),
        lambda: examples.gambler(8, 1.5),
        lambda: examples.corridor(2.5),
        lambda: examples.forest(1),
    ],
)
def test_bad_parameters_are_refused(build):
    with pytest.raises(InputError, match="Give a"):
        build()


def test_a_grid_keeps_its_map():
    cliff = examples.cliff()
    for copy in cliff.replace(discount=0.5, minimize=True), pickle.loads(pickle.dumps(cliff)):
        assert copy.states_of("start") == (36,)
