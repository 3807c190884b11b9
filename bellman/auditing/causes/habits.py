"""Ways to get the Bellman backup wrong, each in a form that can be run."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bellman.auditing.causes.evidence import ANSWERS, DIVERGENCE

Array = NDArray[Any]


class Step(NamedTuple):
    p: float
    to: int
    r: float
    ends: bool


class Form(NamedTuple):
    """q = R + γ P v, and each state takes the best of its `available` actions."""

    P: Array
    R: Array
    discount: float
    available: Array
    combine: Callable[[Array], Array] = lambda q: np.fmax.reduce(q, axis=1)


class Habit(NamedTuple):
    """A way to get the backup wrong: in reading an action's transitions, or in using them."""

    text: str
    reading: Callable[[list[Step]], list[Step]] = lambda steps: steps
    using: Callable[[Form], Form] = lambda form: form
    explains: frozenset[str] = ANSWERS
    aside: str = ""  # what else would look the same, if the whole solver has the habit


def _each(change: Callable[[Step], Step]) -> Callable[[list[Step]], list[Step]]:
    return lambda steps: list(map(change, steps))


def _overwritten(steps: list[Step]) -> list[Step]:
    """The later of two transitions to one state replaces the earlier."""
    return list({step.to: step for step in steps}.values())


def _paid(steps: list[Step], reward: float) -> list[Step]:
    """These transitions, with this expected reward whatever their probabilities sum to."""
    return [*(step._replace(r=0) for step in steps), Step(1, 0, reward, True)]


def _mean(steps: list[Step]) -> float:
    return sum(step.p * step.r for step in steps)


def _likeliest(steps: list[Step]) -> list[Step]:
    return _paid([max(steps, key=lambda step: step.p)._replace(p=1)], _mean(steps))


def _swapped(form: Form) -> Form:
    if form.P.shape[0] != form.P.shape[1]:
        raise ValueError  # the solver may do anything here
    return form._replace(P=form.P.transpose(1, 0, 2))


def _transposed_rewards(form: Form) -> Form:
    return form._replace(R=_swapped(form).R.T)


def _without(action: int) -> Callable[[Form], Form]:
    def change(form: Form) -> Form:
        available = form.available.copy()
        for row in available:
            row[np.flatnonzero(row)[action:][:1]] = False
        return form._replace(available=available)

    return change


def _idle(state: int) -> Callable[[Form], Form]:
    def change(form: Form) -> Form:
        available = form.available.copy()
        available[state] = False
        return form._replace(available=available)

    return change


def _absorbing_is_worthless(form: Form) -> Form:
    stays = np.einsum("sas->sa", form.P) > 1 - 1e-12
    return form._replace(R=form.R * ~stays.all(axis=1, keepdims=True))


def _combining(combine: Callable[[Array], Array]) -> Callable[[Form], Form]:
    return lambda form: form._replace(combine=combine)


def _average(q: Array) -> Array:
    average: Array = np.nansum(q, axis=1) / np.isfinite(q).sum(axis=1)
    return average


