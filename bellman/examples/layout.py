"""What a grid world looks like, for those who draw one."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from bellman.model import MDP, Label


class Move(NamedTuple):
    down: int
    right: int
    arrow: str


MOVES = {
    "up": Move(-1, 0, "↑"),
    "down": Move(1, 0, "↓"),
    "left": Move(0, -1, "←"),
    "right": Move(0, 1, "→"),
    "stay": Move(0, 0, "○"),
}


class Cell(NamedTuple):
    row: int  # from 1, at the top
    column: int  # from 1, at the left
    symbol: str  # as in the map
    kind: str  # open, start, wall, goal, pit, hole, cliff, target or forbidden
    state: Label  # None for a wall


@dataclass(frozen=True, init=False, repr=False, eq=False)
class GridWorld(MDP):
    """A model that remembers its map, also through `replace` and pickling."""

    cells: tuple[tuple[Cell, ...], ...]  # row by row

    def states_of(self, kind: str) -> tuple[Label, ...]:
        return tuple(cell.state for row in self.cells for cell in row if cell.kind == kind)


def arrows(actions: Iterable[Label]) -> str:
    """The moves of a grid world as arrows.

    >>> arrows(["down", "right"])
    '↓→'
    """
    return "".join(MOVES[str(action)].arrow for action in actions)
