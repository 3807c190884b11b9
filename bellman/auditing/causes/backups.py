"""Which faulty backup, if any, predicts the solver's answers."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial

import numpy as np

from bellman.auditing.cases import sure
from bellman.auditing.causes.evidence import DIVERGENCE, Cause, Evidence
from bellman.auditing.causes.habits import HABITS, Array, Form, Habit, Step
from bellman.auditing.layouts import given_policy, given_values
from bellman.auditing.questions import Question
from bellman.auditing.reading import Answer
from bellman.model.text import decimal_text

_PANEL = 40  # how many of the solver's answers a guess must predict


def whole_solver(evidence: Evidence) -> Cause | None:
    """A habit that the solver has throughout."""
    with_policy = evidence.check.name == "policy"
    return _first_to_fit(evidence, partial(_predicts_answer, with_policy), "{0.text}{0.aside}")


def extraction(evidence: Evidence) -> Cause | None:
    """A habit only of the last step, which reads the policy off the right values."""
    return _first_to_fit(evidence, _predicts_choice, "Where the policy is extracted: {0.text}")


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

    for habit in HABITS:
        with np.errstate(all="ignore"):
            if False in verdicts(habit, [witness, *failing[:_PANEL], *others[:_PANEL]]):
                continue
            if True in verdicts(habit, [witness, *failing[:_PANEL]]):
                return Cause(wording.format(habit), habit.explains)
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


def _predicts_answer(
    with_policy: bool, form: Form, question: Question, answer: Answer
) -> bool | None:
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
    if answer.values is not None:
        returned, right = np.array(answer.values, float), np.array(question.expected, float)
        leeway = max(float(question.allowance), abs(returned - right).max() / 100)
        if abs(returned - values).max() > leeway:
            return False
    return _is_greedy(form, values, question, answer) if with_policy else True


def _predicts_choice(form: Form, question: Question, answer: Answer) -> bool | None:
    return _is_greedy(form, np.array(question.expected, float), question, answer)


def _is_greedy(form: Form, values: Array, question: Question, answer: Answer) -> bool | None:
    """Whether the policy takes the faulty backup's best actions. None if those are right."""
    gaps = abs(_q(form, values) - _sweep(form, values)[:, None])
    is_best = gaps <= 2 * float(question.allowance)
    misleads = False
    for state, mixture in enumerate(answer.policy or ()):
        taken = [action for action, _ in mixture]
        # Where no action reaches the backup's value, as when it starts at 0, the first is kept.
        if not is_best[state, taken].all() and (is_best[state].any() or taken != [0]):
            return False
        right = [a for a, q in enumerate(question.q[state]) if q == question.expected[state]]
        misleads |= bool(right) and not is_best[state, right].any()
    return misleads or None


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