_ONE_SUCCESSOR = "Only the {} successor is counted: the sum over next states is overwritten."
HABITS = (
    Habit(
        "The maximum starts at 0, or values are clipped at 0, so no state can be worth less. "
        "Start it at -inf.",
        using=_combining(lambda q: np.fmax.reduce(q, axis=1, initial=0)),
    ),
    Habit("Negative rewards are clipped at 0.", using=lambda f: f._replace(R=f.R.clip(0))),
    Habit("The rewards lose their sign.", using=lambda f: f._replace(R=abs(f.R))),
    Habit("The rewards are negated, as if they were costs.", using=lambda f: f._replace(R=-f.R)),
    Habit(
        "It takes the minimum over actions, not the maximum.",
        using=_combining(lambda q: np.fmin.reduce(q, axis=1)),
    ),
    Habit(
        "It sums over actions in place of taking the best.",
        using=_combining(partial(np.nansum, axis=1)),
        explains=DIVERGENCE,
    ),
    Habit(
        "The rewards are cut to whole numbers by an integer array.",
        using=lambda f: f._replace(R=np.trunc(f.R)),
    ),
    Habit(
        "Transitions from a state to itself are left out.",
        using=lambda f: f._replace(P=f.P * (1 - np.eye(len(f.P)))[:, None]),
    ),
    Habit(
        "A state that cannot be left is taken to be worth 0, whatever it pays.",
        using=_absorbing_is_worthless,
    ),
    Habit("It averages over actions, all with the same weight.", using=_combining(_average)),
    Habit(
        "A missing action is worth 0, so it beats real actions that cost something. "
        "Mask it with -inf.",
        using=lambda f: f._replace(available=f.available | f.available.any(axis=1, keepdims=True)),
        explains=ANSWERS | {"form"},
    ),
    Habit("The discount is missing.", using=lambda f: f._replace(discount=1), explains=DIVERGENCE),
    Habit(
        "The discount is applied to the reward too: γ(r + v) in place of r + γv.",
        using=lambda f: f._replace(R=f.discount * f.R),
    ),
    Habit(
        "The discount is applied to the reward, not to the next state's value.",
        using=lambda f: f._replace(R=f.discount * f.R, discount=1),
        explains=DIVERGENCE,
    ),
    Habit(
        "The rewards are multiplied by 1 − γ, which gives an average and not a total.",
        using=lambda f: f._replace(R=(1 - f.discount) * f.R),
    ),
    Habit(
        "The future is ignored: only the immediate reward counts.",
        aside=" It may stop after one sweep: is `old = v` missing a copy?",
        using=lambda f: f._replace(discount=0),
    ),
    Habit("The discount is applied twice.", using=lambda f: f._replace(discount=f.discount**2)),
    Habit("The reward is left out.", using=lambda f: f._replace(R=0 * f.R)),
    Habit(
        "The end flag is read the wrong way round.",
        _each(lambda step: step._replace(ends=not step.ends)),
    ),
    Habit(
        "The end flag is ignored: the next state's value is added although the episode has ended.",
        _each(lambda step: step._replace(ends=False)),
    ),
    Habit(
        "The last reward is dropped: a transition that ends the episode must still pay.",
        _each(lambda step: step._replace(r=0) if step.ends else step),
    ),
    Habit(
        "The last reward is doubled: a transition that ends the episode pays twice.",
        _each(lambda step: step._replace(r=2 * step.r) if step.ends else step),
    ),
    Habit(
        "The reward is not weighted by its probability: each transition's is added in full.",
        lambda steps: _paid(steps, sum(step.r for step in steps)),
    ),
    Habit(
        "The reward is not weighted by its probability: it is added once for every state.",
        using=lambda f: f._replace(R=len(f.R) * f.R),
    ),
    Habit(
        "The reward is not weighted by its probability: the transitions' rewards are averaged.",
        lambda steps: _paid(steps, sum(step.r for step in steps) / len(steps)),
    ),
    Habit(
        "The reward is not weighted by its probability: only the last transition's is kept.",
        lambda steps: _paid(steps, steps[-1].r),
    ),
    Habit(
        "The reward is not weighted by its probability: only the first transition's is kept.",
        lambda steps: _paid(steps, steps[0].r),
    ),
    Habit(_ONE_SUCCESSOR.format("last"), lambda steps: steps[-1:]),
    Habit(_ONE_SUCCESSOR.format("last"), lambda steps: _paid(steps[-1:], _mean(steps))),
    Habit(_ONE_SUCCESSOR.format("last"), lambda steps: [steps[-1]._replace(p=1)]),
    Habit(
        _ONE_SUCCESSOR.format("last"),
        using=lambda f: f._replace(P=f.P * (np.arange(len(f.P)) == len(f.P) - 1)),
    ),
    Habit("Only the first successor is counted.", lambda steps: steps[:1]),
    Habit("Only the first successor is counted.", lambda steps: [steps[0]._replace(p=1)]),
    Habit("Only the likeliest successor is counted.", _likeliest),
    Habit(
        "The probabilities are ignored: all successors get the same weight.",
        lambda steps: [step._replace(p=1 / len(steps)) for step in steps],
    ),
    Habit("A repeated successor is overwritten: add its probabilities with +=.", _overwritten),
    Habit(
        "A repeated successor is overwritten: add its probabilities with +=.",
        lambda steps: _paid(_overwritten(steps), _mean(steps)),
    ),
    Habit(
        "A repeated successor is overwritten: add its probabilities with +=.",
        lambda steps: _paid(_overwritten([step for step in steps if not step.ends]), _mean(steps)),
    ),
    Habit(
        "It backs up a state's own value, v[s], in place of the next state's.",
        using=lambda f: f._replace(P=f.P.sum(axis=2, keepdims=True) * np.eye(len(f.P))[:, None]),
    ),
    Habit(
        "The axes of state and next state are swapped: P is transposed.",
        using=lambda f: f._replace(P=f.P.transpose(2, 1, 0)),
        explains=DIVERGENCE,
    ),
    Habit(
        "The axes of state and action are swapped in P. Is the layout the other of sas and ass?",
        using=_swapped,
        explains=DIVERGENCE,
    ),
    Habit(
        "The axes of R are swapped: it is read as R[action, state].",
        using=_transposed_rewards,
        explains=DIVERGENCE,
    ),
    Habit("The last action is never considered.", using=_without(-1), explains=DIVERGENCE),
    Habit("The first action is never considered.", using=_without(0), explains=DIVERGENCE),
    Habit("The last state is never updated.", using=_idle(-1)),
    Habit("The first state is never updated.", using=_idle(0)),
)
