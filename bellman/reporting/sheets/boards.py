"""A grid world as a board of values and arrows."""

from collections.abc import Callable, Iterable
from typing import Any, TypeGuard

from numpy.typing import NDArray

from bellman.examples import Cell, GridWorld, arrows
from bellman.model import MDP, Label
from bellman.reporting.sheets.parts import Board, Paragraph, Square
from bellman.reporting.sheets.style import Style

MOST_ROWS, MOST_COLUMNS = 60, 24


def is_drawn(mdp: MDP, style: Style) -> TypeGuard[GridWorld]:
    if not isinstance(mdp, GridWorld):
        return False
    return style.full or (len(mdp.cells) <= MOST_ROWS and len(mdp.cells[0]) <= MOST_COLUMNS)


def board(
    world: GridWorld, values: NDArray[Any], moves: Callable[[int], Iterable[Label]], style: Style
) -> Board:
    """`moves` gives the actions to draw in the state of each number."""

    def square(cell: Cell) -> Square:
        if cell.kind == "wall":
            return Square("", cell.symbol)
        index = world.index(cell.state)
        symbol = "" if cell.kind == "open" else cell.symbol
        marks = f"{symbol} {arrows(moves(index))}".strip()
        return Square(style.decimal(values.item(index), 4), marks)

    return Board([[square(cell) for cell in row] for row in world.cells])


def legend(world: GridWorld) -> Paragraph:
    kinds = {cell.symbol: cell.kind for row in world.cells for cell in row if cell.kind != "open"}
    if "stay" in world.graph.action_labels:
        kinds[arrows(["stay"])] = "stay"
    naming = "(row, column)" if isinstance(world.states[0], tuple) else "numbered row by row"
    key = ", ".join(f"{symbol} {kind}" for symbol, kind in kinds.items())
    return Paragraph(f"{f'Key: {key}. ' if key else ''}States are {naming}.")
