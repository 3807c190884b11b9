"""The trusted checker: confirms exact answers with integers and the standard library alone.

It repeats the backup on purpose, so that it shares no arithmetic with the solvers.

Values are `numerators[s] / denominator`. A model gives each state a list of actions, each
`(successors, weights, total, reward)`: the chance of a successor is its weight over `total`,
and the rest of the chance ends the episode. A policy gives each state a list of
`(action, probability)`. Fractions are read only for their two integers.

Below discount 1, v = Tv has one solution and v = T_π v has one, so the equations suffice.
At discount 1 they do not; `confirm_optimal` and `confirm_values` say what else must hold.
"""

from collections.abc import Callable, Iterable, Sequence, Set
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
) -> bool:
    """Whether the values are v* and the deterministic `policy` earns them.

    At discount 1, given that no action in an end component pays more than 0: v ≥ Tv bounds
    every policy's total from above once v ≥ 0 wherever one can stay for ever at no cost, and
    the policy earns v once it is sure to end or to settle where v = 0.
    """
    best = best_actions(model, discount, numerators, denominator)
    if best is None or len(policy) != len(model):
        return False
    if any(actions and policy[state] not in best[state] for state, actions in enumerate(model)):
        return False
    if discount < 1:
        return True
    taken = [[actions[policy[state]]] if actions else [] for state, actions in enumerate(model)]
    bounds_all = all(numerators[state] >= 0 for state in _free_for_ever(model))
    return bounds_all and _has_fate(taken, numerators, lost=set())


def confirm_values(
    model: Model,
    discount: Fraction,
    numerators: Sequence[int],
    denominator: int,
    policy: Sequence[Mixture],
    lost: Set[int] = frozenset(),
) -> bool:
    """Whether these are the policy's values, with −∞ in the `lost` states at discount 1."""
    if denominator <= 0 or not len(numerators) == len(policy) == len(model):
        return False
    taken = [[model[state][action] for action, _ in mix] for state, mix in enumerate(policy)]
    for state, mixture in enumerate(policy):
        if bool(mixture) != bool(model[state]):
            return False
        gains = _gains(state, taken[state], discount, numerators, denominator)
        top, bottom = 0 if mixture else numerators[state], 1
        for (action, chance), gain in zip(mixture, gains, strict=True):
            _, _, total, reward = model[state][action]
            scale = chance.denominator * total * reward.denominator
            top, bottom = top * scale + chance.numerator * gain * bottom, bottom * scale
        if top != 0 and state not in lost:
            return False
    return _has_fate(taken, numerators, lost) if discount == 1 else not lost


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


def _has_fate(taken: Model, numerators: Sequence[int], lost: Set[int]) -> bool:
    """Whether, taking these actions, v = 0 at rest and just the `lost` states may lose for ever.

    A state is at rest if it can reach no reward but 0. One that can reach neither a rest nor an
    end is in a loop that loses, and so is lost, as is each state that can reach it.
    """
    states = set(range(len(taken)))

    def reaching(targets: set[int]) -> set[int]:
        def joins(state: int, members: set[int]) -> bool:
            return state in targets or any(not members.isdisjoint(a[0]) for a in taken[state])

        return _closure(taken, joins)

    resting = states - reaching({s for s in states if any(a[3] != 0 for a in taken[s])})
    ending = {s for s in states if any(sum(weights) < total for _, weights, total, _ in taken[s])}
    stuck = states - reaching(resting | ending)
    return all(numerators[state] == 0 for state in resting) and reaching(stuck) == lost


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
