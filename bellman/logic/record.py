"""What a replay leaves behind: plain, frozen data that is the same on every run."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Formula:
    """A checked term, printed as Unicode text and as LaTeX without math delimiters."""

    text: str
    latex: str


@dataclass(frozen=True)
class Statement:
    """For all values of the free variables: if every hypothesis holds, so does every conclusion."""

    hypotheses: tuple[Formula, ...]
    conclusions: tuple[Formula, ...]


@dataclass(frozen=True)
class Definition:
    """A defined symbol. Its lines, read one after another, are its defining equation."""

    name: str
    prose: str
    lines: tuple[Formula, ...]


@dataclass(frozen=True)
class Step:
    """One step of a proof, within the hypotheses of its lemma. `uses` names the lemmas it cites."""

    prose: str
    statement: Statement
    uses: tuple[str, ...]


@dataclass(frozen=True)
class Lemma:
    """A proved result. A name means the same lemma in every claim."""

    name: str
    prose: str
    statement: Statement
    steps: tuple[Step, ...]


@dataclass(frozen=True)
class ClaimProof:
    """The outcome of replaying one claim's proof.

    `theorems` say what the claim says, and `definitions` are all that they rest on, each after
    those that it uses. `lemmas` are the results on the way, each after those that it cites, and
    `auxiliary_definitions` are those that only the lemmas and steps use. `obligations` counts the
    distinct formulas that both solvers confirmed. `variables` says what the free variables of the
    theorems range over, and `auxiliary_variables` what those of the definitions and lemmas do.
    All of these are empty if there is a `failure`.

    `assumed` says in words what part of the claim the theorems leave open, if any.
    """

    claim: str
    failure: str | None = None
    assumed: str | None = None
    theorems: tuple[Lemma, ...] = ()
    definitions: tuple[Definition, ...] = ()
    lemmas: tuple[Lemma, ...] = ()
    auxiliary_definitions: tuple[Definition, ...] = ()
    obligations: int = 0
    variables: tuple[Formula, ...] = ()
    auxiliary_variables: tuple[Formula, ...] = ()

    @property
    def proved(self) -> bool:
        """Whether the kernel accepted every theorem. A proof that fails refutes nothing."""
        return self.failure is None and bool(self.theorems)

    @property
    def whole(self) -> bool:
        """Whether the theorems were proved and cover all that the claim says."""
        return self.proved and self.assumed is None
