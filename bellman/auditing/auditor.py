"""One audit: choose the models, give each check its verdict, and gather faults into findings."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from bellman.auditing import cases
from bellman.auditing.adapters import Adapter
from bellman.auditing.checks import BY_NAME, CHECKS, Check, Fault, varied
from bellman.auditing.contract import Contract
from bellman.auditing.findings import Failure, investigate
from bellman.auditing.questions import Question
from bellman.auditing.results import Audit, Finding, Status, Verdict
from bellman.auditing.serving import Ending
from bellman.auditing.shipping import Solver, name_of
from bellman.auditing.subject import Subject
from bellman.errors import InputError
from bellman.model import MDP
from bellman.model.text import counted, quote
from bellman.solvers import require_model
from bellman.solvers.exact import is_practical

EXAMPLES = 80
_MODELS_PER_LAW = 8
_MOST_EXAMPLES = 100_000
_MOST_STATES = 5_000  # dense arrays grow with its square


@dataclass(frozen=True)
class Plan:
    """Everything that decides which models are posed."""

    contract: Contract = field(default_factory=Contract)
    seed: int = 0
    examples: int = EXAMPLES
    models: Sequence[MDP] | None = None  # in place of the hard and the generated ones

    @classmethod
    def of(cls, solver: object, contract: Contract | None = None, **options: Any) -> "Plan":
        """From the keywords of `audit`. An adapter brings its own contract."""
        if contract is None:
            contract = solver.contract if isinstance(solver, Adapter) else Contract()
        if not isinstance(contract, Contract):
            raise InputError(f"contract is {quote(contract)}. Give a bellman.Contract.")
        own = {
            name: options.pop(name) for name in ("seed", "examples", "models") if name in options
        }
        return cls(contract.amended(**options), **own)

    def __post_init__(self) -> None:
        if type(self.seed) is not int:
            raise InputError(f"seed is {quote(self.seed)}. Give a whole number.")
        if type(self.examples) is not int or not 0 <= self.examples <= _MOST_EXAMPLES:
            problem = f"examples is {quote(self.examples)}."
            raise InputError(f"{problem} Give a whole number from 0 to {_MOST_EXAMPLES:,}.")
        if not isinstance(self.models, Sequence | None):
            raise InputError(f"models is {quote(self.models)}. Give a list of models.")

    @cached_property
    def chosen(self) -> tuple[Question, ...]:
        if self.models is not None:
            chosen = tuple(self._given(n, mdp) for n, mdp in enumerate(self.models, start=1))
        else:
            chosen = cases.hard(self.contract)
            chosen += cases.generated(self.contract, self.examples, self.seed)
        if not chosen:
            raise InputError("There is no model to pose. Widen the contract, or give models.")
        return chosen

    def _given(self, number: int, mdp: MDP) -> Question:
        require_model(mdp)
        if mdp.n_states > _MOST_STATES or not is_practical(mdp):
            raise InputError(
                f"Model {number} ({mdp}) is too large to audit on. Give a smaller one."
            )
        question = (
            Question(mdp, self.contract, f"given model {number}") if mdp.discount < 1 else None
        )
        if question is None or not question.is_allowed:
            raise InputError(
                f"Model {number} ({mdp}) is outside {self.contract}, whose discounts end at "
                f"{quote(self.contract.max_discount)}. Widen the contract, or leave the model out."
            )
        return question

    def sample_for(self, check: Check) -> list[Question]:
        """The models on which a law, or a repeated call, is tried: some hard, some generated."""
        if self.models is not None:
            suitable = list(self.chosen)
        else:
            mild = [q for q in self.chosen if not q.is_large and max(map(abs, q.rewards)) <= 20]
            suitable = [
                q for q in mild if q.discount <= max(0.9 + 1e-9, self.contract.discounts[0])
            ]
            start = CHECKS.index(check) % 3
            suitable = suitable[start :: max(1, len(suitable) // _MODELS_PER_LAW)]
        change = check.change
        return [q for q in suitable if change is None or varied(q, change)[1].is_allowed]

    @cached_property
    def questions(self) -> tuple[Question, ...]:
        """What a law poses is judged against the exact answer too."""
        laws = [(check, check.change) for check in self.checks if check.change]
        changed = (varied(q, change)[1] for law, change in laws for q in self.sample_for(law))
        return tuple({question.source: question for question in (*self.chosen, *changed)}.values())

    @property
    def checks(self) -> list[Check]:
        return [check for check in CHECKS if check.suits(self.contract)]


class Auditor:
    """Remembers the solver's replies, so that checks share them in whatever order they run."""

    def __init__(
        self, solver: Solver, plan: Plan, cancelled: threading.Event | None = None
    ) -> None:
        self._solver, self._plan = solver, plan
        self._subject = Subject(solver, plan.contract, plan.seed, cancelled or threading.Event())
        self._judged: dict[str, tuple[Verdict, Failure | None]] = {}
        self._on_model: Callable[[str, int, int], None] = lambda *_: None

    def __enter__(self) -> "Auditor":
        return self

    def __exit__(self, *error: object) -> None:
        self._subject.close()

    def run(self, on_model: Callable[[str, int, int], None] | None = None) -> Audit:
        self._on_model = on_model or self._on_model
        verdicts = tuple(self.verdict(check.name) for check in self._plan.checks)
        notes = tuple(self._notes())
        contract, seed = self._plan.contract, self._plan.seed
        documented = self._solver.documented if isinstance(self._solver, Adapter) else ""
        name = name_of(self._solver)
        return Audit(name, contract, seed, verdicts, self.findings, notes, documented)

    def verdict(self, name: str) -> Verdict:
        if name not in self._judged:
            self._judged[name] = self._judge(BY_NAME[name])
        return self._judged[name][0]

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        for check in self._plan.checks:
            self.verdict(check.name)
        judged = (self._judged[check.name][1] for check in self._plan.checks)
        return investigate(list(filter(None, judged)), self._subject, self._solver, self._plan)

    def _questions(self) -> Iterator[Question]:
        """The costly models come last, and only if nothing graver is known by then."""
        questions = self._plan.questions
        cheap = [q for q in questions if not q.is_costly or self._plan.models is not None]
        for done, question in enumerate(cheap + [q for q in questions if q not in cheap]):
            if done == len(cheap) and self._is_already_wrong(cheap):
                return
            self._on_model(question.name, done, len(questions))
            yield question

    def _is_already_wrong(self, questions: Sequence[Question]) -> bool:
        grave = [BY_NAME[name] for name in ("values", "policy", "finishes")]
        return any(check.judge(self._subject, q) for q in questions for check in grave)

    def _questions_for(self, check: Check) -> Iterator[Question]:
        if check.change or check.name == "repeat":
            yield from self._plan.sample_for(check)
            return
        yield from self._questions()
        if check.name == "bound" and self._plan.models is None:
            yield from cases.hard_on_bounds(self._plan.contract)

    def _judge(self, check: Check) -> tuple[Verdict, Failure | None]:
        verdict = Verdict(check.name, check.promise, Status.PASSED, "")
        endings: Counter[Ending] = Counter()
        slow = []
        for question in self._questions_for(check):
            ending = self._subject.ask(question).ending
            if missing := [
                part for part in check.needs if part not in (self._subject.parts or check.needs)
            ]:
                summary = f"It returns no {missing[0]}."
                return replace(verdict, status=Status.INAPPLICABLE, summary=summary), None
            fault: Fault | None = check.judge(self._subject, question)
            if fault:
                failed = replace(verdict, status=Status.FAILED, summary=fault.problem)
                return replace(failed, models=endings.total() + 1), Failure(check, question, fault)
            if check.change and ending is Ending.ANSWERED:
                ending = self._subject.ask(varied(question, check.change)[1]).ending
            endings[ending] += 1
            slow += [question] * (ending is Ending.SLOW)
        return _without_fault(verdict, endings, slow), None

    def _notes(self) -> Iterator[str]:
        if self._subject.parts and self._plan.contract.returns is None:
            yield f"Its result was read as ({', '.join(self._subject.parts)})."
        replies = (reply for _, reply in self._subject.replies())
        excuses = Counter(reply.detail for reply in replies if reply.ending is Ending.REFUSED)
        for excuse, count in excuses.items():
            yield f"It gave no answer on {counted(count, 'model')}, which is allowed: {excuse}."


def _without_fault(verdict: Verdict, endings: Counter[Ending], slow: list[Question]) -> Verdict:
    """No fault was seen. That is a pass only if the solver answered whatever it could be held to."""
    answered = endings[Ending.ANSWERED]
    held = f"Held on {counted(answered, 'model')}."
    if not endings:
        status, summary = Status.INAPPLICABLE, "The contract allows no model to try it on."
    elif slow:
        status = Status.UNDECIDED
        summary = f"Too slow to judge on {slow[0].name} ({slow[0].mdp}). {held}"
    elif not answered:
        status, summary = Status.UNDECIDED, "It gave no answer to judge."
    elif unasked := endings[Ending.UNASKED]:
        status = Status.UNDECIDED
        summary = f"{held} The audit ran out of time for {unasked} more."
    else:
        status, summary = Status.PASSED, held
    return replace(verdict, status=status, summary=summary, models=answered)
