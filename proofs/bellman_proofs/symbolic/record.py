"""What a derivation returns: plain data that pickles, and is the same on every run."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Step:
    """One sentence, and the formula that SymPy was asked to confirm, printed from what it saw."""

    prose: str
    latex: str
    held: bool


@dataclass(frozen=True)
class Derivation:
    """A claim derived with every quantity a symbol, in a model of the stated size."""

    claim: str
    sizes: str
    steps: tuple[Step, ...]
    assumed: tuple[str, ...] = ()  # the facts that it takes on trust

    @property
    def held(self) -> bool:
        return bool(self.steps) and all(step.held for step in self.steps)
