"""Proofs in the terminal."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, RenderableType
from rich.text import Text

from bellman.logic.record import ClaimProof, Definition, Formula, Lemma, Statement
from bellman.model.text import counted
from bellman.reporting.terminal import table

_MARGIN = 6


def summary(proofs: Sequence[ClaimProof]) -> Iterator[RenderableType]:
    """One row for each claim, and then whatever was not proved in full."""
    rows = [
        (proof.claim, _verdict(proof), len(proof.theorems), len(proof.lemmas), proof.obligations)
        for proof in proofs
    ]
    yield table(("claim", "proof", "theorems", "lemmas", "obligations"), rows, right={2, 3, 4})
    yield ""
    for proof in proofs:
        if not proof.whole:
            yield f"{proof.claim}: {proof.failure or proof.assumed}"
    whole, proved = sum(each.whole for each in proofs), sum(each.proved for each in proofs)
    yield Text(
        f"Of {counted(len(proofs), 'claim')}: {whole} proved, {proved - whole} proved in part, "
        f"{len(proofs) - proved} not proved.",
        style="bold",
    )


def details(proof: ClaimProof, *, with_lemmas: bool) -> Iterator[RenderableType]:
    """One claim's theorems with their steps, and the definitions that they use."""
    yield Text.assemble((f"{proof.claim}: ", "bold"), _verdict(proof))
    if not proof.proved:
        yield f"{proof.failure}. That does not refute the claim."
        return
    yield f"z3 and cvc5 both confirmed {counted(proof.obligations, 'obligation')}."
    if proof.assumed:
        yield proof.assumed
    yield f"For all {_listed(proof.variables)}:"
    for theorem in proof.theorems:
        yield from _lemma("Theorem", theorem)
    yield from _definitions("Definitions", proof.definitions)
    if proof.auxiliary_variables:
        yield f"\nIn definitions and lemmas: {_listed(proof.auxiliary_variables)}."
    if with_lemmas:
        yield from _definitions("Definitions for the lemmas", proof.auxiliary_definitions)
        for lemma in proof.lemmas:
            yield from _lemma("Lemma", lemma)
    elif proof.lemmas:
        yield f"\nAdd --lemmas to see the {counted(len(proof.lemmas), 'lemma')} on the way."


def _listed(formulas: Iterable[Formula]) -> str:
    return "; ".join(each.text for each in formulas)


def _verdict(proof: ClaimProof) -> Text:
    if proof.whole:
        return Text("proved", style="green")
    return Text("proved in part", "yellow") if proof.proved else Text("not proved", "bold red")


def _lemma(kind: str, lemma: Lemma) -> Iterator[RenderableType]:
    yield Text.assemble((f"\n{kind} {lemma.name}. ", "bold"), lemma.prose)
    rows = list(_statement(lemma.statement))
    for number, step in enumerate(lemma.steps, start=1):
        uses = f" By {', '.join(step.uses)}." if step.uses else ""
        rows.append((f"{number}.", Text.assemble(step.prose, (uses, "dim"))))
        if number < len(lemma.steps):  # The last step's formula is the conclusion above.
            rows += _statement(step.statement, alone="")
    yield _Hanging(rows)


def _statement(statement: Statement, alone: str = "then") -> Iterator[tuple[str, Text]]:
    then = "then" if statement.hypotheses else alone
    for first, formulas in (("if", statement.hypotheses), (then, statement.conclusions)):
        for position, formula in enumerate(formulas):
            yield "and" if position else first, Text(formula.text, style="cyan")


def _definitions(title: str, definitions: Iterable[Definition]) -> Iterator[RenderableType]:
    yield Text(f"\n{title}", style="bold")
    for definition in definitions:
        equation = Text(" ".join(line.text for line in definition.lines), style="cyan")
        yield _Hanging([("•", Text(definition.prose)), ("", equation)])


@dataclass(frozen=True)
class _Hanging:
    """Labels in the margin, and text that wraps beside them."""

    rows: list[tuple[str, Text]]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Text]:
        for label, text in self.rows:
            for position, line in enumerate(text.wrap(console, options.max_width - _MARGIN - 1)):
                yield Text.assemble(f"{'' if position else label:>{_MARGIN}} ", line)
