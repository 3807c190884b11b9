"""What is known of a fault, and what a cause is."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from bellman.auditing.checks import CHECKS, Check, Fault
from bellman.auditing.questions import Question
from bellman.auditing.reading import Answer
from bellman.auditing.serving import Ending, Reply
from bellman.auditing.subject import Subject

EVERYTHING = frozenset(check.name for check in CHECKS)
ANSWERS = frozenset(check.name for check in CHECKS if check.needs) | {"repeat"}
DIVERGENCE = ANSWERS | {"runs", "finishes", "form"}


class Cause(NamedTuple):
    text: str
    explains: frozenset[str] = ANSWERS  # the other checks whose failure it accounts for


@dataclass(frozen=True)
class Evidence:
    subject: Subject  # which can be asked more
    check: Check
    question: Question  # the smallest that fails
    fault: Fault
    reply: Reply

    @cached_property
    def _asked(self) -> dict[bool, list[Question]]:
        asked: dict[bool, list[Question]] = {True: [], False: []}
        for question, reply in self.subject.replies():
            fault = self.check.judge(self.subject, question)
            if fault or reply.ending is Ending.ANSWERED:
                asked[fault is not None].append(question)
        return asked

    @property
    def failing(self) -> list[Question]:
        return [self.question, *self._asked[True]]

    @property
    def passing(self) -> list[Question]:
        return self._asked[False]

    @cached_property
    def answers(self) -> list[tuple[Question, Answer]]:
        """Every answer so far, that to the smallest failing model first."""
        replies = [(self.question, self.reply), *self.subject.replies()]
        return [(q, reply.answer) for q, reply in replies if reply.ending is Ending.ANSWERED]
