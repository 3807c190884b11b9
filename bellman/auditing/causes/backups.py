"""Faulty versions of the backup. One is named if it predicts the solver's answer on every model."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bellman.auditing.cases import sure
from bellman.auditing.causes.evidence import ANSWERS, DIVERGENCE, Cause, Evidence
from bellman.auditing.layouts import given_policy, given_values
from bellman.auditing.questions import Question
from bellman.auditing.reading import Answer
from bellman.model.text import decimal_text

Array = NDArray[Any]
_PANEL = 40  # how many of the solver's answers a guess must predict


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


def _combining(combine: Callable[[Array], Array]) -> Callable[[Form], Form]:
    return lambda form: form._replace(combine=combine)


def _average(q: Array) -> Array:
    average: Array = np.nansum(q, axis=1) / np.isfinite(q).sum(axis=1)
    return average


_ONE_SUCCESSOR = "Only the {} successor is counted: the sum over next states is overwritten."
_HABITS = (
    Habit(
        "The maximum starts at 0, or values are clipped at 0, so no state can be worth less. Start it at -inf.",
        using=_combining(lambda q: np.fmax.reduce(q, axis=1, initial=0)),
    ),
    Habit("Negative rewards are clipped at 0.", using=lambda f: f._replace(R=f.R.clip(0))),
    Habit("The rewards lose their sign.", using=lambda f: f._replace(R=abs(f.R))),
    Habit("The rewards are negated, as if they were costs.", using=lambda f: f._replace(R=-f.R)),
    Habit(
        "It takes the minimum over actions, not the maximum.",
        using=_combining(lambda q: np.fmin.reduce(q, axis=1)),
    ),
    Habit("It averages over actions, all with the same weight.", using=_combining(_average)),
    Habit(
        "A missing action is worth 0, so it beats real actions that cost something. Mask it with -inf.",
        using=lambda f: f._replace(available=f.available | f.available.any(axis=1, keepdims=True)),
        explains=ANSWERS | {"form"},
    ),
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
        using=lambda f: f._replace(discount=0),
    ),
    Habit("The discount is applied twice.", using=lambda f: f._replace(discount=f.discount**2)),
    Habit("The discount is missing.", using=lambda f: f._replace(discount=1), explains=DIVERGENCE),
    Habit("The reward is left out.", using=lambda f: f._replace(R=0 * f.R)),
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


def whole_solver(evidence: Evidence) -> Cause | None:
    """A habit that the solver has throughout."""
    if all(evidence.check.judge(evidence.subject, q) is None for q, _ in evidence.answers):
        return None
    return _first_to_fit(evidence, _predicts_answer, "{}")


def extraction(evidence: Evidence) -> Cause | None:
    """A habit only of the last step, which reads the policy off the right values."""
    return _first_to_fit(evidence, _predicts_choice, "Where the policy is extracted: {}")


def _first_to_fit(
    evidence: Evidence, predicts: Callable[[Form, Question, Answer], bool | None], wording: str
) -> Cause | None:
    witness, *others = evidence.answers
    others = [(q, answer) for q, answer in others if not q.is_large and q.discount <= 0.91]
    failing = [entry for entry in others if entry[0] in evidence.failing]
    if witness[0].is_large:
        return None

    def verdicts(habit: Habit, panel: list[tuple[Question, Answer]]) -> Iterator[bool | None]:
        for question, answer in panel:
            try:
                yield predicts(_form(question, habit), question, answer)
            except ValueError:
                yield None

    for habit in _HABITS:
        with np.errstate(all="ignore"):
            if False in verdicts(habit, [witness, *failing[:_PANEL], *others[:_PANEL]]):
                continue
            if True in verdicts(habit, [witness, *failing[:_PANEL]]):
                return Cause(wording.format(habit.text), habit.explains)
    return None


def _form(question: Question, habit: Habit) -> Form:
    shape = len(question.widths), max(question.widths)
    P, R, available = np.zeros((*shape, shape[0])), np.zeros(shape), np.zeros(shape, bool)
    for state, actions in enumerate(question.grid):
        for action, outcomes in enumerate(actions):
            steps = [Step(float(p), to, float(r), ends) for p, to, r, ends in outcomes]  # type: ignore[arg-type]
            available[state, action] = True
            for step in habit.reading(steps):
                R[state, action] += step.p * step.r
                P[state, action, step.to] += step.p * (not step.ends)
    form = Form(P, R, float(question.discount), available)
    if question.contract.task == "evaluate":
        policy = np.zeros(shape)
        for state, row in enumerate(given_policy(question.mdp, question.contract)):
            policy[state, : len(row)] = row
        form = form._replace(combine=lambda q: np.nansum(policy * q, axis=1))
    return habit.using(form)


def _q(form: Form, values: Array) -> Array:
    return np.where(form.available, form.R + form.discount * (form.P @ values), np.nan)


def _sweep(form: Form, values: Array) -> Array:
    return np.where(form.available.any(axis=1), form.combine(_q(form, values)), 0)


def _predicts_answer(form: Form, question: Question, answer: Answer) -> bool | None:
    """None where the faulty backup does not converge, and so predicts nothing."""
    if question.contract.task == "backup":
        values = _sweep(form, np.array(given_values(question.mdp), float))
    else:
        values = np.zeros(len(form.R))
        for _ in range(min(question.sweeps, 4000) + 200):
            values, last = _sweep(form, values), values
            if abs(values - last).max() <= 1e-13 * abs(values).max():
                break
        else:
            return None
    if not np.isfinite(values).all():
        return None
    if answer.values is None:
        return _is_greedy(form, values, question, answer)
    returned, right = np.array(answer.values, float), np.array(question.expected, float)
    leeway = max(float(question.allowance), abs(returned - right).max() / 100)
    return bool(abs(returned - values).max() <= leeway)


def _predicts_choice(form: Form, question: Question, answer: Answer) -> bool:
    return _is_greedy(form, np.array(question.expected, float), question, answer)


def _is_greedy(form: Form, values: Array, question: Question, answer: Answer) -> bool:
    """Whether the policy takes best actions. Where all tie, the first is to be expected."""
    q, best = _q(form, values), _sweep(form, values)
    leeway = 2 * float(question.allowance)
    for state, mixture in enumerate(answer.policy or ()):
        gaps = abs(q[state] - best[state])
        taken = [action for action, _ in mixture]
        is_default = not (gaps <= leeway).any() and taken == [0]
        if not is_default and not (gaps[taken] <= leeway).all():
            return False
    return True


def effective_discount(evidence: Evidence) -> Cause | None:
    """A reward that comes one step late is worth the discount that the solver really uses."""
    if evidence.subject.contract.task == "backup":
        return None
    late = sure([[1], [2], [2]], [[0], [1], [0]])
    low, high = evidence.subject.contract.discounts
    used = []
    for share in Fraction(1, 4), Fraction(3, 4):
        values = evidence.subject.probe(late, low + share * (high - low))
        if values is None or abs(values[1] - 1) > 0.01:
            return None
        used.append(values[0])
    if abs(used[0] - used[1]) > (high - low) / 100 or low == high or abs(used[0]) < 0.01:
        return None
    if abs(used[0] - 1) < 1e-4:
        return Cause(
            "The discount is missing: the next state's value is added in full.", DIVERGENCE
        )
    return Cause(f"The discount is fixed at {decimal_text(used[0], 3)}, whatever is passed in.")
