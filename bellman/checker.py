"""The trusted checker: confirms exact answers with integers and the standard library alone.

It repeats the backup on purpose, so that it shares no arithmetic with the solvers.

Values are `numerators[s] / denominator`. A model gives each state a list of actions, each
`(successors, weights, total, reward)`: the chance of a successor is its weight over `total`,
and the rest of the chance ends the episode. A policy gives each state a list of
`(action, probability)`. Fractions are read only for their two integers.

Below discount 1, v = Tv has one solution and v = T_π v has one, so the equations suffice.
At discount 1 they do not; `confirm_optimal` and `confirm_values` say what else must hold.
"""

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from operator import mul

Action = tuple[Sequence[int], Sequence[int], int, Fraction]
Model = Sequence[Sequence[Action]]
Mixture = Sequence[tuple[int, Fraction]]


def best_actions(
    model: Model, discount: Fraction, numerators: Sequence[int], denominator: int
) -> list[list[int]] | None:
    """For each state the actions with q = v, if v = Tv. Otherwise None."""
    if denominator <= 0 or len(numerators) != len(model):
        return None
    best = []
    for state, actions in enumerate(model):
        gains = _gains(state, actions, discount, numerators, denominator)
        if max(gains, default=numerators[state]) != 0:
            return None
        best.append([action for action, gain in enumerate(gains) if gain == 0])
    return best


def confirm_optimal(
    model: Model,
    discount: Fraction,
    numerators: Sequence[int],
    denominator: int,
    policy: Sequence[int],
) -> list[list[int]] | None:
    """The actions with q = v, if the values are v* and `policy` achieves them. Otherwise None.

    At discount 1, given that no action in an end component pays more than 0: v ≥ Tv bounds
    every policy's total from above once v ≥ 0 wherever one can stay for ever at no cost, and
    the policy earns v once it is sure to end or to settle where v = 0.
    """
    best = best_actions(model, discount, numerators, denominator)
    if best is None or len(policy) != len(model):
        return None
    if any(actions and policy[state] not in best[state] for state, actions in enumerate(model)):
        return None
    if discount == 1:
        if any(numerators[state] < 0 for state in _free_for_ever(model)):
            return None
        taken = [[actions[policy[state]]] if actions else [] for state, actions in enumerate(model)]
        if not _settles(taken, numerators):
            return None
    return best


def confirm_values(
    model: Model,
    discount: Fraction,
    numerators: Sequence[int],
    denominator: int,
    policy: Sequence[Mixture],
) -> bool:
    """Whether the values are the policy's. At discount 1 it must also settle where v = 0."""
    if denominator <= 0 or not len(numerators) == len(policy) == len(model):
        return False
    taken = [[model[state][action] for action, _ in mix] for state, mix in enumerate(policy)]
    for state, mixture in enumerate(policy):
        gains = _gains(state, taken[state], discount, numerators, denominator)
        top, bottom = (0, 1) if model[state] else (numerators[state], 1)
        for (_, chance), (_, _, total, reward), gain in zip(
            mixture, taken[state], gains, strict=True
        ):
            scale = chance.denominator * total * reward.denominator
            top, bottom = top * scale + chance.numerator * gain * bottom, bottom * scale
        if top != 0 or (model[state] and not mixture):
            return False
    return discount < 1 or _settles(taken, numerators)


def _gains(
    state: int,
    actions: Iterable[Action],
    discount: Fraction,
    numerators: Sequence[int],
    denominator: int,
) -> list[int]:
    """q − v of each action, times `total` and the denominators of its reward, γ and v."""
    top, bottom, value = discount.numerator, discount.denominator, numerators.__getitem__
    here, gains = value(state), []
    for successors, weights, total, reward in actions:
        paid, per, scale = reward.numerator, reward.denominator, bottom * total
        future = sum(map(mul, weights, map(value, successors)))
        gains.append(paid * scale * denominator + per * top * future - per * scale * here)
    return gains


def _free_for_ever(model: Model) -> set[int]:
    """The states from which some policy is paid 0 on every step, for ever or until it ends."""
    free = [[action for action in actions if action[3] == 0] for actions in model]

    def is_trapped(state: int, trapped: set[int]) -> bool:
        return bool(model[state]) and all(not trapped.isdisjoint(a[0]) for a in free[state])

    return set(range(len(model))) - _closure(free, is_trapped)


def _settles(taken: Model, numerators: Sequence[int]) -> bool:
    """Whether, taking these actions, every state can reach an end or a rest.

    A rest is a state from which only states of value 0, and rewards of 0, can be reached.
    """

    def leads_into(state: int, states: set[int]) -> bool:
        return any(not states.isdisjoint(successors) for successors, *_ in taken[state])

    def is_restless(state: int, restless: set[int]) -> bool:
        paid = any(reward != 0 for *_, reward in taken[state])
        return paid or numerators[state] != 0 or leads_into(state, restless)

    restless = _closure(taken, is_restless)

    def gets_there(state: int, there: set[int]) -> bool:
        ends = any(sum(weights) < total for _, weights, total, _ in taken[state])
        return ends or state not in restless or leads_into(state, there)

    return len(_closure(taken, gets_there)) == len(taken)


def _closure(model: Model, joins: Callable[[int, set[int]], bool]) -> set[int]:
    """The least set that holds each state that `joins` it. That depends only on its successors."""
    predecessors: list[set[int]] = [set() for _ in model]
    for state, actions in enumerate(model):
        for successors, *_ in actions:
            for successor in successors:
                predecessors[successor].add(state)
    members: set[int] = set()
    waiting = list(range(len(model)))
    while waiting:
        state = waiting.pop()
        if state not in members and joins(state, members):
            members.add(state)
            waiting += predecessors[state]
    return members
