"""What a sheet is made of. Every string is plain text on one line, and may hold a user's labels."""

from collections.abc import Collection, Sequence
from typing import NamedTuple, TypeAlias


class Heading(NamedTuple):
    text: str
    level: int = 2


class Paragraph(NamedTuple):
    text: str


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    right: Collection[int] = ()  # the positions of the columns of numbers


class Square(NamedTuple):
    value: str
    marks: str  # the map's symbol, and the arrows


class Board(NamedTuple):
    """A grid world, its rows from the top."""

    rows: Sequence[Sequence[Square]]


Part: TypeAlias = Heading | Paragraph | Table | Board
