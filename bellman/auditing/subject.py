"""The solver under audit: asks it each question once, and decides what a silence means."""

import threading
import zlib
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from fractions import Fraction

from bellman.auditing import cases
from bellman.auditing.contract import Contract
from bellman.auditing.layouts import arguments
from bellman.auditing.questions import Question
from bellman.auditing.serving import Ending, Reply, Request
from bellman.auditing.shipping import Solver
from bellman.auditing.worker import LOAD_FACTOR, Worker
from bellman.model import MDP

# In units of the contract's time limit:
_COSTLY_FACTOR = 3  # for one model of many states or actions, or with a discount above 0.99
_LARGE_FACTOR = 6  # for one model of over 100 states
_TOTAL_FACTOR = 24  # for the whole audit
_HURRY_FACTOR = 0.1  # for one model, once the solver is known to hang

_LOSSES = 4  # after this many hangs, crashes and floods, each costly, no more models are tried
_LOST = (Ending.HUNG, Ending.SLOW, Ending.CRASHED, Ending.FLOODED)


class Subject:
    def __init__(
        self, solver: Solver, contract: Contract, seed: int, calls: int, cancelled: threading.Event
    ) -> None:
        """`calls` is about how many will be made."""
        self.contract, self.parts, self._seed, self._calls = contract, contract.returns, seed, calls
        self._worker = Worker(solver, contract, cancelled)
        self._has_yet_to_learn = self.parts is None
        self._warm_up: float | None = None  # how long the very first call took
        self._forget()

    def close(self) -> None:
        self._worker.stop()

    def ask(self, question: Question, attempt: int = 0) -> Reply:
        """The reply to a question. The same attempt at the same question is made only once."""
        if self._has_yet_to_learn:
            self._learn_parts(before=question)
        return self._ask(question, attempt)

    def probe(self, table: object, discount: object) -> list[Fraction] | None:
        """The values that the solver returns for a model, if the contract allows it."""
        mdp = MDP(table, discount)
        question = Question(mdp, self.contract)
        values = self.ask(question).answer.values if question.is_allowed else None
        return values and values[: mdp.n_states]

    def replies(self) -> Iterator[tuple[Question, Reply]]:
        return ((question, self._ask(question, 0)) for question in list(self.history))

    def forgive(self) -> None:
        """Allow a few more lost workers, for the sake of shrinking or explaining a fault."""
        self._losses = 0

    def afresh(self, questions: Sequence[Question]) -> "Subject":
        """The solver in a new process that has seen only these questions, as in a pasted test."""
        self.close()
        twin = copy(self)
        twin._forget()
        twin._warm_up = self._warm_up or 0
        for question in questions:
            twin.ask(question)
        return twin

    def _forget(self) -> None:
        self._replies: dict[tuple[str, int], Reply] = {}
        self.history: list[Question] = []  # in the order first asked
        self._is_known_to_hang = self._is_known_to_be_slow = False
        self._losses, self._seconds = 0, 0.0

    def _learn_parts(self, before: Question) -> None:
        """See what the solver returns. It must not remember that, if it was not due to be asked."""
        self._has_yet_to_learn = False
        for question in cases.telling(self.contract):
            if self.parts is not None or self._ask(question, 0).ending in _LOST:
                break
        if self.history and self.history[0].source != before.source:
            self.close()
            self._forget()

    def _has_given_up_on(self, question: Question) -> bool:
        total = _TOTAL_FACTOR * self.contract.time_limit
        if self._seconds > total / 4:  # by now its pace shows whether it can ever get through
            paces = [reply.seconds for reply in self._replies.values() if reply.seconds]
            if self._seconds > total or min(paces, default=0) * self._calls > total:
                return True
        return self._losses >= _LOSSES or (question.is_costly and self._is_known_to_be_slow)

    def _ask(self, question: Question, attempt: int) -> Reply:
        key = question.source, attempt
        if key not in self._replies:
            if self._has_given_up_on(question):
                return Reply(Ending.UNASKED)
            reply = self._replies[key] = self._judge_silence(
                question, self._call(question, attempt)
            )
            self.history += [question] * (attempt == 0)
            self._losses += reply.ending in _LOST
            self._is_known_to_hang |= reply.ending is Ending.HUNG
            self._is_known_to_be_slow |= reply.ending is Ending.SLOW
            self.parts = self.parts or reply.parts
        return self._replies[key]

    def _call(self, question: Question, attempt: int) -> Reply:
        # A solver that draws from the global generators does the same again in a pasted test.
        seed = zlib.crc32(f"{self._seed} {attempt} {question.source}".encode())
        output = 50_000 + 200 * question.mdp.n_pairs * question.sweeps  # a line for each backup
        limit = self._time_limit(question)
        request = Request(question.mdp, arguments(question.mdp, self.contract), self.parts, seed)
        reply = self._worker.call(request, limit, output)
        self._seconds += self._worker.last_seconds
        if self._warm_up is None:
            self._warm_up = 0 if reply.ending is Ending.SLOW else self._worker.last_seconds
        return reply

    def _time_limit(self, question: Question) -> float:
        """A worker's first call gets longer, since it may import or compile."""
        factor = (
            _LARGE_FACTOR
            if question.mdp.n_states > 100
            else _COSTLY_FACTOR
            if question.is_costly
            else 1
        )
        if self._warm_up is None:
            return self.contract.time_limit * max(factor, LOAD_FACTOR)
        limit = self.contract.time_limit * factor * (_HURRY_FACTOR if self._is_known_to_hang else 1)
        return limit + (0 if self._worker.is_running else 2 * self._warm_up)

    def _judge_silence(self, question: Question, reply: Reply) -> Reply:
        if reply.ending not in (Ending.RAISED, Ending.SLOW):
            return reply
        if question.is_beyond_floats:
            self._losses += reply.ending is Ending.SLOW
            return Reply(Ending.REFUSED, "floating point cannot promise the tolerance there")
        if reply.ending is Ending.RAISED:
            if question.is_uneven and self.contract.may_refuse_uneven:
                return Reply(Ending.REFUSED, "their states differ in the number of actions")
            return reply
        return replace(reply, ending=Ending.HUNG) if self._had_ample_time(question) else reply

    def _had_ample_time(self, question: Question) -> bool:
        """Whether the model is trivial, or the solver's pace on another says it needed a tenth."""
        if question.is_costly:
            return False
        if self._is_known_to_hang or question.discount <= Fraction(1, 2):
            return True
        if (control := cases.control(self.contract)) is None:
            return False
        reply = self._call(control, 0)
        if reply.ending is not Ending.ANSWERED:
            return False
        seconds = min(reply.seconds, *(self._call(control, 0).seconds for _ in range(2)))
        work = question.sweeps * question.mdp.n_pairs / (control.sweeps * control.mdp.n_pairs)
        return 10 * seconds * max(work, 1) < self.contract.time_limit
