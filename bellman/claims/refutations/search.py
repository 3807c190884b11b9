"""Finding the smallest counterexample, by trying every tiny model in order of size."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import combinations_with_replacement, product
from typing import Any, TypeAlias

from bellman import laws, solvers
from bellman.claims.evidence import Counterexample
from bellman.claims.pictures import diagram
from bellman.claims.results import Finding, Verdict
from bellman.claims.trials import broken
from bellman.examples import GridWorld, grid_world
from bellman.model import MDP
from bellman.model.text import counted, number_text

# What shows a statement to be false on a model. There are none if it holds there.
Facts: TypeAlias = tuple[str, ...]
Predicate: TypeAlias = Callable[[MDP], Facts]

_STEPS = (0, 1, -1, 2, -2)
_STATES, _ACTIONS = "AB", "ab"
_MAX_CELLS = 6


def refute(
    breaks: Predicate, truth: str, law: laws.Law, discount: Any = "9/10", unit: Any = 1
) -> Finding:
    """The first model that `breaks` the statement. The `law` behind the `truth` must hold on it."""
    for tried, mdp in enumerate(tiny_models(discount, Fraction(unit))):
        if facts := breaks(mdp):
            rewards = ", ".join(number_text(step * Fraction(unit)) for step in sorted(_STEPS))
            search = (
                f"Found by trying the models with sure moves, rewards from {{{rewards}}} and "
                f"γ = {number_text(mdp.discount)}, in order of states, actions and rewards. "
                + (
                    f"It held on the {counted(tried, 'model')} before."
                    if tried
                    else "This is the first."
                )
            )
            return conclude(mdp, Counterexample(None, facts, search, truth), law)
    return NOT_FOUND


def conclude(mdp: MDP, found: Counterexample, law: laws.Law) -> Finding:
    """A counterexample counts only if the code that evaluated it is right on that model."""
    discounted = mdp.replace(discount="9/10") if mdp.discount == 1 else mdp
    for check in (law, laws.unique_fixed_point, laws.policy_evaluation):
        if witness := check(discounted):
            return broken(witness, "It came up in the search for a counterexample.")
    if not isinstance(mdp, GridWorld):
        picture = diagram(mdp, "The smallest counterexample.", solvers.solve(mdp))
        found = Counterexample(picture, found.facts, found.search, found.truth)
    return Finding(Verdict.REFUTED, found.facts[-1], (found,))


NOT_FOUND = Finding(Verdict.FAILED, "The search found no counterexample, although one is known.")


def tiny_models(discount: Any, unit: Fraction) -> Iterator[MDP]:
    """One state with one or two actions, and then two states with one each.

    Each action moves to one state, or ends the episode.
    """
    for shape in ((1,), (2,), (1, 1)):
        states, pairs = _STATES[: len(shape)], sum(shape)
        by_size = sorted(product(_STEPS, repeat=pairs), key=lambda steps: sum(map(abs, steps)))
        for steps, targets in product(by_size, product([*states, None], repeat=pairs)):
            moves = (
                [(1, t, step * unit, t is None)] for t, step in zip(targets, steps, strict=True)
            )
            actions = [{action: next(moves) for action in _ACTIONS[:count]} for count in shape]
            yield MDP(dict(zip(states, actions, strict=True)), discount)


def tiny_grids(penalty: int) -> Iterator[GridWorld]:
    """Grids with one target and any forbidden cells, in order of their number of cells."""
    shapes = combinations_with_replacement(range(1, _MAX_CELLS + 1), 2)
    for cells, width in sorted((h * w, w) for h, w in shapes if h * w <= _MAX_CELLS):
        maps = ("".join(symbols) for symbols in product(".XT", repeat=cells))
        for text in sorted((m for m in maps if m.count("T") == 1), key=lambda m: m.count("X")):
            rows = [text[start : start + width] for start in range(0, cells, width)]
            moves = ("up", "right", "down", "left", "stay")
            yield grid_world(rows, "9/10", rewards={"X": penalty}, bump=-1, moves=moves)
