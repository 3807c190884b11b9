"""Hypothesis strategies for exactly stochastic rational models, their policies and values.

They reach ties, γ = 0, γ near 1, negative rewards, absorbing and terminal states, episodes that
end and uneven action sets. They shrink towards one state that stays put and pays 0.
"""

from fractions import Fraction
from typing import Any

from hypothesis import strategies as st

from bellman.errors import InputError
from bellman.model import MDP, Label, Outcome
from bellman.model.numbers import exact
from bellman.model.text import number_text, quote

__all__ = ["discounts", "mdps", "policies", "rewards", "values"]

_DISCOUNTS = tuple(map(Fraction, ["1/2", "0", "9/10", "1/10", "3/4", "99/100", "999/1000"]))
_DENOMINATORS = (1, 2, 3, 10)


def discounts(*, min_discount: Any = 0, max_discount: Any = None) -> st.SearchStrategy[Fraction]:
    """Discounts between the bounds, both included: by default from 0 to 999/1000."""
    low = exact(min_discount, "min_discount")
    high = max(low, *_DISCOUNTS) if max_discount is None else exact(max_discount, "max_discount")
    if not 0 <= low <= high <= 1:
        raise InputError(
            f"The discounts would run from {number_text(low)} to {number_text(high)}. "
            "Give 0 ≤ min_discount ≤ max_discount ≤ 1."
        )
    usual = [discount for discount in _DISCOUNTS if low <= discount <= high]
    return st.sampled_from(list(dict.fromkeys([*usual, low, high, (low + 2 * high) / 3])))


def rewards() -> st.SearchStrategy[Fraction]:
    """Rationals from −100 to 100: often −1, 0 or 1, so that ties come about."""
    return _REWARDS


def mdps(
    *,
    min_states: int = 1,
    max_states: int = 4,
    max_actions: int = 3,
    min_discount: Any = 0,
    max_discount: Any = None,
    endings: bool = True,
    uneven_actions: bool = True,
    deterministic: bool = False,
) -> st.SearchStrategy[MDP]:
    """Models whose states, and each state's actions, are numbered from 0.

    `endings=False` leaves out terminal states and transitions that end the episode.
    `uneven_actions=False` gives every state the same actions, so that none is terminal.
    `deterministic=True` gives each action one outcome.
    """
    _require_count("min_states", min_states, 1)
    _require_count("max_states", max_states, min_states)
    _require_count("max_actions", max_actions, 1)
    discount = discounts(min_discount=min_discount, max_discount=max_discount)

    @st.composite
    def models(draw: st.DrawFn) -> MDP:
        n_states = draw(st.integers(min_states, max_states))
        width = draw(st.integers(1, max_actions))
        ends = endings and draw(st.booleans())
        uneven = uneven_actions and draw(st.booleans())
        row = _rows(n_states, ends, 1 if deterministic else min(n_states + 1, 4))

        def actions(state: int) -> list[list[Outcome]]:
            if ends and uneven and state and _rarely(draw):
                return []
            listed: list[list[Outcome]] = []
            for _ in range(draw(st.integers(1, width)) if uneven else width):
                # A twin of the last action is a tie whatever the values are.
                listed.append(listed[-1] if listed and _rarely(draw) else draw(row))
            return listed

        return MDP([actions(state) for state in range(n_states)], draw(discount))

    return models()


def policies(mdp: MDP, *, deterministic: bool = False) -> st.SearchStrategy[dict[Label, Any]]:
    """Dicts that map each state to an action or to {action: probability}; None if terminal."""

    def entries(actions: tuple[Label, ...]) -> st.SearchStrategy[Any]:
        if not actions:
            return st.none()
        if deterministic or len(actions) == 1:
            return st.sampled_from(actions)
        return st.sampled_from(actions) | _mixtures(actions)

    choices = st.tuples(*map(entries, mdp.graph.actions))
    return choices.map(lambda chosen: dict(zip(mdp.states, chosen, strict=True)))


def values(mdp: MDP) -> st.SearchStrategy[list[Fraction]]:
    """Lists with a rational for each state in order, which is 0 where the state is terminal."""
    zero = st.just(Fraction(0))
    return st.tuples(*(_REWARDS if actions else zero for actions in mdp.graph.actions)).map(list)


_REWARDS = st.one_of(
    st.integers(-1, 1).map(Fraction),
    st.integers(-10, 10).map(Fraction),
    st.builds(Fraction, st.integers(-100, 100), st.sampled_from(_DENOMINATORS)),
)
_WEIGHTS = st.sampled_from([1, 2, 3, 4, 9, 99])


def _rarely(draw: st.DrawFn) -> bool:
    return draw(st.integers(0, 3)) == 3


@st.composite
def _rows(draw: st.DrawFn, n_states: int, ends: bool, max_outcomes: int) -> list[Outcome]:
    count = draw(st.integers(1, max_outcomes))
    weights = [draw(_WEIGHTS) for _ in range(count)] if count > 1 else [1]
    successors, reward = st.integers(0, n_states - 1), draw(_REWARDS)
    return [
        Outcome(
            Fraction(weight, sum(weights)),
            draw(successors),
            draw(_REWARDS) if position and _rarely(draw) else reward,
            ends and _rarely(draw),
        )
        for position, weight in enumerate(weights)
    ]


@st.composite
def _mixtures(draw: st.DrawFn, actions: tuple[Label, ...]) -> dict[Label, Fraction]:
    weights = [draw(st.integers(0, 4)) for _ in actions]
    if not any(weights):
        weights = [1] * len(actions)
    return {a: Fraction(w, sum(weights)) for a, w in zip(actions, weights, strict=True)}


def _require_count(name: str, count: object, least: int) -> None:
    if not isinstance(count, int) or count < least:
        raise InputError(f"{name} is {quote(count)}. Give a whole number, at least {least}.")
